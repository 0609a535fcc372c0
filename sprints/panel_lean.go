package sprints

import (
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// ReviewModeOf says how the story's panel votes in its present round. One that
// has begun ends as it began, so that a reloaded configuration wastes no call.
func (s State) ReviewModeOf(story *Story) config.ReviewMode {
	if round := story.Round(); round.Setback == nil && len(round.Votes()) > 0 {
		return round.ReviewMode()
	}
	replied := func(role roles.Role) bool {
		return slices.ContainsFunc(s.Thread(calls.Assignee{role, story.ID}), func(call Call) bool { return call.Result.Outcome == calls.Replied })
	}
	switch {
	case replied(roles.LeanPanel):
		return config.LeanReview
	case slices.ContainsFunc(roles.Panel(), replied), s.Config.Review != config.LeanReview:
		return config.FullReview
	default:
		return config.LeanReview
	}
}

// LeanVoted is the whole panel's votes, from one call.
type LeanVoted struct {
	Story backlog.StoryID `json:"story"`
	// Votes are in the panel's order. The Report of each is the reason given with it.
	Votes  []pipeline.Review `json:"votes"`
	Report string            `json:"report,omitempty"`
}

func (f LeanVoted) validate(s *State) error {
	story, err := requireStep(s, f.Story, pipeline.StepPanel)
	if err != nil {
		return err
	}
	switch {
	case len(story.Round().Votes()) > 0:
		return refuse("the panel has voted in this round of %s", story.ID)
	case s.ReviewModeOf(story) != config.LeanReview:
		return refuse("%s has a full review, in which each member of the panel votes apart", story.ID)
	case !slices.EqualFunc(f.Votes, roles.Panel(), func(vote pipeline.Review, role roles.Role) bool { return vote.Role == role && vote.Confidence.Valid() }):
		return refuse("those are not five votes on %s, each with a confidence between 0 and 1", story.ID)
	}
	return nil
}

func (f LeanVoted) apply(s *State, _ time.Time) error {
	_, round, err := s.editClaimed(f.Story)
	if err != nil {
		return err
	}
	*round = round.With(f)
	s.settle(calls.Assignee{roles.LeanPanel, f.Story})
	return nil
}

// With returns the round with a lean panel's votes added.
func (r Round) With(voted LeanVoted) Round {
	r.LeanReport = voted.Report
	for _, vote := range voted.Votes {
		vote.By = roles.LeanPanel
		r.Reviews = immutable.Append(r.Reviews, vote)
	}
	return r
}

// ReviewMode says how the round's votes were cast, and is empty before the first.
func (r Round) ReviewMode() config.ReviewMode {
	switch votes := r.Votes(); {
	case len(votes) == 0:
		return ""
	case slices.ContainsFunc(votes, pipeline.Review.IsLean):
		return config.LeanReview
	default:
		return config.FullReview
	}
}

// Reports lists the reviews as they were written, so a lean panel's votes are
// one, which fails if any of them does.
func (r Round) Reports() []pipeline.Review {
	if r.ReviewMode() != config.LeanReview {
		return r.Reviews
	}
	whole := pipeline.Review{Role: roles.LeanPanel, Verdict: verdicts.Pass, Report: r.LeanReport}
	if slices.ContainsFunc(r.Votes(), func(vote pipeline.Review) bool { return !vote.Passes() }) {
		whole.Verdict = verdicts.Fail
	}
	return append(slices.DeleteFunc(slices.Clone(r.Reviews), pipeline.Review.IsLean), whole)
}

// voters lists the roles that are called for the votes.
func voters(m config.ReviewMode) []roles.Role {
	if m == config.LeanReview {
		return []roles.Role{roles.LeanPanel}
	}
	return roles.Panel()
}
