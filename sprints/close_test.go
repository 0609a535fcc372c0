package sprints_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// witness follows the facts that the rules accepted, with books of its own, and
// objects to a landing or a close that they do not bear out.
type witness struct {
	checks config.Checks
	green  map[sprints.Hash]bool
	cases  map[backlog.StoryID]*evidence
	// overtaken has the evidence of each commit that went back only because other work landed first.
	overtaken map[sprints.Hash]*evidence
	product   sprints.Hash
	// audit and retro are since the last change to the product or to the stories.
	audit *sprints.Audit
	retro bool

	params   sprints.Params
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
		w.overtaken = map[sprints.Hash]*evidence{}
		w.params, w.tip, w.product, w.cleared = f.Params, f.Base, f.BaseProduct, map[backlog.StoryID]sprints.Hash{}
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
	case sprints.StoryTaken:
		delete(w.cases, f.Story)
	case sprints.StoryHandedIn:
		delete(w.cases, f.Story)
	case sprints.StoryRecalled:
		delete(w.cases, f.Story)
	case sprints.BaseChecked:
		if f.Spec != nil {
			w.audit, w.retro = nil, false
		}
	case sprints.StoryAdded, sprints.Revised, sprints.StoryCancelled, sprints.SpecRebound, sprints.BacklogEdited:
		w.audit, w.retro = nil, false
	case sprints.Reconfigured:
		if !slices.Equal(w.checks, f.Config.Checks) {
			w.checks, w.green = f.Config.Checks, map[sprints.Hash]bool{}
		}
	case sprints.Checked:
		complete := len(f.Results) == len(w.checks) || w.params.Config.ChecksRemotely() && len(f.Results) > 0
		if complete && !slices.ContainsFunc(f.Results, func(r pipeline.CheckResult) bool { return r.Exit != 0 }) {
			w.green[f.Product] = true
		}
	case sprints.Claimed:
		w.cases[f.Story] = &evidence{claim: f.Claim, reviews: map[roles.Role]pipeline.Review{}}
	case sprints.ChecksPassed:
		w.cases[f.Story].checked = w.green[w.cases[f.Story].claim.Product]
	case sprints.Proved:
		c := w.cases[f.Story]
		c.proved = f.Proof.Refusal == ""
		if resolves := c.claim.Resolves; resolves != nil {
			return c.carry(w.overtaken[resolves.Reviewed])
		}
	case sprints.Reviewed:
		// The user accepts the votes so far. Some pipelines have other reviews after them.
		c := w.cases[f.Story]
		c.reviews[f.Review.Role] = f.Review
		c.accepted = c.accepted && !f.Review.Role.OnPanel()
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
		if c := w.cases[f.Story]; c != nil && f.Overtaken {
			w.overtaken[c.claim.Commit] = c
		}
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
	case sprints.Sealed:
		// Each close commit gets a tag of its own.
		w.tag = ""
	case sprints.Closed:
		return errors.Join(w.deliver(f.Tag), w.close(before))
	}
	return nil
}

func (w *witness) merge(m sprints.Merge) error {
	w.tip, w.product, w.audit, w.retro = m.Commit, m.Product, nil, false
	leftToCI := m.Story == "" && (w.params.Config.ChecksRemotely() || w.params.Purpose == sprints.ForFix && m.Commit == m.Work)
	if !w.green[m.Product] && !leftToCI {
		return errors.New("the branch moved to a tree that has not passed the checks")
	}
	return nil
}

// carry takes over the verdicts on a reviewed commit, but the critic's only for its automatic merge.
func (e *evidence) carry(reviewed *evidence) error {
	if err := reviewed.bearsOut(e.claim.Resolves.Reviewed, false); err != nil {
		return fmt.Errorf("verdicts were carried from a commit that could not have landed: %w", err)
	}
	e.reviews, e.accepted = maps.Clone(reviewed.reviews), reviewed.accepted
	if !e.claim.Resolves.Automatic {
		delete(e.reviews, roles.Critic)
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
	isSprint := w.params.Purpose == sprints.ForSprint
	switch {
	case (w.mode != sprints.NoPull || !isSprint) && w.cleared[""] != w.tip:
		return errors.New("the journal closed on a tip that did not get through its pull request")
	case isSprint != (tag != ""):
		return fmt.Errorf("a journal with the purpose %q closed with the tag %q", w.params.Purpose, tag)
	case w.tag != "" && w.tag != tag:
		return errors.New("the tag changed")
	}
	w.tag = tag
	return nil
}

func (w *witness) close(state sprints.State) error {
	if w.params.Purpose != sprints.ForSprint {
		if slices.ContainsFunc(state.Stories, (*sprints.Story).Unfinished) && w.params.Purpose == sprints.ForFix {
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

func TestJudge(t *testing.T) {
	t.Parallel()
	state := sprinttest.Record(t, sprinttest.MoveOn(t, sprinttest.DriveTo(t, pipeline.StepLanded)), sprints.ReviewWritten{})
	onA, onNobody := []verdicts.Remark{{Story: "A"}}, []verdicts.Remark{{}}
	for _, tc := range []struct {
		name              string
		line, second      verdicts.Verdict
		violations, creep []verdicts.Remark
		signOff, want     verdicts.Verdict
		askAgain          bool
	}{
		{name: "all delivered", line: verdicts.Pass, second: verdicts.Delivered, want: verdicts.Pass},
		{name: "the line is the worse", line: verdicts.PassWithNotes, second: verdicts.Delivered, want: verdicts.PassWithNotes},
		{name: "no test", line: verdicts.Pass, second: verdicts.DeliveredNoTest, want: verdicts.PassWithNotes},
		{name: "ambiguous", line: verdicts.Pass, second: verdicts.Ambiguous, want: verdicts.PassWithNotes},
		{name: "missed", line: verdicts.Pass, second: verdicts.Missed, want: verdicts.Fail},
		{name: "drift", line: verdicts.PassWithNotes, second: verdicts.Drift, want: verdicts.Fail},
		{name: "partial", line: verdicts.Inconclusive, second: verdicts.Partial, want: verdicts.Fail},
		{name: "violation", line: verdicts.Pass, second: verdicts.Delivered, violations: onA, want: verdicts.Fail},
		{name: "nobody's violation", line: verdicts.Pass, second: verdicts.Delivered, violations: onNobody, want: verdicts.Inconclusive, askAgain: true},
		{name: "a criterion left out", line: verdicts.Pass, want: verdicts.Inconclusive, askAgain: true},
		{name: "a fail of no story", line: verdicts.Fail, second: verdicts.Delivered, want: verdicts.Inconclusive, askAgain: true},
		{name: "could not rule", line: verdicts.Inconclusive, second: verdicts.Delivered, want: verdicts.Inconclusive},
		{name: "could not rule on one", line: verdicts.Pass, second: verdicts.Inconclusive, want: verdicts.Inconclusive},
		{name: "creep without sign-off", line: verdicts.Pass, second: verdicts.Delivered, creep: onA, want: verdicts.Inconclusive},
		{name: "approved creep", line: verdicts.Pass, second: verdicts.Delivered, creep: onA, signOff: verdicts.Approved, want: verdicts.PassWithNotes},
		{name: "rejected creep", line: verdicts.Pass, second: verdicts.Delivered, creep: onA, signOff: verdicts.Rejected, want: verdicts.Fail},
		{name: "nobody's rejected creep", line: verdicts.Pass, second: verdicts.Delivered, creep: onNobody, signOff: verdicts.Rejected, want: verdicts.Inconclusive},
		{name: "a fail over approved creep", line: verdicts.Fail, second: verdicts.Delivered, creep: onA, signOff: verdicts.Approved, want: verdicts.Fail},
	} {
		audit := sprints.Audit{Product: state.Product, Line: tc.line, Violations: tc.violations, Creep: tc.creep}
		audit.Rulings = []verdicts.Ruling{{Criterion: "A.1", Verdict: verdicts.Delivered}}
		if tc.second != "" {
			audit.Rulings = append(audit.Rulings, verdicts.Ruling{Criterion: "A.2", Verdict: tc.second})
		}
		if tc.signOff != "" {
			audit.SignOff = &sprints.SignOff{Verdict: tc.signOff}
		}
		if got, gap := audit.Judge(state.AuditScope()), audit.Gap(state.AuditScope()); got != tc.want || (gap != "") != tc.askAgain {
			t.Errorf("%s: %s with the gap %q, want %s", tc.name, got, gap, tc.want)
		}
		audit.Verdict = verdicts.PassWithNotes
		_, err := state.Apply(sprints.Event{Fact: sprints.Audited{Audit: audit}})
		if passes := tc.want == verdicts.Pass || tc.want == verdicts.PassWithNotes; passes != (err == nil) {
			t.Errorf("%s: recording it as passed gives %v", tc.name, err)
		}
	}
}

// At every moment of a journal, a driver tries to get ahead of GitHub.
func TestNothingBypassesItsPullRequest(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 40, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			switch event.Fact.(type) {
			case sprints.PullCleared:
				witnessed(t, "with one clearance left out", slices.Delete(slices.Clone(s.Events), i, i+1))
			case sprints.Closed:
				for _, tag := range []sprints.Hash{"", "another"} {
					witnessed(t, "with another tag", append(slices.Clone(s.Events[:i]), sprints.Event{Fact: sprints.Closed{Tag: tag}}))
				}
			}
		}
	})
}

func TestTagsStayOnTheirCommits(t *testing.T) {
	t.Parallel()
	movedOn := 0
	sprinttest.ForAllSprints(t, 60, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		var tags []sprints.CloseTag
		for i, event := range s.Events {
			state := s.States[i+1]
			tagged := slices.ContainsFunc(tags, func(tag sprints.CloseTag) bool { return tag.Commit == state.CloseCommit })
			if closed, closes := event.Fact.(sprints.Closed); closes && state.IsSprint() && !tagged {
				name := "scrum/sprint-1-close"
				if len(tags) > 0 {
					name += fmt.Sprintf("-%d", len(tags)+1)
				}
				tags = append(tags, sprints.CloseTag{Name: name, Object: closed.Tag, Commit: state.CloseCommit})
			}
			if !slices.Equal(state.Tags, tags) {
				t.Fatalf("after event %d the tags are %v, want %v", i, state.Tags, tags)
			}
		}
		if len(tags) > 1 {
			movedOn++
		}
	})
	if movedOn == 0 {
		t.Error("no sprint closed twice")
	}
}

// A fix has no planning, so a lane without a design would never run.
func TestFixTakesNoLaneWithoutADesign(t *testing.T) {
	t.Parallel()
	params := sprints.Params{ID: "pr-1", Purpose: sprints.ForFix, Branch: "pr-1", Base: "base"}
	state := sprinttest.Record(t, sprints.State{}, sprints.Open(params), sprints.DeliveryChosen{Delivery: sprints.Delivery{Mode: sprints.SprintPull}})
	added := sprints.StoryAdded{Spec: sprinttest.Backlog("A").Stories[0]}
	if _, err := state.Apply(sprints.Event{Fact: added}); err == nil {
		t.Error("a lane without a design was added")
	}
	added.Design = &sprints.Design{}
	if state = sprinttest.Record(t, state, added); !state.Runnable(state.Story("A")) {
		t.Error("the lane with a design cannot run")
	}
}
