package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Reproductions lists the story's confirmed serious findings, with their later
// runs. Open are those whose reviewers have yet to judge the story again, and they come last.
func (s *Story) Reproductions() (all, open []pipeline.Reproduction) {
	var settled []pipeline.Reproduction
	for _, round := range s.Rounds {
		open, settled = round.settle(open, settled)
		for _, review := range round.Reviews {
			for _, finding := range review.Findings {
				if finding.Severity.Blocks() && finding.Repro.Confirmed() {
					finding.By = review.Author()
					open = append(open, pipeline.Reproduction{ID: fmt.Sprintf("R%d", len(settled)+len(open)+1), Finding: finding, Role: review.Role})
				}
			}
		}
		if round.Recalled || round.Finished() {
			settled, open = append(settled, open...), nil
		}
	}
	return slices.Concat(settled, open), open
}

// settle adds the round's runs to the open reproductions, and moves those whose reviewers judged it to the settled ones.
func (r Round) settle(open, settled []pipeline.Reproduction) (stillOpen, _ []pipeline.Reproduction) {
	for _, one := range open {
		if i := slices.IndexFunc(r.Retests, func(run pipeline.Retest) bool { return run.ID == one.ID }); i >= 0 {
			one = one.After(r.Retests[i])
		}
		review := r.Review(one.Role)
		if review == nil || review.Carried != "" {
			stillOpen = append(stillOpen, one)
			continue
		}
		objects := func(other pipeline.Review) bool { return other.Author() == review.Author() && other.Worst.Blocks() }
		one.Overruled = one.Fails() && !slices.ContainsFunc(r.Reviews, objects)
		settled = append(settled, one)
	}
	return stillOpen, settled
}

// OpenReproductions lists those that each of the story's commits is tried
// against, until the reviewer who gave them has judged the story again.
func (s *Story) OpenReproductions() []pipeline.Reproduction {
	if s.Dropped {
		return nil
	}
	_, open := s.Reproductions()
	return open
}

// Retested holds the runs of a story's open reproductions on the commit that it handed in.
type Retested struct {
	Story backlog.StoryID   `json:"story"`
	Runs  []pipeline.Retest `json:"runs"`
}

func (f Retested) validate(s *State) error {
	story, err := requireReady(s, f.Story, pipeline.StepCheck)
	if err != nil {
		return err
	}
	if len(story.Round().Retests) > 0 {
		return Refuse("the reproductions have run in this round of %s", story.ID)
	}
	if !slices.EqualFunc(f.Runs, story.OpenReproductions(), func(run pipeline.Retest, r pipeline.Reproduction) bool { return run.ID == r.ID }) {
		return Refuse("those are not the open reproductions of %s", story.ID)
	}
	return nil
}

func (f Retested) apply(s *State, _ time.Time) error {
	return s.editClaimed(f.Story, func(_ *Story, round *Round) {
		round.Retests = f.Runs
	})
}

// AfterChecks returns the facts that follow for a commit that has passed the
// checks, given a run of each of its story's open reproductions.
func AfterChecks(story *Story, runs []pipeline.Retest) []Fact {
	if len(runs) == 0 {
		return []Fact{ChecksPassed{Story: story.ID}}
	}
	var blocking []pipeline.Reproduction
	for i, r := range story.OpenReproductions() {
		if r = r.After(runs[i]); r.Blocks() {
			blocking = append(blocking, r)
		}
	}
	retested := Retested{Story: story.ID, Runs: runs}
	if len(blocking) == 0 {
		return []Fact{retested, ChecksPassed{Story: story.ID}}
	}
	return []Fact{retested, SentBack{Story: story.ID, Rejection: pipeline.ReproRejection(blocking)}}
}

// requireRetests refuses a commit that its open reproductions have not run on, or that one of them blocks.
func requireRetests(story *Story) error {
	for _, r := range story.OpenReproductions() {
		if len(story.Round().Retests) == 0 || r.Blocks() {
			return Refuse("%s has not passed the reproduction %s", story.ID, r.ID)
		}
	}
	return nil
}
