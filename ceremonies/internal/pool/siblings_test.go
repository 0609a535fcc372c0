package pool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

// projectAt is newProject in a directory of the test's choosing.
func projectAt(t *testing.T, dir string, config config.Config) *project {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	gittest.Git(t, dir, "init", "--quiet", "--initial-branch=main")
	repo := gittest.Open(t, dir)
	repo.Commit("Start", someFiles)
	return projectIn(t, repo, config)
}

// replacing returns a go.mod that depends on the paths.
func replacing(paths ...string) string {
	mod := "module example.com/m\n"
	for _, path := range paths {
		mod += "replace example.com/" + strings.ReplaceAll(path, "..", "up") + " => " + path + "\n"
	}
	return mod
}

func TestSiblingsResolve(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	files := gittest.Files{
		"src/units/go.mod": replacing("../base", "../app", "../units"), "src/base/go.mod": replacing(), "src/base/name": "base\n",
		"src/mono/name": "mono\n", "src/mono/lib/go.mod": replacing(), "far/go.mod": replacing(), "far/name": "far\n",
		"src/roundabout/go.mod": replacing(), "src/roundabout/name": "roundabout\n",
	}
	gittest.Write(t, top, files)
	p := projectAt(t, top+"/src/app", config.Config{MaxJobs: 1})
	p.Passes(p.Base, "[ ! -e ../units ]")
	commit := p.Commit("Depend", gittest.Files{"go.mod": replacing("../units", "../mono/lib", "../../far", "../../src/roundabout", "../missing")})
	same(t, "names", p.Passes(commit, `[ -e ../units/go.mod ]; [ "$(cd ../app && pwd -P)" = "$PWD" ]; [ ! -L ../missing ]
		cat ../base/name ../mono/name ../../far/name ../../src/roundabout/name; basename "$PWD"`), "base\nmono\nfar\nroundabout\napp")
	p.Passes(p.Base, "[ ! -e ../units ]; [ ! -e ../../far ]")
	p.Passes(commit, "true")
	same(t, "worktrees", len(p.worktrees()), 1)

	must(t, p.restart().Remove(t.Context()))
	for name := range files {
		same(t, name+" is left", exists(filepath.Join(top, name)), true)
	}
}

func TestADependencyThatHoldsTheCheckoutResolves(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	gittest.Write(t, top, gittest.Files{"go.mod": replacing(), "inner/name": "inner\n"})
	p := projectAt(t, top+"/plugin", config.Config{})
	same(t, "name", p.Passes(p.Commit("Depend", gittest.Files{"go.mod": replacing("../")}), "[ -e ../go.mod ]; cat ../inner/name"), "inner")
}

func TestAnAgentFindsTheProjectsThatItMayComeToNeed(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	gittest.Write(t, top, gittest.Files{"units/go.mod": replacing(), "photos/cat.png": "", "go.work": "", ".hidden/go.mod": ""})
	p := projectAt(t, top+"/app", config.Config{MaxJobs: 1})
	result := p.Call(p.Implementer("ls -A ..; touch ../litter; echo '" + replacing("../units") + "' > go.mod; git add .; git commit -qm Depend"))
	same(t, "beside an agent", strings.Fields(result.Report), []string{"1", "1.git", "units"})
	same(t, "beside a check", strings.Fields(p.Passes(p.Base, "ls -A ..")), []string{"1", "1.git"})
	p.Passes(result.Commit, "[ -e ../units/go.mod ]")
}

func TestOnlyNpmGetsAPackageAsARealDirectory(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	gittest.Write(t, top, gittest.Files{"mono/units/package.json": `{"bin": {"u": "./bin/u.js"}}`, "mono/units/bin/u.js": "one"})
	p := projectAt(t, top+"/app", config.Config{MaxJobs: 1})
	const where = "cd ../mono/units; [ -e package.json ]; pwd -P"
	npm := p.Commit("Depend", gittest.Files{"package.json": `{"dependencies": {"units": "file:../mono/units"}}`})
	contains(t, "for npm", p.Passes(npm, where), "/slot-1/mono/units")
	p.Passes(npm, `cd ../mono/units/bin; [ "$(cat u.js)" = one ]; [ ! -L u.js ]; [ "$(pwd -P)" = "$PWD" ]`)
	same(t, "for pnpm", p.Passes(p.Commit("Lock", gittest.Files{"pnpm-lock.yaml": ""}), where), filepath.Dir(p.Root)+"/mono/units")
	same(t, "the package is left", exists(top+"/mono/units/package.json"), true)
}
