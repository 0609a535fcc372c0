package stats_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func TestDefinitionOfDone(t *testing.T) {
	t.Parallel()
	if items := stats.DefinitionOfDone(sprinttest.DriveTo(t, pipeline.StepLand).Story("A")); items != nil {
		t.Errorf("a story that has not landed has %v", items)
	}
	type (
		story = sprints.Story
		round = sprints.Round
	)
	for _, tc := range []struct {
		name  string
		alter func(*story, *round)
		gap   string
	}{
		{"all evidence", func(*story, *round) {}, ""},
		{"a flaky check", func(_ *story, r *round) { r.Checks[0].Flaky = true }, "Checks pass on a clean checkout"},
		{"an old test's flake", func(_ *story, r *round) { r.Checks[0].Flaky, r.Checks[0].FlakeCause = true, pipeline.OldTest }, ""},
		{"tests that only fail to compile", func(_ *story, r *round) { r.Proof.Strength = pipeline.ProofCompile }, ""},
		{"unproved tests", func(_ *story, r *round) { r.Proof.Strength = pipeline.ProofUnproved }, "Tests fail without the code"},
		{"a kind that owes no test", func(s *story, r *round) { s.Kind, r.Proof.Strength = backlog.Docs, pipeline.ProofNotOwed }, ""},
		{"a second landing keeps the first one's proof", func(s *story, r *round) {
			again := *r
			again.Proof = &pipeline.Proof{Strength: pipeline.ProofNotOwed}
			s.Rounds = append(s.Rounds, again)
		}, ""},
		{"noticed faults", func(_ *story, r *round) { r.Probe = &pipeline.Probe{Mutants: []pipeline.Mutant{{Noticed: true}}} }, ""},
		{"a survivor", func(_ *story, r *round) { r.Probe = &pipeline.Probe{Mutants: []pipeline.Mutant{{Noticed: true}, {}}} }, "Tests notice broken code"},
		{"a criterion left out", func(_ *story, r *round) { r.Reviews[0].Rulings = r.Reviews[0].Rulings[:1] }, "Evidence for A.2"},
		{"a pass without evidence", func(_ *story, r *round) { r.Reviews[0].Rulings[0].Evidence = "" }, "Evidence for A.1"},
		{"an undecided criterion", func(_ *story, r *round) { r.Reviews[0].Rulings[0].Verdict = verdicts.Inconclusive }, "Evidence for A.1"},
		{"a lesser finding", func(_ *story, r *round) { r.Reviews[1].Worst = verdicts.Medium }, ""},
		{"an accepted escalation", func(_ *story, r *round) { r.Accepted = true }, "Panel passed"},
		{"no word on docs", func(_ *story, r *round) { r.Reviews[0].Docs.Verdict = "" }, "Docs follow a changed API"},
		{"no word, but changed docs", func(_ *story, r *round) { r.Reviews[0].Docs.Verdict, r.Claim.Docs = "", []string{"README.md"} }, ""},
		{"docs missing though some changed", func(_ *story, r *round) {
			r.Reviews[0].Docs.Verdict, r.Claim.Docs = verdicts.DocsMissing, []string{"README.md"}
		}, "Docs follow a changed API"},
	} {
		landed := sprinttest.DriveTo(t, pipeline.StepLanded).Story("A")
		tc.alter(landed, &landed.Rounds[0])
		var gaps []string
		for _, gap := range stats.Gaps(landed) {
			gaps = append(gaps, gap.Name)
		}
		if got := strings.Join(gaps, "; "); got != tc.gap {
			t.Errorf("%s: the gaps are %q, want %q", tc.name, got, tc.gap)
		}
	}
}
