package pipeline_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func measured(test string, before, after pipeline.TestOutcome) pipeline.CriterionTest {
	return pipeline.CriterionTest{NamedTest: pipeline.NamedTest{Criterion: "AC-1.1", Test: test}, Before: before, After: after}
}

func passing(test string, before pipeline.TestOutcome) pipeline.ProvedCommit {
	return pipeline.ProvedCommit{Proof: &pipeline.Proof{Criteria: []pipeline.CriterionTest{measured(test, before, pipeline.OutcomePassed)}}}
}

func TestTableOfSeveralLandings(t *testing.T) {
	story := backlog.Spec{Criteria: []backlog.Criterion{{ID: "AC-1.1"}}}
	first := passing("TestA", pipeline.OutcomeFailed)
	for name, c := range map[string]struct {
		commits []pipeline.ProvedCommit
		want    string
	}{
		"no landing":          {nil, ",,unproved"},
		"did not load":        {[]pipeline.ProvedCommit{passing("TestA", pipeline.OutcomeBroken)}, "TestA,did-not-load,weakly proved"},
		"hollow":              {[]pipeline.ProvedCommit{passing("TestA", pipeline.OutcomeHollow)}, "TestA,hollow,unproved"},
		"the same test again": {[]pipeline.ProvedCommit{first, passing("TestA", pipeline.OutcomeNotTried)}, "TestA,failed,proved"},
		"another test":        {[]pipeline.ProvedCommit{first, passing("TestB", pipeline.OutcomeNotTried)}, "TestB,not-tried,unproved"},
		"withdrawn":           {[]pipeline.ProvedCommit{first, {Proof: &pipeline.Proof{}}}, ",,unproved"},
		"the user's fix":      {[]pipeline.ProvedCommit{first, {Proof: &pipeline.Proof{}, ByUser: true}}, "TestA,failed,proved"},
		"the user's changed tests": {
			[]pipeline.ProvedCommit{first, {Proof: &pipeline.Proof{Declared: []string{"a_test.go"}}, ByUser: true}}, ",,unproved",
		},
	} {
		got := immutable.Map(pipeline.NewTable(story, c.commits, nil), func(row pipeline.Row) string {
			return fmt.Sprintf("%s,%s,%s", row.Test, row.Before, row.Result)
		})
		if diff := cmp.Diff([]string{c.want}, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestUpholds(t *testing.T) {
	// Each shows more than the one before.
	ranked := []pipeline.CriterionTest{
		measured("TestA", pipeline.OutcomeFailed, pipeline.OutcomeMissing),
		measured("TestA", pipeline.OutcomePassed, pipeline.OutcomePassed),
		measured("TestA", pipeline.OutcomeSuiteFailed, pipeline.OutcomeSuitePassed),
		measured("TestA", pipeline.OutcomeFailed, pipeline.OutcomePassed),
	}
	for i, recorded := range ranked {
		for j, now := range ranked {
			if got := now.Upholds(recorded); got != (j >= i) {
				t.Errorf("%s, on record as %s: Upholds = %t", now.Outcomes(), recorded.Outcomes(), got)
			}
		}
	}
}

func TestNamesOfALaterReport(t *testing.T) {
	criteria := []backlog.CriterionID{"AC-1.1", "AC-1.2", "AC-1.3"}
	earlier := []pipeline.NamedTest{{Criterion: "AC-1.1", Test: "A"}, {Criterion: "AC-1.2", Test: "B"}, {Criterion: "AC-1.3", Test: "C"}, {Criterion: "AC-1.4", Test: "D"}}
	later := pipeline.Naming{Tests: []pipeline.NamedTest{{Criterion: "AC-1.2", Test: "New"}}, Untested: []backlog.CriterionID{"AC-1.3"}}
	if diff := cmp.Diff([]pipeline.NamedTest{earlier[0], later.Tests[0]}, later.Over(earlier, criteria)); diff != "" {
		t.Error(diff)
	}
}

func TestCarriedProbeNamesItsCommit(t *testing.T) {
	reviewed := pipeline.Results{Pipeline: pipeline.Defaults()[pipeline.Full], Probe: &pipeline.Probe{}, Reviews: []pipeline.Review{{Role: roles.Verifier}}}
	var resolved pipeline.Results
	resolved.Carry(reviewed, pipeline.Resolution{Reviewed: "abc", Automatic: true})
	if reviewed.ProbeCarried() != "" || resolved.ProbeCarried() != "abc" {
		t.Errorf("ProbeCarried = %q, and after the resolution %q", reviewed.ProbeCarried(), resolved.ProbeCarried())
	}
}
