package sprints

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Pull is what is known of one pull request: the sprint's, or a story's.
type Pull struct {
	Number int
	URL    string
	// Offered is the last commit that this sprint put up, and Pushed the head
	// that carries it. They differ where the branch could only have been forced.
	Offered, Pushed Hash
	PushedAt        time.Time
	// Earlier lists the heads that were pushed before.
	Earlier []Hash
	// Cleared is the commit that got through it, and Outcome says how.
	Cleared Hash
	Outcome PullOutcome
	// Note tells what else is true of the outcome, such as who merged it.
	Note     string
	Feedback []FeedbackItem
	// Rounds names each piece of work that it has caused since the user's last answer.
	Rounds []string
	// Retired counts the pull requests that the story had before this one.
	Retired int
	// Takeover is set for a story that was given the pull request of an aborted sprint.
	Takeover Takeover
}

// IsTakenOver reports whether another sprint opened the pull request.
func (p Pull) IsTakenOver() bool { return p.Number != 0 && p.Number == p.Takeover.Number }

// PullOutcome is how a commit got through its pull request.
type PullOutcome string

// The outcomes.
const (
	// PullReady means green, and approved as the repository requires.
	PullReady    PullOutcome = "ready"
	PullMerged   PullOutcome = "merged"
	PullReviewed PullOutcome = "reviewed"
)

// Pulls has each story's pull request, and under "" the sprint's.
type Pulls map[backlog.StoryID]Pull

// Owner returns the story that has a pull request, or "" where that is the sprint's own.
func (all Pulls) Owner(number int) (id backlog.StoryID, owns bool) {
	for id, pull := range all {
		if pull.Number == number || pull.Takeover.Number == number {
			return id, true
		}
	}
	return "", false
}

func (all *Pulls) resetRounds(id backlog.StoryID) {
	if pull := (*all)[id]; len(pull.Rounds) > 0 {
		pull.Rounds = nil
		*all = immutable.Set(*all, id, pull)
	}
}

// Pull returns a story's pull request, or with no story the sprint's. Its
// Number is 0 where there is none.
func (s State) Pull(id backlog.StoryID) Pull {
	return s.Pulls[id]
}

// changePull changes a pull request that has been opened.
func changePull(s *State, id backlog.StoryID, change func(*Pull) error) error {
	pull := s.Pull(id)
	if pull.Number == 0 {
		return Refuse("there is no pull request for that yet")
	}
	pull.Feedback = slices.Clone(pull.Feedback)
	if err := change(&pull); err != nil {
		return err
	}
	s.Pulls = immutable.Set(s.Pulls, id, pull)
	return nil
}

// PullPushed means that a pull request's branch is at Head, which has the files of Commit.
type PullPushed struct {
	Story  backlog.StoryID `json:"story,omitempty"`
	Commit Hash            `json:"commit"`
	Head   Hash            `json:"head"`
}

func (f PullPushed) apply(s *State, at time.Time) error {
	return changePull(s, f.Story, func(pull *Pull) error {
		if pull.Pushed != "" && pull.Pushed != f.Head {
			pull.Earlier = immutable.Append(pull.Earlier, pull.Pushed)
		}
		pull.Offered, pull.Pushed, pull.PushedAt = f.Commit, f.Head, at
		return nil
	})
}

// PullOpened names the pull request that was made, or found, for a branch.
type PullOpened struct {
	Story  backlog.StoryID `json:"story,omitempty"`
	Number int             `json:"number"`
	URL    string          `json:"url"`
}

func (f PullOpened) validate(s *State) error {
	if !s.Delivery.On() || f.Story != "" && s.Story(f.Story) == nil || s.Pull(f.Story).Number != 0 || f.Number <= 0 {
		return Refuse("no pull request is to be opened for that")
	}
	return nil
}

func (f PullOpened) apply(s *State, _ time.Time) error {
	pull := s.Pull(f.Story)
	pull.Number, pull.URL = f.Number, f.URL
	s.Pulls = immutable.Set(s.Pulls, f.Story, pull)
	return nil
}

// PullRetired forgets a story's pull request, which is merged or closed. The
// story's next round, if it has one, opens another.
type PullRetired struct {
	Story backlog.StoryID `json:"story"`
	// Merged tells who merged it on GitHub, if anyone did.
	Merged string `json:"merged,omitempty"`
}

func (f PullRetired) validate(*State) error {
	if f.Story == "" {
		return Refuse("a sprint has one pull request")
	}
	return nil
}

func (f PullRetired) apply(s *State, _ time.Time) error {
	return changePull(s, f.Story, func(pull *Pull) error {
		next := Pull{Pushed: pull.Pushed, Retired: pull.Retired + 1, Takeover: pull.Takeover}
		if pull.IsTakenOver() {
			// The next one is on the story's own branch.
			next.Pushed = ""
		}
		if f.Merged != "" {
			next.Cleared = pull.Cleared
			s.MergedElsewhere = immutable.Append(s.MergedElsewhere, f.Merged)
		}
		*pull = next
		return nil
	})
}

// PullRoundBegan counts one piece of work that a pull request causes. Recording the
// same one again, as after a crash, counts once.
type PullRoundBegan struct {
	Story backlog.StoryID `json:"story,omitempty"`
	Name  string          `json:"name"`
}

func (f PullRoundBegan) apply(s *State, _ time.Time) error {
	return changePull(s, f.Story, func(pull *Pull) error {
		if !slices.Contains(pull.Rounds, f.Name) {
			pull.Rounds = immutable.Append(pull.Rounds, f.Name)
		}
		return nil
	})
}

// PullCleared means that a commit has got through its pull request.
type PullCleared struct {
	Story   backlog.StoryID `json:"story,omitempty"`
	Commit  Hash            `json:"commit"`
	Outcome PullOutcome     `json:"outcome"`
	Note    string          `json:"note,omitempty"`
}

func (f PullCleared) apply(s *State, _ time.Time) error {
	return changePull(s, f.Story, func(pull *Pull) error {
		pull.Cleared, pull.Outcome, pull.Note = f.Commit, f.Outcome, f.Note
		return nil
	})
}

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
		return Refuse("%s has the pull request #%d already: name another lane", story.ID, max(pull.Number, pull.Takeover.Number))
	case story.Released():
		return Refuse("%s is released (%s), and has work of its own: `scrum lane recall %[1]s` first", story.ID, s.Lane(story))
	case !story.Output.IsCode():
		return Refuse("%s produces no commit, and so has no pull request: name a lane of code", story.ID)
	case f.Merged == "" && s.Delivery.Mode != StoryPulls:
		return Refuse("the lanes of %s have no pull requests: it needs --pr=story, from its start or from `scrum resume`", s.ID)
	case f.Completes && story.Design == nil:
		return Refuse("%s has no design yet, and so no place in the plan: let the planning of %s finish first", story.ID, s.ID)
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
