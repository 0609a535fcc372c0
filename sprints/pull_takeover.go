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

func (f PullTakenOver) validate(s *State) error {
	if err := requirePause(s, "taking over a pull request"); err != nil {
		return err
	}
	story, err := requireOpenLane(s, f.Story)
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
	case f.Completes && story.Design == nil:
		return refuse("%s has no design yet, and so no place in the plan: let the planning of %s finish first", story.ID, s.ID)
	}
	return requireReason(s, f.Reason)
}

func (f PullTakenOver) apply(s *State, at time.Time) error {
	story, err := s.edit(f.Story)
	if err != nil {
		return err
	}
	what := fmt.Sprintf("with #%d of %s", f.Number, f.From)
	s.change(Change{Kind: ChangeReconciled, Story: story.ID, What: what, Reason: f.Reason, Time: at})
	pull := Pull{Takeover: f.Takeover, Retired: s.Pull(story.ID).Retired}
	if f.Merged == "" {
		pull.Number, pull.URL, pull.Pushed = f.Number, f.URL, f.Head
	}
	s.Pulls = immutable.Set(s.Pulls, story.ID, pull)
	if f.Completes {
		reassign(s, story)
		completeByHand(s, story, f.Merged+". "+f.Reason)
	}
	return nil
}
