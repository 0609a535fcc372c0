package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/corpus"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// otherRules changes the product's source as the recipes in CONTRIBUTING.md say.
// It adds a sixth voter, a reviewer with a step of its own and a step that the
// program runs. It also puts the critic before the verifier, lets a panel pass
// only above 0.9, and tightens a gate. Each file has pairs of old and new text.
var otherRules = map[string][]string{
	"sprints/roles/roles.go": {
		"{Role: LeanPanel,", `{Role: "speed-verifier", Review: Vote, UsualUSD: 0.10, UsualTime: time.Minute},
			{Role: "docs-reviewer", Review: Findings, UsualUSD: 0.20, UsualTime: time.Minute},
			{Role: LeanPanel,`,
	},
	"sprints/pipeline/defaults.go": {
		"{Step: StepVerify, After: []Step{StepProve}, Verdicts: []roles.Role{roles.Verifier}, Probe: true, Carry: CarryResolved},", `
			{Step: "tidy", After: []Step{StepProve}},
			{Step: StepCritique, After: []Step{"tidy"}, Verdicts: []roles.Role{roles.Critic}},
			{Step: "docs", After: []Step{"tidy"}, Verdicts: []roles.Role{"docs-reviewer"}},`,
		"{Step: StepCritique, After: []Step{StepVerify}, Verdicts: []roles.Role{roles.Critic}, Carry: CarryAutomatic},",
		`{Step: StepVerify, After: []Step{StepCritique, "docs"}, Verdicts: []roles.Role{roles.Verifier}, Probe: true},`,
		"{Step: StepPanel, After: []Step{StepCritique},", "{Step: StepPanel, After: []Step{StepVerify},",
		"Pass: verdicts.Certain * 6 / 10", "Pass: verdicts.Certain * 9 / 10",
	},
	"ceremonies/internal/lane/judge.go": {
		"pipeline.StepProve: (*Lane).prove,", `pipeline.StepProve: (*Lane).prove,
			"tidy": func(l *Lane, ctx context.Context, story *sprints.Story) error {
				review := pipeline.Review{Role: "tidy", Verdict: "PASS"}
				if _, err := l.Repo.Entry(ctx, story.Round().Head, "left.orig"); err == nil {
					review.Verdict, review.Report = "FAIL", "Delete left.orig."
				}
				return l.conclude(ctx, story, sprints.Reviewed{Story: story.ID, Review: review})
			},`,
	},
	"sprints/gates/gates.go": {"Bound{Number: 40, Most: true}", "Bound{Number: 39, Most: true}"},
}

var otherPrompts = map[string]string{
	"templates/prompts/speed-verifier.md": "Judge the change's speed.\n\n{{template \"prompts/parts/panel.md\" .}}\n",
	"templates/prompts/docs-reviewer.md":  "Find what the docs get wrong.\n\n{{template \"prompts/parts/change.md\" .}}\n",
}

// buildWithOtherRules returns the path of a scrum that is built from the changed source.
func buildWithOtherRules(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir, changed := t.TempDir(), gittest.Files(otherPrompts)
	for name, pairs := range otherRules {
		source, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		for pair := range slices.Chunk(pairs, 2) {
			if !strings.Contains(string(source), pair[0]) {
				t.Fatalf("%s no longer has %q: update otherRules, and the recipe in CONTRIBUTING.md", name, pair[0])
			}
		}
		changed[name] = strings.NewReplacer(pairs...).Replace(string(source))
	}
	replace := map[string]string{}
	for name := range changed {
		replace[filepath.Join(root, name)] = filepath.Join(dir, name)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, dir, changed)
	gittest.Write(t, dir, gittest.Files{"overlay.json": string(overlay)})

	build := exec.Command(goTool, "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", filepath.Join(dir, "scrum"), ".")
	build.Env = goEnv
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(dir, "scrum")
}

// goTool and goEnv are read before the tests get a scratch HOME and PATH.
var (
	goTool, _ = exec.LookPath("go")
	goEnv     = os.Environ()
)

// use has the stage run another build of scrum.
func (s *stage) use(t *testing.T, binary string) *stage {
	t.Helper()
	s.binary = binary
	gittest.Write(t, s.dir, gittest.Files{"bin/scrum": "#!/bin/sh\nexec '" + binary + "' \"$@\"\n"})
	return s
}

func TestOtherRules(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	other, c := buildWithOtherRules(t), corpus.Load(t)

	t.Run("hold for a new sprint", func(t *testing.T) {
		t.Parallel()
		s := newStage(t).use(t, other)
		gittest.Write(t, s.dir, gittest.Files{
			"agent/implementer@1":   "echo x >left.orig\n",
			"agent/implementer":     "rm -f left.orig\n",
			"agent/docs-reviewer@1": "say '- HIGH: README.md:1 — it names no flag' RESULT_docs-reviewer=HAS_FINDINGS_0_1\n",
			"agent/docs-reviewer":   "say RESULT_docs-reviewer=CLEAN\n",
			// Five votes of six would have passed under the old threshold.
			"agent/speed-verifier": "say RESULT_speed-verifier=FAIL confidence=0.8\n",
		})
		if _, progress := s.scrum(t, 1, "run", "--backlog", "../backlog.md"); !strings.Contains(progress, "0.83 of its confidence") {
			t.Fatalf("the panel of six did not escalate:\n%s", progress)
		}
		s.scrum(t, 0, "answer", "--accept")
		s.scrum(t, 0, "resume")

		var reviewers []string
		for _, line := range s.logged(t) {
			if role, _, _ := strings.Cut(line[1], ":"); line[0] == "start" && slices.Contains([]string{"implementer", "docs-reviewer", "verifier"}, role) {
				reviewers = append(reviewers, role)
			}
		}
		want := []string{"implementer", "implementer", "docs-reviewer", "implementer", "docs-reviewer", "verifier"}
		if diff := cmp.Diff(want, reviewers); diff != "" {
			t.Errorf("the calls (-want +got):\n%s", diff)
		}
		if _, err := os.Stat(s.path("calls", "critic:US-1@3")); err == nil {
			t.Error("the critic was called again for a round that the docs-reviewer had ended")
		}
		// Its record has its rules, so a build with the usual ones reads and verifies it too.
		for _, build := range []string{other, binary} {
			s.use(t, build).scrum(t, 0, "status")
			s.scrum(t, 0, "verify", "scrum/sprint-1-close")
		}
	})

	for i, entry := range c.Entries {
		t.Run("leave "+entry.Name+" as it was", func(t *testing.T) {
			t.Parallel()
			s := corpusStage(t, c, entry).use(t, other)
			s.checkAnswers(t, coreAnswers(entry))
			// A master plan goes on to open new sprints.
			if entry.Ending != nil && i%4 == 0 && !slices.ContainsFunc(entry.Journals(), isMasterPlan) {
				s.checkEnding(t, entry)
			}
		})
	}
}
