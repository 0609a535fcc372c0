package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Reproductions lists the story's confirmed serious findings, oldest first, with
// their later runs. Open are those that the reviewer has yet to judge again.
func (s *Story) Reproductions() (all, open []pipeline.Reproduction) {
	var pending []int
	for _, round := range s.Rounds {
		for _, i := range pending {
			if at := slices.IndexFunc(round.Retests, func(run pipeline.Retest) bool { return run.ID == all[i].ID }); at >= 0 {
				all[i] = all[i].After(round.Retests[at])
			}
		}
		for _, review := range round.Reviews {
			if review.Carried != "" {
				continue
			}
			pending = slices.DeleteFunc(pending, func(i int) bool { return all[i].Role == review.Role })
			for _, finding := range review.Findings {
				if finding.Severity.Blocks() && finding.Repro.Confirmed() {
					finding.By = review.Author()
					pending = append(pending, len(all))
					all = append(all, pipeline.Reproduction{ID: fmt.Sprintf("R%d", len(all)+1), Finding: finding, Role: review.Role})
				}
			}
		}
		if round.Recalled || round.Finished() {
			pending = nil
		}
	}
	return all, immutable.Map(pending, func(i int) pipeline.Reproduction { return all[i] })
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
