package fleet_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/fleet"
	. "github.com/scrum-cli/scrum/ceremonies/internal/jobtest" //nolint:revive // These tests are written in its terms.
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/fleettest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

const version = "v1.0.0"

// server is shared, and each project has task queues of its own there.
var (
	server   *fleettest.Server
	projects atomic.Int32
)

func TestMain(m *testing.M) {
	if fleettest.Program() != "" {
		dir, err := os.MkdirTemp("", "scrum-temporal-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		if server, err = fleettest.Start(dir); err != nil {
			panic(err)
		}
		defer server.Kill()
	}
	gittest.Main(m, "git-lfs", "bwrap")
}

func TestContract(t *testing.T) {
	t.Parallel()
	Contract(t, func(t *testing.T, config config.Config) *Project {
		p := newProject(t, config)
		p.startWorker("w1", withJobs(max(config.MaxJobs, 1)))
		return p.Project
	})
}

// project is a driver's clone and its remote.
type project struct {
	*Project
	origin string
	driver job.Fleet
}

func newProject(t *testing.T, cfg config.Config) *project {
	t.Helper()
	fleettest.Require(t)
	own := config.DefaultFleet()
	own.Address, own.Queue = server.Address, fmt.Sprint("queue-", projects.Add(1))
	own.Silence, own.Wait, own.Attempts = cmp.Or(cfg.Fleet.Silence, own.Silence), cmp.Or(cfg.Fleet.Wait, own.Wait), cmp.Or(cfg.Fleet.Attempts, own.Attempts)
	cfg.Fleet, cfg.Sandbox = own, config.SandboxOff

	p := &project{Project: NewProject(t, gittest.New(t, Files), cfg), origin: filepath.Join(t.TempDir(), "origin.git")}
	p.Git("clone", "--quiet", "--bare", ".", p.origin)
	p.Git("remote", "add", "origin", p.origin)
	p.Restart = p.restart
	p.restart()
	return p
}

// restart replaces the driver, and tells the last one nothing.
func (p *project) restart() {
	p.T.Helper()
	site := job.Site{Repo: p.Repository, Sprint: Sprint, Config: p.Config, Dir: filepath.Join(p.CommonDir, "scrum", "fleet"), Logs: p.logs(""), Saved: Saved}
	var err error
	site.Local, err = pool.New(pool.Options{Repo: site.Repo, Sprint: Sprint, Config: p.Config, Logs: site.Logs, Saved: Saved})
	Must(p.T, err)
	p.driver, err = fleet.Open(p.T.Context(), site, version)
	Must(p.T, err)
	p.Runner = p.driver
	p.T.Cleanup(p.driver.Close)
}

func (p *project) logs(id calls.ID) string {
	return filepath.Join(p.CommonDir, "scrum", "logs", string(id))
}

func (p *project) remote(args ...string) string {
	p.T.Helper()
	return gittest.Git(p.T, p.origin, args...)
}

// worker runs in a clone of its own.
type worker struct {
	*gittest.Repo
	// drain returns when the worker has ended. Interrupt is the second signal.
	drain, interrupt func()

	mu    sync.Mutex
	notes []string
}

func (p *project) startWorker(name string, changes ...func(*fleet.WorkerOptions)) *worker {
	p.T.Helper()
	dir := p.T.TempDir()
	p.Git("clone", "--quiet", p.origin, dir)
	interrupted, interrupt := context.WithCancel(context.Background())
	w := &worker{Repo: gittest.Open(p.T, dir), interrupt: interrupt}
	opts := fleet.WorkerOptions{Repo: w.Repository, Config: p.Config, Version: version, Name: name, Jobs: 2, Interrupt: interrupted, Note: w.note}
	for _, change := range changes {
		change(&opts)
	}
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() {
		if err := fleet.Work(ctx, opts); err != nil {
			p.T.Errorf("the worker %s ended: %v", name, err)
			w.note("serves nothing")
		}
	})
	w.drain = func() { stop(); working.Wait() }
	p.T.Cleanup(func() { w.interrupt(); w.drain() })
	await(p.T, "the worker's start", func() bool { return w.said("serves") })
	return w
}

func withJobs(n int) func(*fleet.WorkerOptions) {
	return func(opts *fleet.WorkerOptions) { opts.Jobs = n }
}

func withOldVersion(opts *fleet.WorkerOptions) { opts.Version = "v0.9.0" }

func (w *worker) note(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes = append(w.notes, text)
}

func (w *worker) said(part string) bool { return w.times(part) > 0 }

func (w *worker) times(part string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Count(strings.Join(w.notes, "\n"), part)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never came", what)
		}
	}
}

// costs is the part of a script that reports its spend.
func costs(usd float64) string {
	return fmt.Sprintf(`echo '{"cost_usd": %v}' > "$SCRUM_USAGE_FILE"; `, usd)
}

// awaitSpend waits until the driver has heard that a call has spent so much.
func (p *project) awaitSpend(c job.Call, usd float64) {
	p.T.Helper()
	await(p.T, "the heartbeat", func() bool {
		var spent calls.Spend
		for _, usage := range job.ReadProgress(p.logs(c.ID)).Spent {
			spent = spent.Add(calls.Reply{Usage: usage})
		}
		return spent.USD == usd
	})
}

func spent(result calls.Result) float64 { return calls.Spend{}.Add(result.Reply).USD }

func seconds(n time.Duration) config.Duration { return config.Duration(n * time.Second) }
