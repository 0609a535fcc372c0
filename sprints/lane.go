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

func (f RoundOpened) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepQueued, pipeline.StepRework, pipeline.StepRevert)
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
	return nil
}

func (f RoundOpened) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	next := Round{Head: s.Tip, Removal: story.Dropped, Incoming: story.Incoming, Output: story.Output}
	if last := story.Round(); story.Step() == pipeline.StepRework && !last.Finished() && story.Output.IsCode() {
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

func (f Claimed) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepImplement)
	if err != nil {
		return err
	}
	if f.Claim.Commit == "" {
		return refuse("the claim on %s names no commit", story.ID)
	}
	if question := s.OpenQuestion(story); question != nil {
		return refuse("%s waits for a reply to message %d", story.ID, question.ID)
	}
	return nil
}

func (f Claimed) apply(s *State, _ time.Time) error {
	_, round, err := s.editRound(f.Story)
	if err != nil {
		return err
	}
	round.Claim, round.Head = &f.Claim, f.Claim.Commit
	s.settle(calls.Assignee{roles.Implementer, f.Story})
	return nil
}

// ChecksPassed credits a round with the passing run on its product tree.
type ChecksPassed struct {
	Story backlog.StoryID `json:"story"`
}

func (f ChecksPassed) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepCheck)
	if err != nil {
		return err
	}
	claim := story.Round().Claim
	if _, green := s.Green(claim.Product); !green || claim.Verdict != verdicts.Done {
		return refuse("%s has not passed the checks as a finished story", claim.Commit.Short())
	}
	return nil
}

func (f ChecksPassed) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	round.Checks, _ = s.Green(round.Claim.Product)
	return nil
}

// ChangesDeclared adds what a tech lead granted to the story's design.
type ChangesDeclared struct {
	Story       backlog.StoryID      `json:"story"`
	Declaration pipeline.Declaration `json:"declaration"`
}

func (f ChangesDeclared) validate(s *State) error {
	_, err := requireStep(s, f.Story, pipeline.StepProve)
	return err
}

func (f ChangesDeclared) apply(s *State, _ time.Time) error {
	story, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	design := *cmp.Or(story.Design, &Design{})
	design.Changes = immutable.Append(design.Changes, f.Declaration.Granted...)
	story.Design, round.Declaration = &design, &f.Declaration
	s.settle(calls.Assignee{roles.TechLead, f.Story})
	return nil
}

// Proved holds the result of the guards and the fail-first run.
type Proved struct {
	Story backlog.StoryID `json:"story"`
	Proof pipeline.Proof  `json:"proof"`
}

func (f Proved) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepProve)
	if err != nil {
		return err
	}
	if story.Round().Proof != nil {
		return refuse("this round of %s has its proof", story.ID)
	}
	return nil
}

func (f Proved) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	round.Proof = &f.Proof
	return nil
}

// Probed holds the result of the mutation probe, which is evidence and no gate.
type Probed struct {
	Story backlog.StoryID `json:"story"`
	Probe pipeline.Probe  `json:"probe"`
}

func (f Probed) validate(s *State) error {
	_, err := requireStep(s, f.Story, pipeline.StepVerify)
	return err
}

func (f Probed) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	round.Probe = &f.Probe
	return nil
}

// Reviewed is a verifier's, a critic's or a panel member's judgement.
type Reviewed struct {
	Story  backlog.StoryID `json:"story"`
	Review pipeline.Review `json:"review"`
}

func (f Reviewed) validate(s *State) error {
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
	story, err := requireStep(s, f.Story, step)
	if err != nil {
		return err
	}
	if story.Round().Review(role) != nil {
		return refuse("the %s has judged this round of %s", role, story.ID)
	}
	return nil
}

func (f Reviewed) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	round.Reviews = immutable.Append(round.Reviews, f.Review)
	s.settle(calls.Assignee{Role: f.Review.Role, Story: f.Story})
	return nil
}

// PanelRuled is the count of the five votes. A panel that could not rule votes again.
type PanelRuled struct {
	Story backlog.StoryID `json:"story"`
	Tally pipeline.Tally  `json:"tally"`
}

func (f PanelRuled) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepPanel)
	if err != nil {
		return err
	}
	round := story.Round()
	if len(round.Votes()) < len(roles.Panel()) || f.Tally != pipeline.Count(round.Votes()) {
		return refuse("that is not the count of the five votes on %s", story.ID)
	}
	return nil
}

func (f PanelRuled) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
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

func (f SentBack) validate(s *State) error {
	steps := []pipeline.Step{pipeline.StepImplement, pipeline.StepCheck, pipeline.StepProve, pipeline.StepVerify, pipeline.StepCritique, pipeline.StepPanel, pipeline.StepLand}
	if f.Step == pipeline.StepAudit {
		steps = []pipeline.Step{pipeline.StepLanded}
	} else if f.Step == pipeline.StepPull && s.Delivery.On() {
		steps = []pipeline.Step{pipeline.StepCheck, pipeline.StepLand, pipeline.StepLanded}
	}
	_, err := requireStep(s, f.Story, steps...)
	return err
}

func (f SentBack) apply(s *State, _ time.Time) error {
	story, round, err := s.editRound(f.Story)
	if err != nil {
		return err
	}
	round.Setback = &f.Rejection
	if f.Step == pipeline.StepPull {
		story.forgiven, story.Incoming = len(story.Rounds), cmp.Or(f.Incoming, story.Incoming)
	}
	s.settleStory(story.ID)
	s.reopen()
	return nil
}
