package sprints

import (
	"slices"
	"time"
)

// ReviewMode says how many calls give the panel's five votes.
type ReviewMode string

// The modes. A record that names none is of a full review.
const (
	// FullReview has five reviewers, none of whom sees another's vote.
	FullReview ReviewMode = "full"
	// LeanReview has one.
	LeanReview ReviewMode = "lean"
)

// voters lists the roles that are called for the votes.
func (m ReviewMode) voters() []Role {
	if m == LeanReview {
		return []Role{LeanPanel}
	}
	return Panel()
}

// ReviewModeOf says how the story's panel votes in its present round. One that
// has begun ends as it began, so that a reloaded configuration wastes no call.
func (s State) ReviewModeOf(story *Story) ReviewMode {
	if round := story.Round(); round.Setback == nil && len(round.Votes()) > 0 {
		return round.ReviewMode()
	}
	replied := func(role Role) bool {
		return slices.ContainsFunc(s.Thread(Seat{role, story.ID}), func(call Call) bool { return call.Result.Outcome == Replied })
	}
	switch {
	case replied(LeanPanel):
		return LeanReview
	case slices.ContainsFunc(Panel(), replied), s.Config.Review != LeanReview:
		return FullReview
	default:
		return LeanReview
	}
}

// LeanVoted is the whole panel's votes, from one call.
type LeanVoted struct {
	Story StoryID `json:"story"`
	// Votes are in the panel's order. The Report of each is the reason given with it.
	Votes  []Review `json:"votes"`
	Report string   `json:"report,omitempty"`
}

func (f LeanVoted) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, StepPanel)
	if err != nil {
		return err
	}
	switch {
	case len(story.Round().Votes()) > 0:
		return refuse("the panel has voted in this round of %s", story.ID)
	case s.ReviewModeOf(story) != LeanReview:
		return refuse("%s has a full review, in which each member of the panel votes apart", story.ID)
	case !slices.EqualFunc(f.Votes, Panel(), func(vote Review, role Role) bool { return vote.Role == role && vote.Confidence.valid() }):
		return refuse("those are not five votes on %s, each with a confidence between 0 and 1", story.ID)
	}
	*story.last() = story.Round().With(f)
	s.settle(Seat{LeanPanel, f.Story})
	return nil
}

// With returns the round with a lean panel's votes added.
func (r Round) With(voted LeanVoted) Round {
	r.LeanReport = voted.Report
	for _, vote := range voted.Votes {
		vote.By = LeanPanel
		r.Reviews = plus(r.Reviews, vote)
	}
	return r
}

// ReviewMode says how the round's votes were cast, and is empty before the first.
func (r Round) ReviewMode() ReviewMode {
	switch votes := r.Votes(); {
	case len(votes) == 0:
		return ""
	case slices.ContainsFunc(votes, Review.lean):
		return LeanReview
	default:
		return FullReview
	}
}

func (r Review) lean() bool { return r.By == LeanPanel }

// Reports lists the reviews as they were written, so a lean panel's votes are
// one, which fails if any of them does.
func (r Round) Reports() []Review {
	if r.ReviewMode() != LeanReview {
		return r.Reviews
	}
	whole := Review{Role: LeanPanel, Verdict: Pass, Report: r.LeanReport}
	if slices.ContainsFunc(r.Votes(), func(vote Review) bool { return !vote.Passes() }) {
		whole.Verdict = Fail
	}
	return append(slices.DeleteFunc(slices.Clone(r.Reviews), Review.lean), whole)
}

// Judge names who gave the review, for people to read.
func (r Review) Judge() string {
	if r.lean() {
		return string(LeanPanel) + " on " + r.Role.Aspect()
	}
	return string(r.Role)
}
