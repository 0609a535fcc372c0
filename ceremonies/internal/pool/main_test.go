package pool_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobtest"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	sprint    = jobtest.Sprint
	saved     = jobtest.Saved
	branch    = jobtest.Branch
	commitOne = jobtest.CommitOne
)

var (
	someFiles             = jobtest.Files
	must, contains, noted = jobtest.Must, jobtest.Contains, jobtest.Noted
	exists, awaitFile     = jobtest.Exists, jobtest.AwaitFile
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	jobtest.Same(t, what, got, want)
}

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == driverArgument {
		drive(os.Args[2])
		return
	}
	gittest.Main(m, "git-lfs", "node", "npm", "npx", "python3", "mkfifo", "pre-commit", "go", "make", "pytest", "python3-coverage", "cargo", "rustc", "rustdoc", "cc", "ld")
}

func TestContract(t *testing.T) {
	t.Parallel()
	jobtest.Contract(t, func(t *testing.T, config config.Config) *jobtest.Project { return newProject(t, config).Project })
}

// project has a local runner.
type project struct{ *jobtest.Project }

func newProject(t *testing.T, config config.Config) *project {
	t.Helper()
	return projectIn(t, gittest.New(t, someFiles), config)
}

func projectIn(t *testing.T, repo *gittest.Repo, config config.Config) *project {
	t.Helper()
	p := &project{jobtest.NewProject(t, repo, config)}
	p.Restart = func() { p.restart() }
	p.restart()
	t.Cleanup(func() {
		if err := p.restart().Remove(context.WithoutCancel(t.Context())); err != nil {
			t.Error(err)
		}
	})
	return p
}

func options(repo *gitops.Repository, config config.Config) pool.Options {
	return pool.Options{Repo: repo, Sprint: sprint, Config: config, Logs: filepath.Join(repo.CommonDir, "scrum", "logs"), Saved: saved}
}

// restart replaces the runner, as a new driver would.
func (p *project) restart() *pool.Runner {
	p.T.Helper()
	runner, err := pool.New(options(p.Repository, p.Config))
	must(p.T, err)
	p.Runner = runner
	return runner
}
