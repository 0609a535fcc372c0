package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Story is a backlog item and all that has happened to it.
type Story struct {
	backlog.Spec
	// MendsBase marks the story that has to turn a red base green.
	MendsBase bool
	// Iteration marks a lane that was opened to raise the match.
	Iteration bool
	// Inherited is what a fork's story brought along.
	Inherited StoryInherited

	Design *Design
	// DesignFault is why its last design was returned, and DesignReturns how often that happened.
	DesignFault   string
	DesignReturns int
	// Refinement is what its tech lead asks of the product owner.
	Refinement string

	// Incoming is a commit from outside the sprint that its next landing has to bring.
	Incoming Hash

	// Assignment rises whenever the user takes the story from whoever has it.
	Assignment int

	Rounds  []Round
	Dropped bool
	Spend   calls.Spend

	// forgiven is how many rounds came before the present set of attempts.
	forgiven int
}

// Step returns what has to happen to the story next.
func (s *Story) Step() pipeline.Step {
	switch {
	case s.Dropped && (len(s.Landings()) == 0 || s.last().Removal && s.last().Landing != ""):
		return pipeline.StepCancelled
	case s.Dropped && !s.last().Removal:
		return pipeline.StepRevert
	case s.Design == nil:
		return pipeline.StepDesign
	case !s.Released():
		return pipeline.StepQueued
	default:
		return s.last().step()
	}
}

// Judging reports whether the story has handed in a commit that is yet to pass its pipeline.
func (s *Story) Judging() bool { return s.Released() && s.last().Pipeline.Has(s.Step()) }

// Unfinished reports whether the sprint still waits for the story.
func (s *Story) Unfinished() bool {
	step := s.Step()
	return step != pipeline.StepLanded && step != pipeline.StepCancelled
}

// Round returns the story's latest round, or the zero Round.
func (s *Story) Round() Round {
	if len(s.Rounds) == 0 {
		return Round{}
	}
	return *s.last()
}

func (s *Story) last() *Round {
	return &s.Rounds[len(s.Rounds)-1]
}

// Earlier lists the rounds before the latest.
func (s *Story) Earlier() []Round {
	return s.Rounds[:max(len(s.Rounds)-1, 0)]
}

// Landings lists the rounds in which the story's work landed, oldest first.
func (s *Story) Landings() []Round {
	var landed []Round
	for _, round := range s.Rounds {
		if round.Landing != "" && !round.Removal {
			landed = append(landed, round)
		}
	}
	return landed
}

// Reopening returns why the story went back after it was last completed, or nil.
func (s *Story) Reopening() *pipeline.Rejection {
	for _, round := range slices.Backward(s.Rounds) {
		if round.Finished() && !round.Removal {
			return round.Setback
		}
	}
	return nil
}

// Attempts counts the rounds in which an implementer had its turn. A call that
// was cut short is no turn.
func (s *Story) Attempts() int {
	return attemptsIn(s.Rounds)
}

func attemptsIn(rounds []Round) int {
	n := 0
	for _, round := range rounds {
		if round.Counts() {
			n++
		}
	}
	return n
}

// AttemptsLeft is how many more rounds the story may start without the user.
func (s *Story) AttemptsLeft(limit int) int {
	return max(limit-attemptsIn(s.Rounds[s.forgiven:]), 0)
}

// stallRounds is three, so that an implementer who disputes a finding in the
// second round hears that the dispute failed before it is stopped.
const stallRounds = 3

// Stalled reports whether the last rounds all failed at one step with one tree.
func (s *Story) Stalled() bool {
	recent := s.Rounds[s.forgiven:]
	if len(recent) < stallRounds || s.Round().Setback == nil {
		return false
	}
	last := s.Round()
	return !slices.ContainsFunc(recent[len(recent)-stallRounds:], func(r Round) bool {
		return r.Setback == nil || r.Setback.Step != last.Setback.Step || r.Claim == nil || last.Claim == nil || r.Claim.Product != last.Claim.Product
	})
}

// Dependencies are those of the backlog and those that the design added.
func (s *Story) Dependencies() []backlog.StoryID {
	all := slices.Clone(s.DependsOn)
	if s.Design != nil {
		for _, id := range s.Design.DependsOn {
			if !slices.Contains(all, id) {
				all = append(all, id)
			}
		}
	}
	return all
}

// Released reports whether the story's lane has started, and has not been recalled.
func (s *Story) Released() bool { return len(s.Rounds) > 0 && !s.last().Recalled }

// Work is the commit that holds all of the story's unlanded work, or "".
func (s *Story) Work() Hash {
	round := s.Round()
	switch {
	case round.Finished() || !s.Output.IsCode():
		return ""
	case round.Draft != "":
		return round.Draft
	case round.Attempted || round.CutOff || len(s.Rounds) > 1:
		return round.Head
	default:
		return ""
	}
}
