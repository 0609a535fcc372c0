package sprints

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Choice is the kind of answer that a user gives.
type Choice string

// The choices.
const (
	// Explain is text alone.
	Explain Choice = "explain"
	// Retry grants a fresh set of attempts.
	Retry Choice = "retry"
	// Accept settles an escalated panel or a high-risk design.
	Accept Choice = "accept"
	// Drop cancels a story and what depends on it.
	Drop Choice = "drop"
)

// Usage is how the choice is written after `scrum answer`.
func (c Choice) Usage() string {
	if c == Explain {
		return `"<text>"`
	}
	return "--" + string(c)
}

// Answered is the user's answer to a stop.
type Answered struct {
	// Story is empty for a sprint-wide question.
	Story  backlog.StoryID `json:"story,omitempty"`
	Choice Choice          `json:"choice"`
	Text   string          `json:"text,omitempty"`
	// Intent and Key are set where the answer was sent as a reply.
	Intent messages.Intent `json:"intent,omitempty"`
	Key    string          `json:"key,omitempty"`
	// Work is the user's commit, from which the implementer goes on with a story that they give back.
	Work Hash `json:"work,omitempty"`
}

// Decision is an answer, with the stop that it answered, if there was one.
type Decision struct {
	Answered
	Stop Stop
	Time time.Time
}

// ChosenMessage returns the commit message that the user gave in place of a refused one, or "".
func ChosenMessage(s State, subject string) string {
	for _, decision := range slices.Backward(s.Decisions) {
		if decision.Stop.Cause == CauseHookRefused && decision.Stop.Subject == subject && decision.Choice == Explain {
			return decision.Text
		}
	}
	return ""
}

// Addressee returns the story that an answer is for when it names none: the only
// one that waits, or "" for the sprint as a whole.
func Addressee(s State) (backlog.StoryID, error) {
	questions := s.Questions()
	switch {
	case len(questions) == 0:
		return "", Refuse("nothing in %s waits for an answer: see `scrum status`", s.ID)
	case s.Stops.Of("") != nil:
		return "", nil
	case len(questions) == 1:
		return questions[0].Story, nil
	}
	ids := immutable.Map(questions, func(question Stop) backlog.StoryID { return question.Story })
	return "", Refuse("%s all wait for an answer: choose one with --story", text.List(ids))
}

// AnswerFacts returns the facts that an answer comes to: itself, and for a failed
// gate the work that is to fix it.
func AnswerFacts(s State, answer Answered) ([]Fact, error) {
	if story := s.Story(answer.Story); story != nil && answer.Choice == Drop && !story.Dropped {
		return []Fact{answer}, requireRevertible(story)
	}
	if stop := s.Stops.Of(""); answer.Story != "" || answer.Choice != Retry || stop == nil || stop.Cause != CauseGate {
		return []Fact{answer}, nil
	}
	failed := slices.DeleteFunc(failing(ExitReadings(s, s.NextPhase())), func(r gates.Reading) bool {
		gate, _ := s.Gates().Named(r.Gate)
		return gate.Free() && gate.ID != gates.Critical
	})
	switch {
	case len(failed) == 0:
		return nil, Refuse("no work can fix that gate: change its threshold in %s, and run `scrum resume --reload-config`", config.Path)
	case s.Phase.After(phases.Design):
		return []Fact{answer, fixLane(&s, "GATE", failed)}, nil
	default:
		return []Fact{answer, PlanReturned{Findings: describeReadings(failed)}}, nil
	}
}

// requireRevertible refuses to drop a story whose only work on the branch is a merge.
func requireRevertible(story *Story) error {
	if len(story.Landings()) > 0 && len(story.Revertible()) == 0 {
		return Refuse("%s has merged others' commits, and reverting that would delete their work: `scrum lane resolve %[1]s --to completed` keeps the merge as it is", story.ID)
	}
	return nil
}

func (f Answered) validate(s *State) error {
	if f.Story == "" {
		return f.fits(s.Stops.Of(""), string(s.ID))
	}
	switch story := s.Story(f.Story); {
	case story == nil:
		return s.noStory(f.Story)
	case f.Choice != Drop:
		return f.fits(s.Stops.Of(story.ID), string(f.Story))
	case story.Dropped && s.Stops.Of(story.ID) != nil:
		return nil
	case s.sealed && !s.AwaitsPull(""):
		return Refuse("%s has its close commit, and no story can be dropped now", s.ID)
	case story.Dropped:
		return Refuse("%s is dropped already", story.ID)
	default:
		return nil
	}
}

// fits refuses an answer that does not resolve the stop.
func (f Answered) fits(stop *Stop, who string) error {
	if stop == nil {
		return Refuse("%s does not wait for an answer: see `scrum status`", who)
	}
	if f.Choice == Explain && strings.TrimSpace(f.Text) == "" || !slices.Contains(stop.Choices(), f.Choice) {
		ways := immutable.Map(stop.Choices(), Choice.Usage)
		return Refuse("%s stopped with %s, which that answer cannot lift: answer with %s", who, stop.Cause, strings.Join(ways, " or "))
	}
	return nil
}

func (f Answered) apply(s *State, at time.Time) error {
	if f.Story != "" && s.Story(f.Story) == nil {
		return s.noStory(f.Story)
	}
	question := *cmp.Or(s.Stops.question(f.Story), &activeStop{})
	s.Version++
	s.Decisions = immutable.Append(s.Decisions, Decision{f, question.Stop, at})
	replyAsUser(s, f, question.message, at)
	s.Stops.unblock(f.Story)
	if f.Story == "" {
		resetSprintCounts(s, question.Stop)
		return nil
	}

	story, _ := s.edit(f.Story)
	switch {
	case f.Choice == Drop && story.Dropped:
		// Its removal is what stopped, and dropping it again can only mean to go on with that.
		story.attemptsFrom = len(story.Rounds)
	case f.Choice == Drop:
		s.drop(story)
	case f.Choice == Accept && question.Cause == CauseEscalated:
		story.last().Accepted = true
	case f.Choice == Retry:
		if question.Cause == CauseTakenOver {
			story.UserWork = UserWork{Commit: cmp.Or(f.Work, story.UserWork.Commit)}
		}
		retry(s, story, question.Stop)
	}
	return nil
}

// resetSprintCounts resets the counts whose limits lead to a question for the whole sprint.
func resetSprintCounts(s *State, stop Stop) {
	if stop.AtGate() && stop.Cause == CauseExhausted {
		s.iterationsFrom = s.Stories.Iterations()
	}
	s.Planning.Returns, s.Planning.Refinements, s.reentries = 0, 0, 0
	s.Pulls.resetRounds("")
}

func retry(s *State, story *Story, stop Stop) {
	story.attemptsFrom = len(story.Rounds)
	story.DesignReturns = 0
	s.Pulls.resetRounds(story.ID)
	if stop.Role == roles.Triager {
		s.Pulls.resetRounds("")
	}
	switch stop.Cause {
	case CauseHighRisk:
		story.Design = nil
		s.revisePlan()
	case CauseEscalated:
		story.last().Rejection = &pipeline.Rejection{Step: pipeline.StepPanel, Reason: story.Round().Objections()}
	}
}

// drop cancels the story and all that depend on it. Those that have landed
// stay unfinished until they are reverted.
func (s *State) drop(story *Story) {
	cancel(s, story)
	s.reopen()
	s.Stops.unblock("")
	s.Planning.Revision++
}

func cancel(s *State, story *Story) {
	story.Dropped = true
	story.Refinement, story.Incoming = "", ""
	story.UserWork = UserWork{}
	story.attemptsFrom = len(story.Rounds)
	s.Stops.unblock(story.ID)
	s.Calls.ClearStory(story.ID)
	cancelDependents(s, story.ID)
}

func cancelDependents(s *State, of backlog.StoryID) {
	for _, id := range s.Stories.dependents(of) {
		if !s.Story(id).Dropped {
			dependent, _ := s.edit(id)
			cancel(s, dependent)
		}
	}
}
