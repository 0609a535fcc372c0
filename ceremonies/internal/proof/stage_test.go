package proof_test

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// stage is a repository with a story committed, and a prover on the real runner.
type stage struct {
	prover proof.Prover
	story  proof.Story
	// runs counts the runs of checks that the prover asked for.
	runs int
	// asked is what it asked for in each.
	asked []job.Check
}

func (p play) stage(t *testing.T) *stage {
	t.Helper()
	repo := gittest.New(t, p.files)
	s := &stage{story: proof.Story{
		Base: p.commit(t, repo, p.keys["base"]), Commit: p.commit(t, repo, p.story),
		Kind: backlog.Kind(cmp.Or(p.keys["kind"], "feature")), FirstLanding: !p.expects("landed"), BaseRed: p.expects("red"),
		Files: strings.Fields(p.keys["files"]), Declared: strings.Fields(p.keys["declare"]), Named: strings.Fields(p.keys["named"]),
	}}
	if p.expects("names") {
		for name := range strings.SplitSeq(p.keys["names"], " | ") {
			s.story.Criteria = append(s.story.Criteria, pipeline.NamedTest{Criterion: "AC-1.1", Test: name})
		}
	}
	if p.keys["author"] == "person" {
		s.story.Author = proof.Person
	}
	config := p.config()
	runner, err := pool.New(pool.Options{Repo: repo.Repository, Sprint: "sprint-1", Config: config, Logs: t.TempDir(), Saved: "refs/saved"})
	if err != nil {
		t.Fatal(err)
	}
	s.prover = proof.Prover{Repo: repo.Repository, Config: config, Record: []string{"sprints/sprint-1"}}
	s.prover.Check = func(ctx context.Context, tree gitops.Hash, check job.Check) (result job.CheckResult, err error) {
		s.runs++
		s.asked = append(s.asked, check)
		commit := gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{s.story.Commit}, Message: check.Label, Scratch: true}
		if check.Commit, err = repo.CommitTree(ctx, commit); err != nil {
			return result, err
		}
		return runner.Check(ctx, check)
	}

	// A story that fails its own checks would never reach the proof.
	result, err := runner.Check(t.Context(), job.Check{Label: "story", Commit: s.story.Commit, Checks: config.Checks})
	if err != nil || !result.Checks.Passed() {
		t.Fatalf("the checks do not pass on the story: %v\n%+v", err, result.Checks)
	}
	return s
}

func (p play) config() config.Config {
	cfg := config.Config{
		Tests: strings.Fields(p.keys["tests"]), Protect: strings.Fields(p.keys["protect"]),
		Proof:     config.ProofConfig{Mutants: 1, MutantsSet: true, Scripts: strings.Fields(p.keys["scripts"])},
		Workspace: config.Workspace{Setup: p.keys["setup"]},
		Timeouts:  config.Timeouts{Check: config.Duration(5 * time.Minute)},
	}
	if limit, err := time.ParseDuration(p.keys["timeout"]); err == nil {
		cfg.Timeouts.Check = config.Duration(limit)
	}
	for _, name := range []string{"lint", "build", "test", "e2e", "inspect"} {
		if p.expects(name) {
			cfg.Checks = append(cfg.Checks, config.Check{Name: name, Command: p.keys[name]})
		}
	}
	return cfg
}

// sub edits a file with sed, whose -i differs between systems, and fails if nothing changes.
const sub = `sub() { sed "$2" "$1" > .sub; if cmp -s .sub "$1"; then return 1; fi; cat .sub > "$1"; rm .sub; }`

func (p play) commit(t *testing.T, repo *gittest.Repo, shell string) gitops.Hash {
	t.Helper()
	cmd := exec.Command("sh", "-ec", sub+"\n"+p.prelude+shell)
	cmd.Dir = repo.Root
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", shell, err, out)
	}
	return repo.Commit("Change", nil)
}
