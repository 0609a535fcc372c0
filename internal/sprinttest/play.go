// Package sprinttest plays random sprints against the rules, for tests. It asks
// sprints.Next what to do, as the driver does, with random results for the agents, git,
// GitHub and the user.
package sprinttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Spending says how much the calls of a sprint may cost.
type Spending int

// The kinds of spending.
const (
	// Unbounded calls cost anything, and some have no price.
	Unbounded Spending = iota
	// WithinReservation calls cost no more than their role's usual figure.
	WithinReservation
	// WithinLimit calls are those of a CLI that stops at the limit which it is given.
	WithinLimit
)

// maxEvents is many times what a sprint needs that makes any progress.
const maxEvents = 20_000

type player struct {
	*rand.Rand
	spending Spending
	// trouble scales the chance of everything that can go wrong.
	trouble float64

	state  sprints.State
	events []sprints.Event
	err    error

	hashes int
	limits map[calls.ID]float64
	target sprints.Target
	// active are the actions that have a worker.
	active []sprints.Action
}

// Play returns the journal of a sprint, or of a pull request's fix, that ends
// closed or aborted. The same arguments give the same journal. An error means
// that the rules refused the driver or left it stuck, and the journal
// then goes up to that point.
func Play(seed uint64, spending Spending) ([]sprints.Event, error) {
	p := &player{Rand: rand.New(rand.NewPCG(seed, uint64(spending))), spending: spending, limits: map[calls.ID]float64{}}
	p.trouble = oneOf(p, 0, 0.5, 1, 1, 1.5)
	p.begin()
	for p.err == nil && (!p.state.Finished() || p.offerAgain() || p.reopen()) {
		before := len(p.events)
		p.disturb()
		if len(p.events) == before {
			p.advance()
		}
		switch {
		case len(p.events) == before:
			p.fail("nothing can happen in %s, and no stop says why", p.state.Ceremony())
		case len(p.events) > maxEvents:
			p.fail("the sprint does not end")
		}
	}
	return p.events, p.err
}

func (p *player) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("after %d events: %w", len(p.events), fmt.Errorf(format, args...))
	}
}

func (p *player) record(facts ...sprints.Fact) {
	for _, fact := range facts {
		event := sprints.Event{Time: p.now(), Actor: sprints.Program, Fact: fact}
		next, err := p.state.Apply(event)
		if err != nil {
			p.fail("the rules refused %s: %w", event.Type(), err)
			return
		}
		p.state = next
		p.events = append(p.events, event)
	}
}

func (p *player) now() time.Time {
	return time.Date(2030, time.January, 1, 0, 0, len(p.events), 0, time.UTC)
}

// hash returns an id that the sprint has not seen.
func (p *player) hash() sprints.Hash {
	p.hashes++
	return sprints.Hash(fmt.Sprintf("%08x%032d", p.hashes, 0))
}

func (p *player) chance(probability float64) bool { return p.Float64() < probability }

func (p *player) unlucky(probability float64) bool { return p.chance(probability * p.trouble) }

func oneOf[T any](p *player, choices ...T) T { return choices[p.IntN(len(choices))] }

// prose stands for whatever an agent or a user writes: it has fences, a table's
// bar and the closing line that passes for the role.
func prose(signature string, verdict verdicts.Verdict) string {
	return fmt.Sprintf("Fine | 良い\n```sh\nmake test\n```\n\nRESULT_%s=%s confidence=0.9", signature, verdict)
}

// advance lets one thing happen, of all that could: a step of an action that
// sprints.Next gives, the end of a call, or the user's answer to a stop.
func (p *player) advance() {
	before := len(p.events)
	if p.retire() {
		return
	}
	p.active = slices.DeleteFunc(p.active, p.done)
	stories := immutable.Map(p.active, func(action sprints.Action) backlog.StoryID { return action.Story })
	p.active = append(p.active, sprints.Next(p.state, p.target, stories)...)

	running := p.state.Calls.Running
	for _, i := range p.Perm(len(p.active)) {
		if len(p.events) == before && (len(running) == 0 || p.chance(0.7)) && p.free(p.active[i]) {
			p.perform(p.active[i])
		}
	}
	switch stop := p.state.Standstill(); {
	case len(p.events) > before:
	case len(running) > 0:
		p.finishCall(oneOf(p, running...), p.outcome())
	case len(p.active) == 0 && stop != nil:
		p.lift(*stop)
	case len(p.active) == 0:
		// The target is reached.
		p.resume()
	}
}

// done reports whether an action has no worker any more. Next gives one again that has work left.
func (p *player) done(action sprints.Action) bool {
	if action.Story == "" {
		return true
	}
	if p.calling(action.Story) {
		return false
	}
	if action.Task != sprints.DoRunLane {
		return true
	}
	_, more := sprints.NextInLane(p.state, action.Story)
	return !more
}

// free reports whether an action can take a step. One whose story has a call running can only start more reviewers.
func (p *player) free(action sprints.Action) bool {
	if action.Story == "" || !p.calling(action.Story) {
		return true
	}
	if action.Task != sprints.DoRunLane {
		return false
	}
	next, _ := sprints.NextInLane(p.state, action.Story)
	return next.Task == sprints.DoJudge
}

// perform takes one step of an action, with random results from agents, git and GitHub.
func (p *player) perform(action sprints.Action) {
	state := p.state
	switch story := state.Story(action.Story); action.Task {
	case sprints.DoAwaitCalls:
	case sprints.DoRecord:
		p.record(action.Fact)
	case sprints.DoStop:
		p.stop(*action.Stop)
	case sprints.DoMeasure:
		p.measure(action.Gates)
	case sprints.DoCross:
		facts, left, err := sprints.Cross(state, p.target)
		p.target = left
		p.decided(facts, err)
	case sprints.DoWriteBacklog:
		p.askOwner()
	case sprints.DoDesign:
		p.design(story)
	case sprints.DoPublishPlan:
		p.publish(sprints.Planned{})
	case sprints.DoRunLane:
		next, _ := sprints.NextInLane(state, story.ID)
		p.perform(next)
	case sprints.DoConsult:
		p.consult(story)
	case sprints.DoImplement:
		p.implement(story)
	case sprints.DoJudge:
		p.judge(story)
	case sprints.DoLand:
		p.land(story)
	case sprints.DoFileReport:
		p.publish(sprints.ReportFiled{Story: story.ID})
	case sprints.DoRevert:
		p.revert(story)
	case sprints.DoStopForBudget:
		p.stopForBudget()
	case sprints.DoCheckBase:
		p.checkBase()
	case sprints.DoWriteReview:
		p.publish(sprints.ConcludeReview(state))
	case sprints.DoAudit:
		p.audit()
	case sprints.DoWriteRetro:
		p.retro()
	case sprints.DoSeal:
		p.seal()
	case sprints.DoAttendPull:
		p.attend(action.Story)
	case sprints.DoTag:
		p.record(sprints.Closed{Tag: p.hash()})
	case sprints.DoClose:
		p.record(sprints.Closed{Tag: state.Tag().Object})
	default:
		p.fail("unknown task %q", action.Task)
	}
}

func (p *player) stopForBudget() {
	if !slices.ContainsFunc(p.state.Stories, p.state.Runnable) {
		p.fail("the budget is blamed, and no story could run")
	}
	p.halt(sprints.CauseBudget, estimate.Shortfall(p.state, roles.Implementer))
}

func (p *player) retro() {
	if p.unlucky(0.1) {
		p.publish(sprints.RetroWritten{Gap: "The retro failed 3 times in a row."})
	} else if p.ask(roles.RetroWriter, "") {
		p.publish(sprints.RetroWritten{Report: "It went well.", Lessons: lessons.Learned(p.state.ID.Label(), []string{"implementer: Test first."})})
	}
}

// decided records what a function of the rules has decided.
func (p *player) decided(facts []sprints.Fact, err error) {
	if err != nil {
		p.fail("the rules refused the driver: %w", err)
	}
	p.record(facts...)
}

func (p *player) publish(facts ...sprints.Fact) {
	p.record(sprints.Recorded{Commit: p.hash()})
	p.record(facts...)
}

func (p *player) seal() {
	if p.unlucky(0.5) {
		p.record(sprints.Documented{From: p.state.Tip, Commit: p.hash()}, sprints.Sealed{})
	} else {
		p.record(sprints.Sealed{Commit: p.hash()})
	}
}

func (p *player) stop(stop sprints.Stop) { p.record(sprints.StopFacts(p.state, stop)...) }

func (p *player) halt(cause sprints.Cause, detail string) {
	p.stop(sprints.Stop{Cause: cause, Detail: detail})
}

func (p *player) block(cause sprints.Cause, role roles.Role, story backlog.StoryID) {
	p.stop(sprints.Stop{Cause: cause, Role: role, Story: story, Detail: "Which way?"})
}
