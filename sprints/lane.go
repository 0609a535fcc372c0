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
		return Refuse("the backlog of %s is with its product owner", s.ID)
	}
	if err := requirePhase(s, "an implementer's work", phases.Do, phases.Iterate); err != nil {
		return err
	}
	if awaited := s.Awaited(story); len(awaited) > 0 && story.Step() != pipeline.StepRework {
		return Refuse("%s waits for %s", story.ID, awaited[0])
	}
	if story.AttemptsLeft(s.Config.MaxAttempts) == 0 {
		return Refuse("%s has used its %d attempts", story.ID, s.Config.MaxAttempts)
	}
	return nil
}

func (f RoundOpened) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	next := Round{Head: s.Tip, Removal: story.Dropped, Incoming: story.Incoming, Output: story.Output, assignment: story.Assignment, tip: s.Tip}
	next.Pipeline = choosePipeline(s, story, nil)
	if last := story.Round(); story.Step() == pipeline.StepRework && !last.Finished() && story.Output.IsCode() {
		next.Head, next.Draft = last.Head, last.Draft
	} else if carried := story.Inherited; carried.Head != "" && !story.Released() && story.Output.IsCode() {
		next.Head, next.Draft = carried.Head, carried.Draft
	}
	story.startFromUserWork(&next)
	story.Rounds = append(story.Rounds, next)
	s.Calls.ClearStory(story.ID)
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
		return Refuse("the claim on %s names no commit", story.ID)
	}
	if question := s.Messages.OpenQuestion(story); question != nil {
		return Refuse("%s waits for a reply to message %d", story.ID, question.ID)
	}
	return validateResolution(story, f.Claim)
}

func (f Claimed) apply(s *State, _ time.Time) error {
	return s.editRound(f.Story, func(_ *Story, round *Round) {
		round.Claim, round.Head = &f.Claim, f.Claim.Commit
		s.Calls.Clear(calls.Assignee{Role: roles.Implementer, Story: f.Story})
	})
}

// requireReady returns a story whose commit has passed all that the step waits for, and not the step.
func requireReady(s *State, id backlog.StoryID, step pipeline.Step) (*Story, error) {
	story := s.Story(id)
	if story != nil && s.Stops.Of(story.ID) == nil && story.Judging() {
		if slices.ContainsFunc(story.Round().Ready(), func(rule pipeline.StepRule) bool { return rule.Step == step }) {
			return story, nil
		}
	}
	return requireStep(s, id, step)
}

// ChecksPassed credits a round with the passing run on its product tree.
type ChecksPassed struct {
	Story backlog.StoryID `json:"story"`
}

func (f ChecksPassed) validate(s *State) error {
	story, err := requireReady(s, f.Story, pipeline.StepCheck)
	if err != nil {
		return err
	}
	claim := story.Round().Claim
	if _, green := s.Green(claim.Product); !green || claim.Verdict != verdicts.Done {
		return Refuse("%s has not passed the checks as a finished story", claim.Commit.Short())
	}
	return requireRetests(story)
}

func (f ChecksPassed) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		round.Checks, _ = s.Green(round.Claim.Product)
	})
}

// ChangesDeclared adds what a tech lead granted to the story's design.
type ChangesDeclared struct {
	Story       backlog.StoryID      `json:"story"`
	Declaration pipeline.Declaration `json:"declaration"`
}

func (f ChangesDeclared) validate(s *State) error {
	_, err := requireReady(s, f.Story, pipeline.StepProve)
	return err
}

func (f ChangesDeclared) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(story *Story, round *Round) {
		design := *cmp.Or(story.Design, &Design{})
		design.Changes = immutable.Append(design.Changes, f.Declaration.Granted...)
		story.Design = &design
		round.Declaration = &f.Declaration
		s.Calls.Clear(calls.Assignee{Role: roles.TechLead, Story: f.Story})
	})
}

// Proved holds the result of the guards and the fail-first run.
type Proved struct {
	Story backlog.StoryID `json:"story"`
	Proof pipeline.Proof  `json:"proof"`
}

func (f Proved) validate(s *State) error {
	story, err := requireReady(s, f.Story, pipeline.StepProve)
	if err != nil {
		return err
	}
	if story.Round().Proof != nil {
		return Refuse("this round of %s has its proof", story.ID)
	}
	return nil
}

func (f Proved) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(story *Story, round *Round) {
		round.Proof = &f.Proof
		raiseDepth(s, story, f.Proof.Depth())
		if f.Proof.Refusal == "" {
			carryVerdicts(story, round)
		}
	})
}

// Probed holds the result of the mutation probe, which informs reviewers and blocks nothing.
type Probed struct {
	Story backlog.StoryID `json:"story"`
	Probe pipeline.Probe  `json:"probe"`
}

func (f Probed) validate(s *State) error {
	story := s.Story(f.Story)
	if story == nil || !story.Judging() || !slices.ContainsFunc(story.Round().Ready(), func(rule pipeline.StepRule) bool { return rule.Probe }) {
		return Refuse("%s is at no step that has a probe", f.Story)
	}
	return nil
}

func (f Probed) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		round.Probe = &f.Probe
	})
}

// Reviewed is a verifier's, a critic's or a panel member's judgement.
type Reviewed struct {
	Story  backlog.StoryID `json:"story"`
	Review pipeline.Review `json:"review"`
}

func (f Reviewed) validate(s *State) error {
	if f.Review.By != "" {
		return Refuse("the %s casts its votes all at once", f.Review.By)
	}
	return requireVerdict(s, f.Story, f.Review, f.Review.Role)
}

// requireVerdict refuses a verdict that the story does not wait for from that caller.
func requireVerdict(s *State, id backlog.StoryID, review pipeline.Review, caller roles.Role) error {
	story := s.Story(id)
	if story == nil {
		return s.noStory(id)
	}
	p := s.PipelineFor(story)
	step := p.StepOf(review.Role).Step
	switch {
	case step == "" || step == pipeline.StepCheck || step == pipeline.StepProve:
		return Refuse("%s is not a reviewer of %s", review.Role, id)
	case p.Caller(review.Role) != caller:
		return Refuse("in this round of %s, the verdict of the %s comes from the %s", id, review.Role, p.Caller(review.Role))
	case review.Carried != "":
		return Refuse("the verdict of the %s is about %s, and only the program carries one over", review.Role, review.Carried.Short())
	case !review.Confidence.Valid():
		return Refuse("the confidence %s is not between 0 and 1", review.Confidence)
	case story.Round().Review(review.Role) != nil:
		return Refuse("the %s has judged this round of %s", review.Role, id)
	}
	_, err := requireReady(s, id, step)
	return err
}

func (f Reviewed) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		round.Reviews = immutable.Append(round.Reviews, f.Review)
		s.Calls.Clear(calls.Assignee{Role: f.Review.Role, Story: f.Story})
	})
}

// LeanVoted is the whole panel's votes, from one call.
type LeanVoted struct {
	Story backlog.StoryID `json:"story"`
	// Votes are in the panel's order. The Report of each is the reason given with it.
	Votes  []pipeline.Review `json:"votes"`
	Report string            `json:"report,omitempty"`
}

func (f LeanVoted) validate(s *State) error {
	story, err := requireReady(s, f.Story, pipeline.StepPanel)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(f.Votes, story.Round().Pipeline.Voters(), func(vote pipeline.Review, role roles.Role) bool { return vote.Role == role }) {
		return Refuse("those are not the votes of the panel on %s", story.ID)
	}
	for _, vote := range f.Votes {
		if err := requireVerdict(s, f.Story, vote, roles.LeanPanel); err != nil {
			return err
		}
	}
	return nil
}

func (f LeanVoted) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		round.AddLeanVotes(f.Votes, f.Report)
		s.Calls.Clear(calls.Assignee{Role: roles.LeanPanel, Story: f.Story})
	})
}

// PanelRuled is the count of the votes. A panel that could not rule votes again.
type PanelRuled struct {
	Story backlog.StoryID `json:"story"`
	Tally pipeline.Tally  `json:"tally"`
}

func (f PanelRuled) validate(s *State) error {
	story, err := requireReady(s, f.Story, pipeline.StepPanel)
	if err != nil {
		return err
	}
	if tally, complete := story.Round().Count(); !complete || f.Tally != tally {
		return Refuse("that is not the count of the votes on %s", story.ID)
	}
	return nil
}

func (f PanelRuled) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		if f.Tally.Verdict == verdicts.Inconclusive {
			round.Reviews = slices.DeleteFunc(slices.Clone(round.Reviews), func(r pipeline.Review) bool { return slices.Contains(round.Pipeline.Voters(), r.Role) })
			round.LeanReport = ""
			return
		}
		round.Panel = &f.Tally
	})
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
	story := s.Story(f.Story)
	if story == nil {
		return s.noStory(f.Story)
	}
	if f.Overtaken && (f.Step != pipeline.StepLand && f.Step != pipeline.StepPull || !s.Overtaken(story)) {
		return Refuse("nothing new has landed ahead of %s", story.ID)
	}
	steps := story.Round().Pipeline.Track()
	if f.Step == pipeline.StepAudit {
		steps = []pipeline.Step{pipeline.StepLanded}
	} else if f.Step == pipeline.StepPull && s.Delivery.On() {
		steps = []pipeline.Step{pipeline.StepCheck, pipeline.StepLand, pipeline.StepLanded}
	}
	_, err := requireStep(s, f.Story, steps...)
	return err
}

func (f SentBack) apply(s *State, _ time.Time) error {
	return s.editRound(f.Story, func(story *Story, round *Round) {
		round.Rejection = &f.Rejection
		if f.Overtaken {
			round.overtakenBy = s.Tip
		}
		if f.Step == pipeline.StepPull {
			story.attemptsFrom = len(story.Rounds)
			story.Incoming = cmp.Or(f.Incoming, story.Incoming)
		}
		s.Calls.ClearStory(story.ID)
		s.reopen()
	})
}
