package sprints

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// UserWork is the user's part in a story that they took over. It is zero for any other.
type UserWork struct {
	// Branch is the user's branch for the story, until they give the story back to its implementer.
	Branch string
	// Commit is the user's work, from which the next round starts.
	Commit Hash
	// HandedIn means that Commit is that round's claim, so no implementer is called.
	HandedIn bool
	// Report is what the user says of the commit that they handed in.
	Report string
}

// Taken reports whether the user stands in for the story's implementer.
func (s *Story) Taken() bool { return s.UserWork.Branch != "" }

// StoryTaken ends the work on a story, and has it wait for the user's own.
type StoryTaken struct {
	Story  backlog.StoryID `json:"story"`
	Branch string          `json:"branch"`
	Reason string          `json:"reason,omitempty"`
}

func (f StoryTaken) validate(s *State) error {
	story, err := requireOpenLane(s, f.Story)
	switch {
	case err != nil:
		return err
	case !story.Output.IsCode():
		return Refuse("%s is a %s lane, and has no code to take over: `scrum lane resolve` ends it by your decision", story.ID, story.Output)
	case f.Branch == "" || f.Branch == s.Branch:
		return Refuse("the work on %s needs a branch other than the sprint's: name one with --branch", story.ID)
	}
	return requireChangeable(s)
}

func (f StoryTaken) apply(s *State, at time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	endRound(s, story, "The user took the story over. This costs no attempt.")
	story.UserWork.Branch = f.Branch
	story.UserWork.HandedIn = false
	reason := cmp.Or(f.Reason, "To work on it by hand.")
	s.change(Change{Kind: ChangeTookOver, Story: story.ID, What: "on the branch " + f.Branch, Reason: reason, Time: at})
	stop := Stop{Cause: CauseTakenOver, Story: story.ID, Detail: fmt.Sprintf("You took it over, on the branch %s.", f.Branch)}
	return Blocked{Stop: stop}.apply(s, at)
}

// StoryHandedIn makes the user's commit the claim of the story's next round.
type StoryHandedIn struct {
	Story  backlog.StoryID `json:"story"`
	Commit Hash            `json:"commit"`
	// Report stands in for the implementer's.
	Report string `json:"report,omitempty"`
}

func (f StoryHandedIn) validate(s *State) error {
	story, err := requireOpenLane(s, f.Story)
	switch {
	case err != nil:
		return err
	case !story.Taken():
		return Refuse("%s is not taken over: run `scrum lane take %[1]s` first", story.ID)
	case f.Commit == "":
		return Refuse("the hand-in of %s names no commit", story.ID)
	}
	return requireChangeable(s)
}

func (f StoryHandedIn) apply(s *State, at time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	endRound(s, story, "The user handed in another commit.")
	story.UserWork = UserWork{Branch: story.UserWork.Branch, Commit: f.Commit, HandedIn: true, Report: f.Report}
	story.attemptsFrom = len(story.Rounds)
	s.Pulls.resetRounds(story.ID)
	s.Stops.unblock(story.ID)
	s.change(Change{Kind: ChangeHandedIn, Story: story.ID, What: "at " + f.Commit.Short(), Reason: "The user's own work, in place of the implementer's.", Time: at})
	return nil
}

// endRound ends the story's assignment, and a round that is under way at no cost in attempts.
func endRound(s *State, story *Story, why string) {
	if story.inProgress() && story.Round().Rejection == nil {
		story.last().Rejection = &pipeline.Rejection{Step: pipeline.StepSteer, Reason: why}
	}
	reassign(s, story)
}

// startFromUserWork has a new round start from the user's commit, if they gave one.
func (s *Story) startFromUserWork(round *Round) {
	given := s.UserWork
	if given.Commit == "" {
		return
	}
	round.Head = given.Commit
	round.Draft = ""
	round.ByUser = given.HandedIn
	round.UserReport = given.Report
	s.UserWork = UserWork{Branch: given.Branch}
}

// backToUser is the stop of a story that the user handed in, and that has gone back.
func backToUser(s *State, story *Story) Stop {
	detail := fmt.Sprintf("It is yours, on the branch %s.", story.UserWork.Branch)
	round := story.Round()
	if round.Landing != "" {
		detail += fmt.Sprintf(" What you handed in has landed, so start with `git merge %s`.", s.Branch)
	}
	if round.Rejection != nil {
		detail = fmt.Sprintf("It came back at the step %s. %s\n\n%s", round.Rejection.Step, detail, round.Rejection.Account())
	}
	return Stop{Cause: CauseTakenOver, Story: story.ID, Detail: detail}
}

// GivesBack reports whether an answer returns a story from the user to its implementer.
func GivesBack(s State, answer Answered) bool {
	stop := s.Stops.Of(answer.Story)
	return answer.Choice == Retry && stop != nil && stop.Cause == CauseTakenOver
}

// Ending reports whether a call that the user has withdrawn from the story has yet to be recorded.
func Ending(s State, story backlog.StoryID) bool {
	return slices.ContainsFunc(s.Calls.Running, func(call calls.Call) bool { return call.Story == story && !s.Wanted(call.Start) })
}

// LastConversation returns the latest call of a story's implementer that left a conversation.
func LastConversation(s State, story backlog.StoryID) (last calls.Call, found bool) {
	var start calls.Start
	for _, event := range s.Events() {
		switch f := event.Fact.(type) {
		case CallStarted:
			if f.Assignee == (calls.Assignee{Role: roles.Implementer, Story: story}) {
				start = calls.Start(f)
			}
		case CallFinished:
			if f.ID == start.ID && f.Result.Conversation != "" {
				last, found = calls.Call{Start: start, Result: f.Result}, true
			}
		}
	}
	return last, found
}
