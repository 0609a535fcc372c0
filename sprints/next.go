package sprints

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Task is a kind of work that a driver does.
type Task string

// The tasks of the sprint as a whole. A driver does one at a time, while no story has work.
const (
	// DoAwaitCalls waits for the calls that outlived the last driver.
	DoAwaitCalls Task = "await-calls"
	// DoMeasure measures the action's Gates, and DoCross records what [Cross] returns.
	DoMeasure Task = "measure"
	DoCross   Task = "cross"

	DoWriteBacklog Task = "write-backlog"
	DoPublishPlan  Task = "publish-plan"
	// DoStopForBudget means that only money keeps a story from starting.
	DoStopForBudget Task = "stop-for-budget"
	DoCheckBase     Task = "check-base"
	DoWriteReview   Task = "write-review"
	DoAudit         Task = "audit"
	DoWriteRetro    Task = "write-retro"
	DoSeal          Task = "seal"
	DoReviewPull    Task = "review-pull"
	DoTag           Task = "tag"
	DoClose         Task = "close"
)

// The tasks of one story, which run beside those of others.
const (
	DoDesign Task = "design"
	// DoRunLane does what [NextInLane] says, until it says nothing.
	DoRunLane Task = "run-lane"

	// DoConsult has another agent reply to the implementer's question.
	DoConsult   Task = "consult"
	DoImplement Task = "implement"
	// DoJudge takes the steps of the round's pipeline that are ready.
	DoJudge      Task = "judge"
	DoLand       Task = "land"
	DoFileReport Task = "file-report"
	DoRevert     Task = "revert"
)

// The tasks of either.
const (
	// DoRecord records the action's Fact, and DoStop its Stop.
	DoRecord Task = "record"
	DoStop   Task = "stop"
	// DoAttendPull takes the next step that a pull request needs.
	DoAttendPull Task = "attend-pull"
)

// Action is a task with its arguments.
type Action struct {
	Task Task
	// Story is empty for the sprint as a whole.
	Story backlog.StoryID

	Fact  Fact
	Stop  *Stop
	Gates []gates.Gate
}

// Target says how far a driver is to go. With the zero Target, that is as far as the sprint's trust allows.
type Target struct {
	// PlanOnly stops after planning, with the sprint prepared.
	PlanOnly bool
	// Approved are phases that the user's own command names. Each is entered
	// once with their approval, for this Reason.
	Approved []phases.Phase
	Reason   string
	// Before is a phase that the driver stops short of.
	Before phases.Phase
}

// Next returns what a driver starts now, beside the stories that it is working
// on: actions on other stories, or else one on the sprint as a whole. If nothing
// is active and it returns nothing, the sprint has ended, has come to a
// [State.Standstill] or has reached the target.
func Next(s State, target Target, active []backlog.StoryID) []Action {
	if s.Finished() {
		return nil
	}
	if work := storyWork(&s, target, active); len(work) > 0 || len(active) > 0 {
		return work
	}
	if action := sprintWork(&s, target); action.Task != "" {
		return []Action{action}
	}
	return nil
}

func storyWork(s *State, target Target, active []backlog.StoryID) []Action {
	if s.Stops.Halt() != nil || s.Stops.Of("") != nil || s.prepared {
		return nil
	}
	building := s.building() || s.Phase == "" && s.Ceremony() == InWaves
	var designs []Action
	for _, story := range s.Designable() {
		if (building || s.Phase == phases.Design) && !slices.Contains(active, story.ID) {
			designs = append(designs, designWork(story))
		}
	}
	// A changed plan is committed before any lane starts from idle.
	idle := len(active)+len(designs) == 0
	if !building || target.PlanOnly || s.NeedsBacklog() || idle && s.Ceremony() != InWaves {
		return designs
	}
	lanes := immutable.Filter(active, func(id backlog.StoryID) bool { return s.Story(id).Step() != pipeline.StepDesign })
	var work []Action
	for _, id := range s.Dispatch(lanes) {
		if !slices.Contains(active, id) {
			work = append(work, Action{Task: DoRunLane, Story: id})
		}
	}
	return append(work, designs...)
}

func designWork(story *Story) Action {
	if story.DesignReturns > maxReturns {
		detail := fmt.Sprintf("Its design was returned %d times: %s.", story.DesignReturns, story.DesignFault)
		return stopAction(Stop{Cause: CauseExhausted, Story: story.ID, Role: roles.TechLead, Detail: detail})
	}
	return Action{Task: DoDesign, Story: story.ID}
}

func stopAction(stop Stop) Action { return Action{Task: DoStop, Story: stop.Story, Stop: &stop} }

func sprintWork(s *State, target Target) Action {
	st := currentStage(s)
	switch {
	case len(s.Calls.Running) > 0:
		return Action{Task: DoAwaitCalls}
	case s.prepared, s.Standstill() != nil:
		return Action{}
	case target.PlanOnly && st.ceremony == InWaves:
		return Action{Task: DoRecord, Fact: Prepared{}}
	case s.updateAsked:
		return Action{Task: DoCheckBase}
	case atBoundary(s):
		return boundaryWork(s, target)
	case st.task == DoWriteBacklog:
		return backlogWork(s)
	default:
		return Action{Task: st.task}
	}
}

func boundaryWork(s *State, target Target) Action {
	switch crossing := boundary(s); {
	case len(crossing.measure) > 0:
		return Action{Task: DoMeasure, Gates: crossing.measure}
	case target.Before == s.NextPhase() && crossing.stop.Cause != CauseExhausted:
		return Action{}
	default:
		return Action{Task: DoCross}
	}
}

// backlogWork asks the user once the backlog has gone back to the product owner too often.
func backlogWork(s *State) Action {
	switch planning := s.Planning; {
	case planning.Returns > maxReturns:
		detail := fmt.Sprintf("The product owner's last %d backlogs could not be run:\n\n- %s", planning.Returns, strings.Join(planning.Returned.Faults, "\n- "))
		return stopAction(Stop{Cause: CauseExhausted, Role: roles.ProductOwner, Detail: detail})
	case planning.Refinements >= maxReturns:
		detail := fmt.Sprintf("The product owner has refined the backlog %d times, and the tech leads still cannot work from it.", planning.Refinements)
		for _, story := range s.Stories.Unrefined() {
			detail += fmt.Sprintf("\n\nOn %s: %s", story.ID, story.Refinement)
		}
		return stopAction(Stop{Cause: CauseClarification, Role: roles.ProductOwner, Detail: detail})
	default:
		return Action{Task: DoWriteBacklog}
	}
}

// NextInLane returns a story's next action. There is none once it has landed,
// has stopped, or has to wait for another.
func NextInLane(s State, id backlog.StoryID) (_ Action, ok bool) {
	story := s.Story(id)
	if s.Stops.Halt() != nil || !s.Runnable(story) {
		return Action{}, false
	}
	action := Action{Story: id}
	switch step := story.Step(); {
	case s.Messages.OpenQuestion(story) != nil:
		action.Task = DoConsult
	case s.Messages.Stale(story):
		action.Task = DoRecord
		action.Fact = SendBack(story, pipeline.StepSteer, "The user sent a message after the last call began. Act on it; this costs no attempt.")
	case step == pipeline.StepRework && story.Taken() && !story.UserWork.HandedIn:
		action = stopAction(backToUser(&s, story))
	case step == pipeline.StepQueued, step == pipeline.StepRework:
		action = nextRound(story, s.Config.MaxAttempts)
	case step == pipeline.StepImplement:
		action.Task = DoImplement
	case step == pipeline.StepRevert:
		action.Task = DoRevert
	case story.Judging():
		action.Task = DoJudge
	case !story.Output.IsCode():
		action.Task = DoFileReport
	case s.AwaitsPull(id):
		action.Task = DoAttendPull
	default:
		action.Task = DoLand
	}
	return action, true
}

// nextRound opens a round, unless the story is out of attempts or has stalled.
func nextRound(story *Story, maxAttempts int) Action {
	var why string
	switch {
	case story.AttemptsLeft(maxAttempts) == 0:
		why = fmt.Sprintf("It has used its %s (max_attempts).", text.Count(maxAttempts, "attempt"))
	case story.Stalled():
		why = "Its last rounds handed in the same files and failed at the same step."
	default:
		return Action{Task: DoRecord, Story: story.ID, Fact: RoundOpened{Story: story.ID}}
	}
	stop := Stop{Cause: CauseExhausted, Story: story.ID, Detail: why + " The last ended like this:\n\n" + story.Round().Rejection.Reason}
	if reopening := story.Reopening(); reopening != nil && reopening.Step == pipeline.StepAudit && !story.Dropped {
		stop.Role = roles.Auditor
	}
	return stopAction(stop)
}
