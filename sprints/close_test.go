package sprints_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// witness follows the facts that the rules accepted, with books of its own, and
// objects to a landing or a close that they do not bear out.
type witness struct {
	checks  config.Checks
	green   map[sprints.Hash]bool
	cases   map[backlog.StoryID]*evidence
	product sprints.Hash
	// audit and retro are since the last change to the product or to the stories.
	audit *sprints.Audit
	retro bool

	charter  sprints.Params
	mode     sprints.PullMode
	tip, tag sprints.Hash
	// cleared is the last commit to get through each story's pull request, and the sprint's.
	cleared map[backlog.StoryID]sprints.Hash
}

// evidence is what has been said of one commit.
type evidence struct {
	claim                     pipeline.Claim
	checked, proved, accepted bool
	// uncoded is for a story that is completed without a commit.
	uncoded bool
	reviews map[roles.Role]pipeline.Review
}

func (w *witness) see(before sprints.State, fact sprints.Fact) error {
	switch f := fact.(type) {
	case sprints.Opened:
		*w = witness{checks: f.Config.Checks, green: map[sprints.Hash]bool{}, cases: map[backlog.StoryID]*evidence{}}
		w.charter, w.tip, w.product, w.cleared = f.Params, f.Base, f.BaseProduct, map[backlog.StoryID]sprints.Hash{}
	case sprints.DeliveryChosen:
		w.mode = f.Mode
	case sprints.PullCleared:
		w.cleared[f.Story] = f.Commit
	case sprints.Documented:
		w.tip = f.Commit
	case sprints.ReportFiled:
		c := w.cases[f.Story]
		if c == nil || c.reviews[roles.Verifier].Verdict != verdicts.Pass || before.Story(f.Story).Output.IsCode() {
			return errors.New("a report landed that the verifier did not pass, or for a story that owes a commit")
		}
		c.uncoded, w.audit, w.retro = true, nil, false
	case sprints.StoryResolved:
		w.cases[f.Story], w.audit, w.retro = &evidence{uncoded: true}, nil, false
	case sprints.PullTakenOver:
		if f.Completes {
			w.cases[f.Story], w.audit, w.retro = &evidence{uncoded: true}, nil, false
		}
	case sprints.StoryRecalled:
		delete(w.cases, f.Story)
	case sprints.StoryAdded, sprints.StoryCancelled, sprints.SpecRebound, sprints.BacklogEdited:
		w.audit, w.retro = nil, false
	case sprints.Reconfigured:
		if !slices.Equal(w.checks, f.Config.Checks) {
			w.checks, w.green = f.Config.Checks, map[sprints.Hash]bool{}
		}
	case sprints.Checked:
		complete := len(f.Results) == len(w.checks) || w.charter.Config.ChecksRemotely() && len(f.Results) > 0
		if complete && !slices.ContainsFunc(f.Results, func(r pipeline.CheckResult) bool { return r.Exit != 0 }) {
			w.green[f.Product] = true
		}
	case sprints.Claimed:
		w.cases[f.Story] = &evidence{claim: f.Claim, reviews: map[roles.Role]pipeline.Review{}}
	case sprints.ChecksPassed:
		w.cases[f.Story].checked = w.green[w.cases[f.Story].claim.Product]
	case sprints.Proved:
		w.cases[f.Story].proved = f.Proof.Refusal == ""
	case sprints.Reviewed:
		w.cases[f.Story].reviews[f.Review.Role], w.cases[f.Story].accepted = f.Review, false
	case sprints.LeanVoted:
		for _, vote := range f.Votes {
			w.cases[f.Story].reviews[vote.Role], w.cases[f.Story].accepted = vote, false
		}
	case sprints.Answered:
		if c := w.cases[f.Story]; c != nil && f.Choice == sprints.Accept {
			c.accepted = true
		}
		if f.Choice == sprints.Drop {
			w.audit, w.retro = nil, false
		}
	case sprints.SentBack:
		delete(w.cases, f.Story)
		w.audit, w.retro = nil, false
	case sprints.Landed:
		if w.mode == sprints.StoryPulls && w.cleared[f.Story] != f.Work {
			return errors.New("a commit landed that did not get through its story's pull request")
		}
		return errors.Join(w.cases[f.Story].bearsOut(f.Work, before.Story(f.Story).Dropped), w.merge(f.Merge))
	case sprints.Adopted:
		return w.merge(f.Merge)
	case sprints.Audited:
		w.audit, w.retro = &f.Audit, false
	case sprints.RetroWritten:
		w.retro = true
	case sprints.Closed:
		return errors.Join(w.deliver(f.Tag), w.close(before))
	}
	return nil
}

func (w *witness) merge(m sprints.Merge) error {
	w.tip, w.product, w.audit, w.retro = m.Commit, m.Product, nil, false
	leftToCI := m.Story == "" && (w.charter.Config.ChecksRemotely() || w.charter.Purpose == sprints.ForFix && m.Commit == m.Work)
	if !w.green[m.Product] && !leftToCI {
		return errors.New("the branch moved to a tree that has not passed the checks")
	}
	return nil
}

func (e *evidence) bearsOut(work sprints.Hash, removal bool) error {
	if e == nil || work == "" || e.claim.Commit != work || e.claim.Verdict != verdicts.Done || !e.checked {
		return errors.New("a commit landed that was not claimed and checked")
	}
	if removal {
		return nil
	}
	verifier := e.reviews[roles.Verifier]
	critic, criticised := e.reviews[roles.Critic]
	switch {
	case !e.proved:
		return errors.New("a story landed without its proof")
	case verifier.Verdict != verdicts.Pass || slices.ContainsFunc(verifier.Rulings, func(r verdicts.Ruling) bool { return r.Verdict == verdicts.Fail }):
		return errors.New("a story landed that the verifier did not pass")
	case !criticised || critic.Worst == verdicts.High || critic.Worst == verdicts.Critical:
		return errors.New("a story landed that the critic did not pass")
	}
	var passing, all verdicts.Confidence
	for _, role := range roles.Panel() {
		vote, voted := e.reviews[role]
		if !voted || vote.Confidence < 0 || vote.Confidence > verdicts.Certain {
			return fmt.Errorf("a story landed without a sound vote of the %s", role)
		}
		if all += vote.Confidence; vote.Verdict == verdicts.Pass {
			passing += vote.Confidence
		}
	}
	if passing*10 <= all*6 && (!e.accepted || passing*10 < all*4 || all == 0) {
		return fmt.Errorf("a story landed with %s of %s for it", passing, all)
	}
	return nil
}

func (w *witness) deliver(tag sprints.Hash) error {
	isSprint := w.charter.Purpose == sprints.ForSprint
	switch {
	case (w.mode != sprints.NoPull || !isSprint) && w.cleared[""] != w.tip:
		return errors.New("the journal closed on a tip that did not get through its pull request")
	case isSprint != (tag != ""):
		return fmt.Errorf("a journal with the purpose %q closed with the tag %q", w.charter.Purpose, tag)
	case w.tag != "" && w.tag != tag:
		return errors.New("the tag changed")
	}
	w.tag = tag
	return nil
}

func (w *witness) close(state sprints.State) error {
	if w.charter.Purpose != sprints.ForSprint {
		if slices.ContainsFunc(state.Stories, (*sprints.Story).Unfinished) && w.charter.Purpose == sprints.ForFix {
			return errors.New("a fix closed with a lane under way")
		}
		return nil
	}
	if w.audit == nil || w.audit.Product != w.product || !w.retro {
		return errors.New("the sprint closed without an audit of its final product and a retro")
	}
	if line := w.audit.Line; line != verdicts.Pass && line != verdicts.PassWithNotes || len(w.audit.Violations) > 0 {
		return fmt.Errorf("the sprint closed on the audit %+v", w.audit)
	}
	for _, story := range state.Stories {
		if story.Dropped {
			continue
		}
		if w.cases[story.ID] == nil || story.Round().Landing == "" && !w.cases[story.ID].uncoded {
			return fmt.Errorf("the sprint closed without %s", story.ID)
		}
		for _, criterion := range story.Criteria {
			if ruling := w.audit.Ruling(criterion.ID); slices.Contains([]verdicts.Verdict{"", verdicts.Missed, verdicts.Drift, verdicts.Partial, verdicts.Inconclusive}, ruling.Verdict) {
				return fmt.Errorf("the sprint closed on the ruling %s", ruling)
			}
		}
	}
	return nil
}

// witnessed folds the events that the rules accept, and reports whether the sprint closed.
func witnessed(t *testing.T, how string, events []sprints.Event) bool {
	t.Helper()
	var (
		state sprints.State
		w     witness
	)
	for _, event := range events {
		next, err := state.Apply(event)
		if err != nil {
			continue
		}
		if err := w.see(state, event.Fact); err != nil {
			t.Fatalf("%s: %v", how, err)
		}
		state = next
	}
	return state.Closed()
}

func TestNothingClosesWithoutItsEvidence(t *testing.T) {
	t.Parallel()
	closed, stopped := 0, 0
	sprinttest.ForSprints(t, 40, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		if witnessed(t, "as played", s.Events) != s.Last().Closed() {
			t.Fatal("the witness saw another sprint")
		}
		for range 25 {
			if how, events := tamper(s); witnessed(t, how, events) {
				closed++
			} else {
				stopped++
			}
		}
	})
	if closed < 50 || stopped < 50 {
		t.Errorf("%d altered journals closed and %d did not: the test needs plenty of both", closed, stopped)
	}
}

// tamper alters the journal in one way, at an event that decides something.
func tamper(s sprinttest.Sprint) (how string, events []sprints.Event) {
	events = slices.DeleteFunc(slices.Clone(s.Events), func(e sprints.Event) bool { return e.Type() == "call-started" || e.Type() == "call-finished" })
	i := s.IntN(len(events))
	state, kind := s.States[int(events[i].Time.Sub(events[0].Time).Seconds())], events[i].Type()
	switch s.IntN(5) {
	case 0:
		return "without one " + kind, slices.Delete(events, i, i+1)
	case 1:
		return "without any " + kind, slices.DeleteFunc(events, func(e sprints.Event) bool { return e.Type() == kind })
	case 2:
		events[i] = invent(s, state, kind)
		return "with a forged " + kind, events
	case 3:
		moved := events[i]
		return "with a moved " + kind, slices.Insert(slices.Delete(events, i, i+1), s.IntN(i+1), moved)
	default:
		for range 10 {
			events = slices.Insert(events, i, arbitrary(s, state))
		}
		return "with strange facts before " + kind, events
	}
}

func TestAcceptSettlesOnlyAnEscalation(t *testing.T) {
	t.Parallel()
	escalate := sprints.Event{Fact: sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseEscalated, Story: "A"}}}
	accept := sprints.Event{Fact: sprints.Answered{Story: "A", Choice: sprints.Accept}}
	panel := sprinttest.DriveTo(t, pipeline.StepPanel)

	split := sprinttest.Apply(t, sprinttest.Record(t, panel, sprinttest.PanelFacts(0.8, 0.8, 0.8, -0.8, -0.8)...), escalate, accept)
	if step := split.Story("A").Step(); step != pipeline.StepLand {
		t.Errorf("an accepted escalation is at %q, want land", step)
	}
	for name, state := range map[string]sprints.State{
		"before the vote":   panel,
		"over a failed one": sprinttest.Record(t, panel, sprinttest.PanelFacts(0.8, -0.8, -0.8, -0.8, -0.8)...),
	} {
		if _, err := state.Apply(escalate, accept); err == nil {
			t.Errorf("the user could accept the story %s", name)
		}
	}
}

func TestReviewsAreOfTheClaimedCommit(t *testing.T) {
	t.Parallel()
	late := sprinttest.Finished("late", 0)
	late.Result.Commit = "later"
	state := sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepImplement),
		sprints.CallStarted{ID: late.ID, Assignee: calls.Assignee{Role: roles.Implementer, Story: "A"}},
		sprints.Claimed{Story: "A", Claim: pipeline.Claim{Commit: "work", Verdict: verdicts.Done}}, late)
	if head := state.Story("A").Round().Head; head != "work" {
		t.Errorf("reviewers would be given %q, and the commit that lands is %q", head, "work")
	}
}
