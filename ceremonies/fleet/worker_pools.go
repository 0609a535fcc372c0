package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// sweepInterval is the time between two checks for sprints that have closed.
const sweepInterval = time.Minute

// workerPool is a worker's worktrees for one sprint, under one version of its settings.
type workerPool struct {
	*pool.Runner
	poolFile
	// users counts the attempts that have it, under the worker's mutex.
	users int
}

// poolFile is what it takes to open a pool again.
type poolFile struct {
	Place  string        `json:"place"`
	Config config.Config `json:"config"`
	Driver string        `json:"driver"`
}

func (f poolFile) id() sprints.ID {
	content, _ := json.Marshal(f) // It came from JSON.
	sum := sha256.Sum256(content)
	return sprints.ID(fmt.Sprintf("%s-%x", gitops.RefSafe(f.Place), sum[:3]))
}

func (w *worker) path(names ...string) string {
	return filepath.Join(append([]string{journal.Dir(w.Repo, workerID)}, names...)...)
}

func (w *worker) poolPath(id sprints.ID) string { return w.path("pools", string(id)+".json") }

func (w *worker) reopenPools() error {
	for _, path := range jsonfile.List(w.path("pools")) {
		var file poolFile
		if err := jsonfile.Read(path, &file); err != nil {
			return err
		}
		// It keeps its stored name, though another version may derive a different one from the settings.
		if _, err := w.openPool(sprints.ID(strings.TrimSuffix(filepath.Base(path), ".json")), file); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) openPool(id sprints.ID, file poolFile) (*workerPool, error) {
	// A sprint can ask for the sandbox, and can neither turn it off nor widen it.
	cfg := file.Config
	cfg.MaxJobs, cfg.Workspace.Root, cfg.Workspace.Writable = w.Jobs, w.Config.Workspace.Root, w.Config.Workspace.Writable
	if cfg.Sandbox != config.SandboxOn {
		cfg.Sandbox = w.Config.Sandbox
	}
	runner, err := pool.New(pool.Options{
		Repo: w.Repo, Sprint: id, Config: cfg, Logs: w.path("logs", string(id)), Saved: journal.Ref(workerID, string(id), "saved"),
		Worker: &pool.Worker{Name: w.Name, Driver: file.Driver, Nested: journal.Ref(workerID, "kept", string(id))},
	})
	if err != nil {
		return nil, err
	}
	w.pools[id] = &workerPool{Runner: runner, poolFile: file}
	return w.pools[id], nil
}

// usePool returns a job's pool, which no sweep removes until done is called.
func (w *worker) usePool(file poolFile) (p *workerPool, done func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := file.id()
	if p = w.pools[id]; p == nil {
		if err := jsonfile.WriteWithDirs(w.poolPath(id), file); err != nil {
			return nil, nil, err
		}
		if p, err = w.openPool(id, file); err != nil {
			return nil, nil, err
		}
	}
	p.users++
	return p, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		p.users--
	}, nil
}

// sweep sends the results that are still here, and removes the pools of sprints whose orders the remote no longer has.
func (w *worker) sweep(ctx context.Context) {
	w.sendUnsent(ctx)
	if err := w.removeClosedPools(ctx); err != nil && ctx.Err() == nil {
		w.note("The worktrees of closed sprints stay for now: %v", err)
	}
}

func (w *worker) removeClosedPools(ctx context.Context) error {
	// A pool is younger than its first order, so the listing below has the refs of all these.
	w.mu.Lock()
	idle := slices.DeleteFunc(slices.Collect(maps.Values(w.pools)), func(p *workerPool) bool { return p.users > 0 })
	w.mu.Unlock()
	if len(idle) == 0 {
		return nil
	}
	remote, err := w.Repo.Remote(ctx, w.Config.Fleet.Remote)
	if err != nil {
		return err
	}
	refs, err := remote.Refs(ctx, refRoot)
	if err != nil {
		return err
	}
	open, left := map[string]bool{}, map[string][]gitops.Ref{}
	for ref := range refs {
		place, _, _ := strings.Cut(strings.TrimPrefix(string(ref), refRoot), "/")
		open[place] = open[place] || strings.HasSuffix(string(ref), "/"+orderName)
		left[place] = append(left[place], ref)
	}
	for _, p := range idle {
		if open[p.Place] {
			continue
		}
		// An attempt that was given up may have pushed after its driver cleared the remote.
		if err := remote.Delete(ctx, left[p.Place]...); err != nil {
			return err
		}
		delete(left, p.Place)
		err = errors.Join(err, w.removePool(ctx, p))
	}
	return err
}

func (w *worker) removePool(ctx context.Context, p *workerPool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.users > 0 {
		return nil
	}
	if err := errors.Join(p.KeepSpares(ctx), p.Remove(ctx)); err != nil {
		return err
	}
	if err := w.transport.deleteLocal(ctx, placeRefs(p.Place), string(journal.Ref(workerID, string(p.Sprint), ""))); err != nil {
		return err
	}
	delete(w.pools, p.Sprint)
	return errors.Join(os.RemoveAll(p.Logs), os.Remove(w.poolPath(p.Sprint)))
}
