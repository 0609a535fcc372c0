package sprints

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// RoundOpened starts a story's next pass through its lane. It carries on from
// the last round's work, or from the sprint tip if that work has landed.
type RoundOpened struct {
	Story backlog.StoryID `json:"story"`
}

func (f RoundOpened) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepQueued, pipeline.StepRework, pipeline.StepRevert)
	if err != nil {
		return err
	}
	if s.NeedsBacklog() {
		return refuse("the backlog of %s is with its product owner", s.ID)
	}
	if err := s.requirePhase("an implementer's work", phases.Do, phases.Iterate); err != nil {
		return err
	}
	if awaited := s.Awaited(story); len(awaited) > 0 && story.Step() != pipeline.StepRework {
		return refuse("%s waits for %s", story.ID, awaited[0])
	}
	if story.AttemptsLeft(s.Config.MaxAttempts) == 0 {
		return refuse("%s has used its %d attempts", story.ID, s.Config.MaxAttempts)
	}
	next := Round{Head: s.Tip, Removal: story.Dropped, Incoming: story.Incoming, Output: story.Output}
	if last := story.Round(); story.Step() == pipeline.StepRework && !last.finished() && story.Output.IsCode() {
		next.Head, next.Draft = last.Head, last.Draft
	} else if carried := story.Inherited; carried.Head != "" && !story.Released() && story.Output.IsCode() {
		next.Head, next.Draft = carried.Head, carried.Draft
	}
	story.Rounds = append(story.Rounds, next)
	s.settleStory(story.ID)
	return nil
}

// Claimed fixes the commit that the rest of the round judges.
type Claimed struct {
	Story backlog.StoryID `json:"story"`
	Claim pipeline.Claim  `json:"claim"`
}

func (f Claimed) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepImplement)
	if err != nil {
		return err
	}
	if f.Claim.Commit == "" {
		return refuse("the claim on %s names no commit", story.ID)
	}
	if question := s.OpenQuestion(story); question != nil {
		return refuse("%s waits for a reply to message %d", story.ID, question.ID)
	}
	story.last().Claim, story.last().Head = &f.Claim, f.Claim.Commit
	s.settle(calls.Assignee{roles.Implementer, f.Story})
	return nil
}

// ChecksPassed credits a round with the passing run on its product tree.
type ChecksPassed struct {
	Story backlog.StoryID `json:"story"`
}

func (f ChecksPassed) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepCheck)
	if err != nil {
		return err
	}
	claim := story.Round().Claim
	results, green := s.Green(claim.Product)
	if !green || claim.Verdict != verdicts.Done {
		return refuse("%s has not passed the checks as a finished story", claim.Commit.Short())
	}
	story.last().Checks = results
	return nil
}

// ChangesDeclared adds what a tech lead granted to the story's design.
type ChangesDeclared struct {
	Story       backlog.StoryID      `json:"story"`
	Declaration pipeline.Declaration `json:"declaration"`
}

func (f ChangesDeclared) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepProve)
	if err != nil {
		return err
	}
	design := *story.Design
	design.Changes = immutable.Append(design.Changes, f.Declaration.Granted...)
	story.Design, story.last().Declaration = &design, &f.Declaration
	s.settle(calls.Assignee{roles.TechLead, f.Story})
	return nil
}

// Proved holds the result of the guards and the fail-first run.
type Proved struct {
	Story backlog.StoryID `json:"story"`
	Proof pipeline.Proof  `json:"proof"`
}

func (f Proved) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepProve)
	if err != nil {
		return err
	}
	if story.Round().Proof != nil {
		return refuse("this round of %s has its proof", story.ID)
	}
	story.last().Proof = &f.Proof
	return nil
}

// Probed holds the result of the mutation probe, which is evidence and no gate.
type Probed struct {
	Story backlog.StoryID `json:"story"`
	Probe pipeline.Probe  `json:"probe"`
}

func (f Probed) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepVerify)
	if err != nil {
		return err
	}
	story.last().Probe = &f.Probe
	return nil
}

// Reviewed is a verifier's, a critic's or a panel member's judgement.
type Reviewed struct {
	Story  backlog.StoryID `json:"story"`
	Review pipeline.Review `json:"review"`
}

func (f Reviewed) apply(s *State, _ time.Time) error {
	role := f.Review.Role
	step, reviews := map[roles.Role]pipeline.Step{roles.Verifier: pipeline.StepVerify, roles.Critic: pipeline.StepCritique}[role]
	if role.OnPanel() {
		step, reviews = pipeline.StepPanel, true
	}
	if !reviews {
		return refuse("%s is not a reviewer", role)
	}
	if confidence := f.Review.Confidence; !confidence.Valid() {
		return refuse("the confidence %s is not between 0 and 1", confidence)
	}
	if f.Review.By != "" {
		return refuse("the %s casts its votes all at once", f.Review.By)
	}
	story, err := s.edit(f.Story, step)
	if err != nil {
		return err
	}
	if story.Round().Review(role) != nil {
		return refuse("the %s has judged this round of %s", role, story.ID)
	}
	story.last().Reviews = immutable.Append(story.Round().Reviews, f.Review)
	s.settle(calls.Assignee{role, f.Story})
	return nil
}

// PanelRuled is the count of the five votes. A panel that could not rule votes again.
type PanelRuled struct {
	Story backlog.StoryID `json:"story"`
	Tally pipeline.Tally  `json:"tally"`
}

func (f PanelRuled) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, pipeline.StepPanel)
	if err != nil {
		return err
	}
	round := story.last()
	if len(round.Votes()) < len(roles.Panel()) || f.Tally != pipeline.Count(round.Votes()) {
		return refuse("that is not the count of the five votes on %s", story.ID)
	}
	if f.Tally.Verdict == verdicts.Inconclusive {
		round.Reviews = slices.DeleteFunc(slices.Clone(round.Reviews), func(r pipeline.Review) bool { return r.Role.OnPanel() })
		round.LeanReport = ""
		return nil
	}
	round.Panel = &f.Tally
	return nil
}

// SentBack ends a round in failure. Only an audit and a pull request send
// back a story that has landed, and the latter grants a fresh set of attempts.
type SentBack struct {
	Story backlog.StoryID `json:"story"`
	pipeline.Rejection
	// Incoming is a commit that the story has to merge.
	Incoming Hash `json:"incoming,omitempty"`
}

func (f SentBack) apply(s *State, _ time.Time) error {
	steps := []pipeline.Step{pipeline.StepImplement, pipeline.StepCheck, pipeline.StepProve, pipeline.StepVerify, pipeline.StepCritique, pipeline.StepPanel, pipeline.StepLand}
	if f.Step == pipeline.StepAudit {
		steps = []pipeline.Step{pipeline.StepLanded}
	} else if f.Step == pipeline.StepPull && s.Delivery.On() {
		steps = []pipeline.Step{pipeline.StepCheck, pipeline.StepLand, pipeline.StepLanded}
	}
	story, err := s.edit(f.Story, steps...)
	if err != nil {
		return err
	}
	story.last().Setback = &f.Rejection
	if f.Step == pipeline.StepPull {
		story.forgiven, story.Incoming = len(story.Rounds), cmp.Or(f.Incoming, story.Incoming)
	}
	s.settleStory(story.ID)
	s.reopen()
	return nil
}
