package github

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"
)

// Snapshot is a pull request with its rules, checks and conversation, at one poll.
type Snapshot struct {
	PullRequest
	// Rules are the base's.
	Rules Rules
	// Checks are of Head.Commit.
	Checks   Checks
	Approval Approval
	// Feedback is everyone's, oldest first: act only on what is not Ours and
	// whose Author MaySteer. A review without a body is here only if it
	// requests changes.
	Feedback []Feedback
	// Queued is set while the pull request is in the merge queue.
	Queued bool
}

// Snapshot reads a pull request whole. While nothing changes it costs no quota,
// except for rereading threads and permissions every ten minutes, and at every call
// while the pull request is Queued.
func (c *Client) Snapshot(ctx context.Context, number int) (Snapshot, error) {
	pull, err := c.Pull(ctx, number)
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{PullRequest: pull}
	rules, tip, err := c.rulesAndTip(ctx, pull.Base.Name)
	switch {
	case err == nil:
		s.Rules = rules
		s.Base.Commit = tip
	case pull.State == StateOpen || !errors.Is(err, ErrNotFound): // A closed one can outlive its base.
		return Snapshot{}, err
	}
	if s.Checks, err = c.Checks(ctx, pull.Head.Commit, rules.Checks); err != nil {
		return Snapshot{}, err
	}
	conv, err := c.conversation(ctx, number)
	if err != nil {
		return Snapshot{}, err
	}
	d, err := c.detailsOf(ctx, pull, conv)
	if err != nil {
		return Snapshot{}, err
	}
	s.Approval = approvalOf(conv.Reviews, d, rules, pull.Head.Commit)
	s.Feedback = c.feedback(conv, d)
	s.Queued = d.state.IsInMergeQueue
	return s, nil
}

// details is the part of a snapshot that costs quota even when it is unchanged.
type details struct {
	state   pullState
	authors authors
	// basis is a digest of what REST showed when the rest was read.
	basis [sha256.Size]byte
	read  time.Time
}

// detailsTTL bounds how long a change that REST does not show goes unseen,
// such as a thread that somebody resolved.
const detailsTTL = 10 * time.Minute

func (c *Client) detailsOf(ctx context.Context, pull PullRequest, conv conversation) (details, error) {
	shown, err := json.Marshal([]any{pull, conv})
	if err != nil {
		return details{}, err
	}
	d := details{basis: sha256.Sum256(shown), read: time.Now()}
	stored, _ := c.details.Load(pull.Number)
	if old, ok := stored.(details); ok && old.basis == d.basis && !old.state.IsInMergeQueue && time.Since(old.read) < detailsTTL {
		return old, nil
	}
	if d.state, err = c.pullState(ctx, pull.Number); err != nil {
		return details{}, err
	}
	if d.authors, err = c.authorsOf(ctx, conv); err != nil {
		return details{}, err
	}
	c.details.Store(pull.Number, d)
	return d, nil
}
