package sprints

import (
	"fmt"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Takeover is the pull request of an aborted sprint, which a lane of its replacement now owns.
type Takeover struct {
	From ID `json:"from"`
	// FromStory is empty if it was that sprint's own.
	FromStory backlog.StoryID `json:"from_story,omitempty"`
	Number    int             `json:"number"`
	URL       string          `json:"url"`
	// Branch is its head branch, and Head where that was.
	Branch string `json:"branch"`
	Head   Hash   `json:"head"`
	// Work is one commit with all of its changes to the product, for the implementer to pick.
	Work Hash `json:"work,omitempty"`
	// Merged tells who has merged it, if anyone has.
	Merged string `json:"merged,omitempty"`
	// Completes means that the sprint branch has that merge, so the lane has nothing left to do.
	Completes bool `json:"completes,omitempty"`
}

// PullTakenOver gives a lane that has not been released the pull request of an aborted sprint.
type PullTakenOver struct {
	Story backlog.StoryID `json:"story"`
	Takeover
	Reason string `json:"reason"`
}

func (f PullTakenOver) apply(s *State, at time.Time) error {
	if err := s.requirePause("taking over a pull request"); err != nil {
		return err
	}
	story, err := s.openLane(f.Story)
	if err != nil {
		return err
	}
	switch pull := s.Pull(story.ID); {
	case pull.Number != 0 || pull.Takeover.Number != 0:
		return refuse("%s has the pull request #%d already: name another lane", story.ID, max(pull.Number, pull.Takeover.Number))
	case story.Released():
		return refuse("%s is released (%s), and has work of its own: `scrum lane recall %[1]s` first", story.ID, s.Lane(story))
	case !story.Output.IsCode():
		return refuse("%s owes no commit, and so has no pull request: name a lane of code", story.ID)
	case f.Merged == "" && s.Delivery.Mode != StoryPulls:
		return refuse("the lanes of %s have no pull requests: it needs --pr=story, from its start or from `scrum resume`", s.ID)
	}
	what := fmt.Sprintf("with #%d of %s", f.Number, f.From)
	if err := s.change(Change{Kind: ChangeReconciled, Story: story.ID, What: what, Reason: f.Reason, Time: at}); err != nil {
		return err
	}
	pull := Pull{Takeover: f.Takeover, Retired: s.Pull(story.ID).Retired}
	if f.Merged == "" {
		pull.Number, pull.URL, pull.Pushed = f.Number, f.URL, f.Head
	}
	s.Pulls = immutable.Set(s.Pulls, story.ID, pull)
	if f.Completes {
		return s.completeByMerge(story, f)
	}
	return nil
}

// completeByMerge ends a lane as one that the user resolved, which is audited like any other.
func (s *State) completeByMerge(story *Story, f PullTakenOver) error {
	if story.Design == nil {
		return refuse("%s has no design yet, and so no place in the plan: let the planning of %s finish first", story.ID, s.ID)
	}
	s.reassign(story)
	story.Rounds, story.Block = append(story.Rounds, Round{Head: s.Tip, Resolution: f.Merged + ". " + f.Reason}), nil
	s.reopen()
	return nil
}

// Owner returns the story that has a pull request, or "" where that is the sprint's own.
func (s State) Owner(number int) (id backlog.StoryID, owns bool) {
	for id, pull := range s.Pulls {
		if pull.Number == number || pull.Takeover.Number == number {
			return id, true
		}
	}
	return "", false
}
