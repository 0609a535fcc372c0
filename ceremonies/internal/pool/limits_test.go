package pool_test

import (
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/jobtest"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestACheckThatWritesTooMuchIsStoppedAndItsFilesGo(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]string{"worktree": "$PWD", "cache": "$PWD/cache", "TMPDIR": "$TMPDIR"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{Workspace: config.Workspace{Keep: []string{"cache"}}})
			commit := p.Commit("Ignore", gittest.Files{".gitignore": "cache\n"})
			check := p.CheckOf(commit, `mkdir cache; file=`+place+`/flood; echo "$file" > "$S/file"
for i in $(seq 600); do head -c 200000 /dev/zero >> "$file"; sleep 0.05; done`)
			check.MaxGrowth = 1 << 20
			result, err := p.Runner.Check(t.Context(), check)
			must(t, err)
			same(t, "overgrown", result.Overgrown, true)
			same(t, "the file is left", jobtest.Exists(p.Read("file")), false)
			p.Passes(commit, "true")
		})
	}
}

func TestOnlyGrowthCountsAgainstTheMeasuredSize(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: "head -c 3000000 /dev/zero > installed"}})
	check := p.CheckOf(p.Base, "head -c 1000000 /dev/zero > $TMPDIR/built; sleep 0.3")
	check.Isolation = job.IsolationPreferred
	sound, err := p.Runner.Check(t.Context(), check)
	must(t, err)
	same(t, "megabytes", sound.Size/1e6, 4)

	check.MaxGrowth = 2e6
	bounded, err := p.Runner.Check(t.Context(), check)
	must(t, err)
	same(t, "passed", bounded.Checks.Passed(), true)
}
