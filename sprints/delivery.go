package sprints

import (
	"cmp"
	"errors"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/oid"
)

// PullMode says which pull requests a sprint opens.
type PullMode string

// The modes.
const (
	NoPull PullMode = ""
	// SprintPull is one pull request, for the audited branch.
	SprintPull PullMode = "sprint"
	// StoryPulls adds one for each story, into the sprint branch.
	StoryPulls PullMode = "story"
)

// MergeMethod is how GitHub is to merge. With none, nothing is ever merged.
type MergeMethod string

// The methods.
const (
	MergeCommit MergeMethod = "merge"
	MergeSquash MergeMethod = "squash"
	MergeRebase MergeMethod = "rebase"
	// MergeAllowed is the first of those that the repository allows.
	MergeAllowed MergeMethod = "allowed"
)

// MergeOff cancels an earlier request to merge.
const MergeOff MergeMethod = "off"

// Delivery says how a sprint's work goes to GitHub.
type Delivery struct {
	Mode  PullMode    `json:"mode,omitempty"`
	Merge MergeMethod `json:"merge,omitempty"`
	// Head is the remote branch that the work is pushed to, and Target the one that it is for.
	Head   string `json:"head,omitempty"`
	Target string `json:"target,omitempty"`
	// Fork is the URL of the repository that holds Head, where that is not the remote's.
	Fork string `json:"fork,omitempty"`
}

// On reports whether the work goes through a pull request.
func (d Delivery) On() bool { return d.Mode != NoPull }

// DeliveryChosen sets how the sprint is delivered. It reopens a closed sprint, whose
// tag stays where it is.
type DeliveryChosen struct {
	Delivery
}

func (f DeliveryChosen) validate(s *State) error {
	if s.Config.ChecksRemotely() && f.Mode != StoryPulls && !s.IsReview() {
		return Refuse("with pr.checks: remote, CI checks each story on a pull request of its own: use --pr=story")
	}
	if s.closed && (!f.On() || s.Pull("").Outcome == PullMerged) {
		return Refuse("%s is closed, and has nothing to offer", s.ID)
	}
	if !f.On() && !s.IsSprint() {
		return Refuse("%s is about a pull request, and cannot do without it: `scrum abort` ends it", s.ID)
	}
	return nil
}

func (f DeliveryChosen) apply(s *State, _ time.Time) error {
	if pull := s.Pull(""); pull.Outcome == PullReady {
		// What was ready is looked at again, and may now be merged.
		pull.Cleared, pull.Outcome = "", ""
		s.Pulls = immutable.Set(s.Pulls, "", pull)
	}
	s.Delivery = f.Delivery
	s.closed = false
	return nil
}

// Unchanged reports whether a sprint's branch holds nothing to merge, as where every lane delivered a report.
func Unchanged(s State) bool { return s.IsSprint() && s.ForkOf == "" && s.Tip == s.Base }

// AwaitsPull reports whether the story's round, or with no story the sprint's
// tip, has yet to get through its pull request.
func (s State) AwaitsPull(id backlog.StoryID) bool {
	if id == "" {
		return s.Delivery.On() && s.Pull("").Cleared != s.Tip && !Unchanged(s)
	}
	return s.Delivery.Mode == StoryPulls && s.Story(id).Output.IsCode() && s.Pull(id).Cleared != s.Story(id).Round().Head
}

// PullOptions say how work goes to GitHub. The zero value changes nothing.
type PullOptions struct {
	Mode PullMode
	// Withdraw drops the pull request, so the sprint closes with only its tag.
	Withdraw bool
	// Merge also merges the pull request, once it is green and approved.
	// It holds for later runs too, until MergeOff is given.
	Merge MergeMethod
	// Once handles what is there, and stops where it would have to wait.
	Once bool

	// AllowedHead is where a fork's pull request was when the user allowed its code.
	AllowedHead oid.Hash
}

// Over returns the delivery with the options applied.
func (o PullOptions) Over(delivery Delivery) (Delivery, error) {
	delivery.Mode, delivery.Merge = cmp.Or(o.Mode, delivery.Mode), cmp.Or(o.Merge, delivery.Merge)
	if o.Merge == MergeOff {
		delivery.Merge = ""
	}
	if o.Withdraw {
		delivery.Mode, delivery.Merge = NoPull, ""
	}
	if !delivery.On() && (o.Merge != "" || o.Once) {
		return delivery, errors.New("--merge and --once are about a pull request: add --pr")
	}
	return delivery, nil
}
