package pool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/copies"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestCopy(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{
		Copy: []string{".env", "a.txt", "certs", "key[1].pem", "node_modules/*/token", "missing"}, Setup: `cp .env "$S/seen"`,
	}})
	tracking := p.Call(p.Implementer("echo tracked > .env; git add -f .env; git commit -qm Track")).Commit
	gittest.Write(t, p.Root, gittest.Files{
		".env": "secret\n", "dir/.env": "inner\n", "a.txt": "edited\n", "certs/run": "#!/bin/sh\necho ran\n", "key[1].pem": "key\n",
		"node_modules/dep/.env": "no\n", "node_modules/dep/token": "token\n", "other.txt": "no\n",
	})
	copied, err := copies.Find(t.Context(), p.Repository, p.Config.Workspace.Copy)
	must(t, err)
	same(t, "files", strings.ReplaceAll(strings.Join(copied.Paths(), " "), p.Root, ""), "/.env /certs/run /dir/.env /key[1].pem /node_modules/dep/token")

	p.restart()
	result := p.Call(p.Implementer("cat .env dir/.env a.txt; certs/run; echo changed > .env; echo x > key1.pem; git add -Af"))
	same(t, "report", result.Report, "secret\ninner\na\nran\n")
	same(t, "what setup saw", p.Read("seen"), "secret")
	same(t, "draft", p.Changed(result.Draft), "A key1.pem")
	same(t, "the next agent's copy", p.Call(p.Reviewer("cat .env")).Report, "secret\n")
	same(t, "a tracked file", p.Passes(tracking, "cat .env"), "tracked")
}

func TestSetupRunsOnlyWhenItMust(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{
		Setup: `echo $SCRUM_PORT >> "$S/runs"; mkdir -p node_modules; touch node_modules/dep; sh ./tools.sh`, Keep: []string{"./node_modules/"},
	}})
	p.Base = p.Commit("Manifest", gittest.Files{"package.json": "{}", "tools.sh": ""})
	runs := 0
	step := func(why string, more int, script string) {
		t.Helper()
		p.Call(p.Implementer("[ -e node_modules/dep ]; " + script))
		runs += more
		same(t, "runs "+why, len(strings.Fields(p.Read("runs"))), runs)
	}
	step("at first", 1, "")
	p.Base = p.Commit("Source", gittest.Files{"a.txt": "z\n"})
	step("after a change of source", 0, "")
	p.restart()
	step("under a new driver", 0, "rm -r node_modules")
	step("after its work was deleted", 1, "echo '{ }' > package.json")
	step("after an agent changed a manifest", 1, "")
	p.Base = p.Commit("Lock", gittest.Files{"dir/package-lock.json": "{}"})
	step("for a new lock file", 1, "")
	p.Base = p.Commit("Script", gittest.Files{"tools.sh": "cp a.txt built.log"})
	step("for a changed script", 1, "")
	p.Base = p.Commit("Source", gittest.Files{"a.txt": "y\n"})
	step("after recycling removed what it made", 1, "cmp a.txt built.log")
}

func TestADraftsManifestIsSetUpToo(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: `echo run >> "$S/runs"`}})
	next := p.Implementer("")
	next.Draft = p.Call(p.Implementer("echo '{}' > package.json")).Draft
	p.Call(next)
	p.Call(p.Implementer(""))
	same(t, "runs", len(strings.Fields(p.Read("runs"))), 3)
}

func TestACommitsFilesAreListedOnce(t *testing.T) {
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: "true"}})
	p.Call(p.Reviewer(""))
	t.Setenv("GIT_TRACE", filepath.Join(p.Shared, "trace"))
	p.Call(p.Reviewer(""))
	trace := p.Read("trace")
	same(t, "checkouts and listings", []int{strings.Count(trace, " checkout "), strings.Count(trace, " ls-files ")}, []int{1, 0})
}

func TestWarmingSparesAgentsTheSetup(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{MaxJobs: 3, Workspace: config.Workspace{Setup: `pwd >> "$S/runs"`}})
	runner := p.restart()
	p.Passes(p.Base, "true")
	runner.Warm(t.Context(), p.Base, 5)
	same(t, "setups, one of them for the checks", len(strings.Fields(p.Read("runs"))), 3)

	first := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; await done`))
	p.AwaitBusy()
	p.Call(p.Reviewer(`touch "$S/done"`))
	first()
	p.Passes(p.Base, "true")
	same(t, "setups after two agents and a check", len(strings.Fields(p.Read("runs"))), 3)
}

func TestWarmingCountsTheWorktreesThatAgentsHave(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{MaxJobs: 6, Workspace: config.Workspace{Setup: `pwd >> "$S/runs"`}})
	runner := p.restart()
	busy := p.Start(t.Context(), p.Reviewer(`touch "$S/busy"; await done`))
	p.AwaitBusy()
	runner.Warm(t.Context(), p.Base, 2)
	runner.Warm(t.Context(), p.Base, 2)
	same(t, "setups for a busy agent and one more", len(strings.Fields(p.Read("runs"))), 2)
	runner.Warm(t.Context(), p.Base, 3)
	same(t, "setups for a third", len(strings.Fields(p.Read("runs"))), 3)
	p.Call(p.Reviewer(`touch "$S/done"`))
	busy()
}

func TestWhatSetupChangesIsNobodysWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{
		Setup: "echo setup >> a.txt; rm dir/b.txt; mkdir -p deps; touch deps/x; echo run >> \"$S/runs\"", Keep: []string{"deps"},
	}})
	same(t, "what a check judges", p.Passes(p.Base, "cat a.txt dir/b.txt"), "a\nb")
	first := p.Call(p.Implementer("[ -e deps/x ]; echo mine >> a.txt"))
	same(t, "draft", p.Changed(first.Draft), "M a.txt")
	same(t, "runs", p.Read("runs"), "run")

	p.Passes(p.Base, "true")
	must(t, p.restart().Remove(t.Context()))
	next := p.Implementer("cat a.txt")
	next.Draft = first.Draft
	same(t, "a draft after setup", p.Call(next).Report, "a\nmine\n")
}

func TestAddingEverythingLeavesOutCopiesAndPackages(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{
		Copy: []string{"local.conf"}, Setup: "mkdir -p deps; touch deps/x generated", Keep: []string{"deps"},
	}})
	gittest.Write(t, p.Root, gittest.Files{"local.conf": "mine\n"})
	gittest.Write(t, p.Shared, gittest.Files{"ignore": "*.swp"})
	p.Git("config", "core.excludesFile", filepath.Join(p.Shared, "ignore"))
	p.restart()
	for range 2 {
		result := p.Call(p.Implementer("[ -e deps/x ]; [ -e local.conf ]; touch work work.swp; git add -A; git commit -qm All"))
		same(t, "commit", p.Changed(result.Commit), "A generated A work")
	}
}

func TestBytecodeIsNobodysWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.Base = p.Commit("Python", gittest.Files{"dir/app.py": ""})
	result := p.Call(p.Implementer("mkdir dir/__pycache__; touch work dir/__pycache__/app.pyc; git add -A; git commit -qm All"))
	same(t, "commit", p.Changed(result.Commit), "A work")
	same(t, "draft", result.Draft, "")
}

func TestKeepSparesNoSources(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{Keep: []string{"target"}}})
	p.Base = p.Commit("Ignore", gittest.Files{".gitignore": "/target\n"})
	result := p.Call(p.Implementer("mkdir target dir/target; touch target/CACHEDIR.TAG dir/target/source"))
	same(t, "draft", p.Changed(result.Draft), "A dir/target/source")
	same(t, "what is left", p.Call(p.Reviewer("find target dir -type f")).Report, "target/CACHEDIR.TAG\ndir/b.txt\n")
}

func needs(t *testing.T, probe ...string) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), probe[0], probe[1:]...).Run(); err != nil {
		t.Skipf("%s is not usable: %v", probe[0], err)
	}
}

// testsItsOwnCode has two agents, in two worktrees at once, change a file and
// run the program, and then checks what each committed.
func (p *project) testsItsOwnCode(file, program string) {
	p.T.Helper()
	waits := map[string]func() calls.Result{}
	for mine, other := range map[string]string{"left": "right", "right": "left"} {
		c := p.Implementer("sed s/base/" + mine + "/ " + file + " > new; mv new " + file + `; git commit -qam Mine
			touch "$S/` + mine + `"; await ` + other + "; " + program)
		c.Branch = mine
		waits[mine] = p.Start(p.T.Context(), c)
	}
	for name, wait := range waits {
		result := wait()
		same(p.T, "what the agent ran", result.Report+result.Detail, name+"\n")
		same(p.T, "draft and notes", string(result.Draft)+strings.Join(result.Notes, ""), "")
		same(p.T, "what the check ran", p.Passes(result.Commit, program), name)
	}
	same(p.T, "runs of setup, for each agent and each checked tree", len(strings.Fields(p.Read("runs"))), 4)
}

func TestNodeProject(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	needs(t, "npm", "--version")
	repo := gittest.New(t, gittest.Files{
		".gitignore":       "node_modules\n",
		"package.json":     `{"name": "app", "dependencies": {"lib": "file:lib"}}`,
		"lib/package.json": `{"name": "lib", "version": "1.0.0"}`,
		"lib/index.js":     `module.exports = "base"`,
		"package-lock.json": `{"name": "app", "lockfileVersion": 3, "packages": {"": {"name": "app", "dependencies": {"lib": "file:lib"}},
			"lib": {"version": "1.0.0"}, "node_modules/lib": {"resolved": "lib", "link": true}}}`,
	})
	p := projectIn(t, repo, config.Config{MaxJobs: 3, Workspace: config.Workspace{
		Setup: `echo run >> "$S/runs"; npm ci --offline --no-audit --no-fund --no-update-notifier`, Keep: []string{"node_modules"},
	}})
	p.testsItsOwnCode("lib/index.js", `node -p 'require("lib")'`)
}

func TestPythonProject(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	needs(t, "python3", "-c", "import venv")
	repo := gittest.New(t, gittest.Files{
		".gitignore": ".venv\n__pycache__\n", "pyproject.toml": "[project]\nname = \"app\"\n", "src/app/__init__.py": "NAME = 'base'\n",
	})
	p := projectIn(t, repo, config.Config{MaxJobs: 3, Workspace: config.Workspace{
		Setup: `echo run >> "$S/runs"; python3 -m venv --without-pip .venv &&
			echo "$PWD/src" > "$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/app.pth"`,
		Keep: []string{".venv"},
	}})
	p.testsItsOwnCode("src/app/__init__.py", `.venv/bin/python -c 'import app; print(app.NAME)'`)
}

func TestCopyStaysInTheWorktree(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{Copy: []string{".env"}}})
	gittest.Write(t, p.Root, gittest.Files{"dir/.env": "secret\n"})
	linked := p.Call(p.Implementer(`rm -r dir; ln -s "$S" dir; git add -A; git commit -qm Link`)).Commit
	p.Passes(linked, "true")
	_, err := os.Stat(filepath.Join(p.Shared, ".env"))
	same(t, "the link's target lacks the file", os.IsNotExist(err), true)
}
