package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// installing is a project whose setup installs 100 kB, and its own path, in node_modules.
func installing(t *testing.T, root string) *project {
	t.Helper()
	p := newProject(t, config.Config{MaxJobs: 3, Workspace: config.Workspace{
		Root: root, Keep: []string{"node_modules"},
		Setup: `echo run >> "$S/runs"; mkdir -p node_modules; pwd > node_modules/path; head -c 100000 /dev/urandom > node_modules/big`,
	}})
	p.Base = p.Commit("Manifest", gittest.Files{"package.json": "{}\n"})
	return p
}

const installedHere = `[ "$(cat node_modules/path)" = "$PWD" ]; `

func (p *project) runnerOf(id sprints.ID) *pool.Runner {
	p.T.Helper()
	opts := options(p.Repository, p.Config)
	opts.Sprint, opts.Logs = id, p.T.TempDir()
	runner, err := pool.New(opts)
	must(p.T, err)
	return runner
}

// nextSprint ends the sprint that has the project's runner, and starts another.
func (p *project) nextSprint(id sprints.ID) {
	p.T.Helper()
	runner := p.Runner.(*pool.Runner)
	must(p.T, runner.KeepSpares(p.T.Context()))
	must(p.T, runner.Remove(p.T.Context()))
	p.Runner = p.runnerOf(id)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	return paths
}

func TestTheNextSprintReusesInstalls(t *testing.T) {
	t.Parallel()
	p := installing(t, t.TempDir())
	checks, agents := p.Passes(p.Base, "pwd"), p.Call(p.Implementer(commitOne)).Worktree
	for _, id := range []sprints.ID{"sprint-2", "sprint-3"} {
		p.nextSprint(id)
		same(t, "pins", p.Git("for-each-ref", "refs/scrum/_worktrees"), "")
		same(t, "the agent's worktree", p.Call(p.Implementer(installedHere+commitOne)).Worktree, agents)
		same(t, "the check's worktree", p.Passes(p.Base, installedHere+"pwd"), checks)
	}
	same(t, "setups", p.setups(), 2)

	p.nextSprint("sprint-4")
	p.Base = p.Commit("Depend", gittest.Files{"package.json": "{ }\n"})
	p.Call(p.Reviewer(installedHere))
	same(t, "setups after a manifest changed", p.setups(), 3)
}

func TestNothingElseReachesTheNextSprint(t *testing.T) {
	t.Parallel()
	p := installing(t, t.TempDir())
	gittest.Write(t, p.Root, gittest.Files{".env": "KEY=1\n", "node_modules/.env": "KEY=2\n"})
	p.Config.Workspace.Copy = []string{".env", "node_modules/.env"}
	p.restart()
	dir := p.Call(p.Implementer(commitOne + `cat .env node_modules/.env; git tag mine; echo x > a.txt; git stash -q; touch ../litter x.log node_modules/hack`)).Worktree
	p.nextSprint("sprint-2")
	var left []string
	must(t, filepath.WalkDir(filepath.Dir(dir), func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			left = append(left, filepath.Base(path))
		}
		return err
	}))
	same(t, "the spare's files", strings.Join(left, " "), "big hack path scrum-memo scrum-spare.json")
	p.Passes(p.Base, "[ ! -e node_modules/hack ]")
	same(t, "what an agent finds", p.Call(p.Reviewer(`git tag; git stash list; git branch --list 'story/*'; pwd`)).Report, dir+"\n")
}

func TestAnInstallIsNotReusedOnAnotherBasis(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	p := installing(t, t.TempDir())
	dir := p.Passes(p.Base, "touch node_modules/old; pwd")
	for name, change := range map[string]func(){
		"a tool":     func() { gittest.Write(t, bin, gittest.Files{"node": "new"}) },
		"a variable": func() { t.Setenv("NODE_ENV", "production") },
		"the setup":  func() { p.Config.Workspace.Setup += "; true" },
		"a copy": func() {
			gittest.Write(t, p.Root, gittest.Files{".env": "KEY=1\n"})
			p.Config.Workspace.Copy = []string{".env"}
		},
	} {
		change()
		p.nextSprint("sprint-2")
		same(t, "after a change of "+name, p.Passes(p.Base, "[ ! -e node_modules/old ]; touch node_modules/old; pwd"), dir)
	}
}

func TestAnAgentThatChangedAManifestLeavesNoUsableInstall(t *testing.T) {
	t.Parallel()
	p := installing(t, t.TempDir())
	p.Call(p.Implementer(`echo '{"dependencies": {}}' > package.json`))
	p.nextSprint("sprint-2")
	p.Call(p.Reviewer("true"))
	same(t, "setups", p.setups(), 2)
}

func TestAFreshRunnerTakesNoSpareAndLeavesNone(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	p := installing(t, root)
	spare := p.Passes(p.Base, "pwd")
	p.nextSprint("sprint-2")
	p.Runner.(*pool.Runner).Fresh = true
	same(t, "it got the spare", p.Passes(p.Base, "pwd") == spare, false)
	p.nextSprint("sprint-3")
	same(t, "slots", len(glob(t, root+"/*/*")), 1)
}

func TestNoSpareWhereNothingWasInstalled(t *testing.T) {
	t.Parallel()
	for _, workspace := range []config.Workspace{{}, {Keep: []string{"node_modules"}}, {Setup: "touch built"}} {
		workspace.Root = t.TempDir()
		p := newProject(t, config.Config{Workspace: workspace})
		p.Passes(p.Base, "true")
		p.nextSprint("sprint-2")
		same(t, fmt.Sprint("left with ", workspace), glob(t, workspace.Root+"/*"), nil)
	}
}

func TestSprintsAtOnceNeverShareASlot(t *testing.T) {
	t.Parallel()
	p := installing(t, t.TempDir())
	stopped := p.Passes(p.Base, "pwd")
	p.Runner = p.runnerOf("sprint-2")
	spare := p.Passes(p.Base, "pwd")
	p.nextSprint("sprint-3")
	// The sprint that stopped keeps its slot even when that was deleted.
	must(t, os.RemoveAll(filepath.Dir(stopped)))

	runners := []*pool.Runner{p.runnerOf("sprint-4"), p.runnerOf("sprint-5"), p.runnerOf("sprint-6")}
	dirs, err := iter.Mapper[*pool.Runner, string]{MaxGoroutines: 3}.MapErr(runners, func(r **pool.Runner) (string, error) {
		result, err := (*r).Check(t.Context(), p.CheckOf(p.Base, "pwd"))
		if err != nil {
			return "", err
		}
		return strings.TrimSpace(result.Checks[0].Output), nil
	})
	must(t, err)
	same(t, "one got the spare", slices.Contains(dirs, spare), true)
	same(t, "slots in use", len(slices.Compact(slices.Sorted(slices.Values(append(dirs, stopped))))), 4)
}

func TestSparesAreBoundedAcrossRepositories(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	use := func(p *project, limit int64) string {
		dir := p.Passes(p.Base, "pwd")
		p.Runner.(*pool.Runner).LimitSpares(limit)
		p.nextSprint("sprint-2")
		return dir
	}
	a, b, c := installing(t, root), installing(t, root), installing(t, root)
	const roomForTwo = 280_000
	first, second := use(a, roomForTwo), use(b, roomForTwo)
	use(a, roomForTwo)
	third := use(c, roomForTwo)
	same(t, "kept", []bool{exists(first), exists(second), exists(third)}, []bool{true, false, true})

	second = use(b, 1<<30)
	must(t, os.Rename(c.CommonDir, c.CommonDir+"-gone"))
	freed, err := pool.FreeSpares(t.Context(), a.Repository, root)
	must(t, os.Rename(c.CommonDir+"-gone", c.CommonDir))
	must(t, err)
	same(t, "freed two", freed/100_000, 2)
	same(t, "kept after a cleanup", []bool{exists(first), exists(second), exists(third)}, []bool{false, true, false})
	same(t, "directories", len(glob(t, root+"/*")), 1)
}

func TestAHiddenRepositoryHasNoHiddenWorktree(t *testing.T) {
	t.Parallel()
	p := projectAt(t, filepath.Join(t.TempDir(), ".dotfiles"), config.Config{})
	dir := strings.TrimPrefix(p.Passes(p.Base, "pwd"), os.Getenv("HOME"))
	same(t, dir+" is hidden", strings.Contains(dir, "/."), false)
}
