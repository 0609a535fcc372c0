package sprinttest

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

var testCheck = config.Check{Name: config.TestCheck, Command: "make test"}

// Record returns the state after the facts, and fails the test if one is refused.
func Record(t *testing.T, state sprints.State, facts ...sprints.Fact) sprints.State {
	t.Helper()
	for _, fact := range facts {
		state = Apply(t, state, sprints.Event{Fact: fact})
	}
	return state
}

// Opened is a sprint with Claude Code, four lanes and $20.
func Opened(t *testing.T) sprints.State {
	t.Helper()
	params := sprints.Params{ID: "sprint-1", Branch: "sprint-1-goal", Base: "base"}
	params.Config = config.Config{
		Agent: string(config.Claude), Checks: config.Checks{testCheck}, Parallel: 4, MaxJobs: 8, MaxAttempts: 5,
		Budget: config.Budget{USD: 20, Tokens: 1_000_000},
	}
	return Record(t, sprints.State{}, sprints.Open(params))
}

// Backlog reads stories such as "A" and "C:A,B". The criteria of A are A.1 and A.2.
func Backlog(stories ...string) (b backlog.Backlog) {
	for _, story := range stories {
		id, dependencies, _ := strings.Cut(story, ":")
		spec := backlog.Spec{ID: backlog.StoryID(id), Kind: backlog.Feature, Text: story}
		spec.Criteria = []backlog.Criterion{{ID: backlog.CriterionID(id + ".1")}, {ID: backlog.CriterionID(id + ".2")}}
		for dependency := range strings.FieldsFuncSeq(dependencies, func(r rune) bool { return r == ',' }) {
			spec.DependsOn = append(spec.DependsOn, backlog.StoryID(dependency))
		}
		b.Stories = append(b.Stories, spec)
	}
	return b
}

// Planned is a sprint whose stories each have a file of their own.
func Planned(t *testing.T, stories ...string) sprints.State {
	t.Helper()
	state := Record(t, Opened(t), sprints.BacklogAccepted{Backlog: Backlog(stories...)})
	state = MoveOn(t, state)
	for _, id := range state.Stories.IDs() {
		state = Record(t, state, sprints.Designed{Story: id, Design: sprints.Design{Files: []string{string(id) + ".go"}}})
	}
	return MoveOn(t, Record(t, state, sprints.Planned{}))
}

// MoveOn takes the sprint to the next phase that has work.
func MoveOn(t *testing.T, state sprints.State) sprints.State {
	t.Helper()
	for state.NextPhase() != state.Phase {
		state = Record(t, state, sprints.PhaseMoved{From: state.Phase, To: state.NextPhase()})
	}
	return state
}

// DriveTo takes the only story, A, up to a step of its first round, on the commit "work".
func DriveTo(t *testing.T, step pipeline.Step) sprints.State {
	t.Helper()
	facts := []sprints.Fact{
		sprints.RoundOpened{Story: "A"},
		sprints.Claimed{Story: "A", Claim: pipeline.Claim{Commit: "work", Product: "tree", Verdict: verdicts.Done}},
		sprints.Checked{Product: "tree", Results: pipeline.CheckResults{{Check: testCheck}}},
		sprints.ChecksPassed{Story: "A"},
		sprints.Proved{Story: "A", Proof: pipeline.Proof{Strength: pipeline.ProofAssertion}},
		sprints.Reviewed{Story: "A", Review: pipeline.Review{
			Role: roles.Verifier, Verdict: verdicts.Pass, Docs: verdicts.Ruling{Verdict: verdicts.DocsNotNeeded},
			Rulings: []verdicts.Ruling{{Criterion: "A.1", Verdict: verdicts.Pass, Evidence: "ran it"}, {Criterion: "A.2", Verdict: verdicts.Pass, Evidence: "ran it"}},
		}},
		sprints.Reviewed{Story: "A", Review: pipeline.Review{Role: roles.Critic, Verdict: verdicts.Clean}},
	}
	facts = append(facts, PanelFacts(0.8, 0.8, 0.8, 0.8, 0.8)...)
	facts = append(facts, sprints.Landed{Merge: sprints.Merge{Story: "A", From: "base", Work: "work", Commit: "merge", Product: "tree"}})
	state := Planned(t, "A")
	for ; state.Story("A").Step() != step; facts = facts[1:] {
		state = Record(t, state, facts[0])
	}
	return state
}

// PanelFacts are the Votes on the story A, and their count.
func PanelFacts(confidences ...float64) (facts []sprints.Fact) {
	for _, vote := range Votes(confidences...) {
		facts = append(facts, sprints.Reviewed{Story: "A", Review: vote})
	}
	return append(facts, sprints.PanelRuled{Story: "A", Tally: pipeline.Defaults()[pipeline.Full].Panel.Count(Votes(confidences...))})
}

// Votes makes a PASS of each confidence, and a FAIL of each negative one.
func Votes(confidences ...float64) (reviews []pipeline.Review) {
	for i, confidence := range confidences {
		vote := pipeline.Review{Role: roles.Panel()[i], Verdict: verdicts.Pass}
		if confidence < 0 {
			vote.Verdict, confidence = verdicts.Fail, -confidence
		}
		vote.Confidence = verdicts.Confidence(confidence*float64(verdicts.Certain) + 0.5)
		reviews = append(reviews, vote)
	}
	return reviews
}

// Finished ends a call with a reply that cost so much.
func Finished(id calls.ID, usd float64) sprints.CallFinished {
	return sprints.CallFinished{ID: id, Result: calls.Result{Reply: calls.Reply{Outcome: calls.Replied, Usage: calls.Usage{CostUSD: &usd}}}}
}
