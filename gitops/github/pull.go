package github

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	rest "github.com/google/go-github/v60/github"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// State says whether a pull request is open, merged or closed.
type State string

// The states of a pull request.
const (
	StateOpen   State = "open"
	StateMerged State = "merged"
	// StateClosed is closed without a merge.
	StateClosed State = "closed"
)

// Mergeability is whether GitHub would merge a pull request now.
type Mergeability string

// The values of Mergeability.
const (
	// Computing means that GitHub does not know yet: ask again.
	Computing Mergeability = "computing"
	Clean     Mergeability = "clean"
	// Conflicting also means that no pull_request workflow will run.
	Conflicting Mergeability = "conflicting"
	// Behind means that the base has moved, and that the rules require merging it in.
	Behind Mergeability = "behind"
	// Blocked means that a rule is not met, or that the pull request is a draft.
	Blocked Mergeability = "blocked"
)

// Branch is one side of a pull request.
type Branch struct {
	Name   string
	Commit gitops.Hash
}

// PullRequest is a pull request without its checks and its conversation.
type PullRequest struct {
	Number int
	URL    string
	Title  string
	// Body is without its marker.
	Body string
	// Marker is the key that the body claims to have been written with, or "".
	Marker string
	Author string
	State  State
	Draft  bool
	// Head may show the commit before a push for some seconds after it.
	Head Branch
	// Base has its branch's tip in a [Snapshot]. Elsewhere it has the tip that GitHub
	// recorded, which can be months old.
	Base Branch
	// Fork is set where the head is in another repository, or in a deleted one.
	Fork bool
	// ForkURL is set where the fork's owner lets maintainers push to the head.
	ForkURL      string
	Mergeability Mergeability
	// MergeCommit is what the merge put on the base, and is empty before that.
	// After a squash or a rebase, the head is not among its ancestors.
	MergeCommit gitops.Hash
	MergedBy    string
	// Requested are the people whose review is awaited.
	Requested []string

	node string
}

// HeadRef returns the ref under which the repository serves the head, also of a fork.
func (p PullRequest) HeadRef() gitops.Ref {
	return gitops.Ref(fmt.Sprintf("refs/pull/%d/head", p.Number))
}

func pullOf(wire *rest.PullRequest) PullRequest {
	head, base := wire.GetHead(), wire.GetBase()
	pull := PullRequest{
		Number: wire.GetNumber(), URL: wire.GetHTMLURL(), Title: wire.GetTitle(), Author: wire.GetUser().GetLogin(),
		State: State(wire.GetState()), Draft: wire.GetDraft(), Mergeability: mergeabilityOf(wire),
		Head: Branch{Name: head.GetRef(), Commit: gitops.Hash(head.GetSHA())},
		Base: Branch{Name: base.GetRef(), Commit: gitops.Hash(base.GetSHA())},
		Fork: head.GetRepo().GetID() != base.GetRepo().GetID(), node: wire.GetNodeID(),
	}
	pull.Marker, pull.Body = unmark(wire.GetBody())
	if pull.Fork && wire.GetMaintainerCanModify() {
		pull.ForkURL = head.GetRepo().GetCloneURL()
	}
	// Until the merge, merge_commit_sha is a temporary test merge.
	if wire.GetMerged() {
		pull.State, pull.MergeCommit, pull.MergedBy = StateMerged, gitops.Hash(wire.GetMergeCommitSHA()), wire.GetMergedBy().GetLogin()
	}
	pull.Requested = immutable.Map(wire.RequestedReviewers, (*rest.User).GetLogin)
	return pull
}

func mergeabilityOf(wire *rest.PullRequest) Mergeability {
	switch {
	case wire.Mergeable == nil:
		return Computing
	case !*wire.Mergeable:
		return Conflicting
	}
	switch wire.GetMergeableState() {
	case "clean", "unstable", "has_hooks":
		return Clean
	case "behind":
		return Behind
	case "unknown":
		return Computing
	}
	return Blocked
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (PullRequest, error) {
	wire, _, err := c.api.PullRequests.Get(ctx, c.Repo.Owner, c.Repo.Name, number)
	if err != nil {
		return PullRequest{}, c.failed(err, "read pull request #%d", number)
	}
	return pullOf(wire), nil
}

// ErrNoCommits means that a branch has nothing that its base lacks.
var ErrNoCommits = errors.New("the branch has no commits that its base lacks")

// NewPull describes a pull request between two branches of the repository.
type NewPull struct {
	// Key tells this pull request from an old one whose branch had the same name.
	Key   string
	Head  string
	Base  string
	Title string
	Body  string
}

// EnsurePull returns the pull request from Head that has the Key, even if it is
// closed or merged; else an open one from Head to Base; and else opens one. It
// returns ErrNoCommits if there is nothing to propose.
func (c *Client) EnsurePull(ctx context.Context, want NewPull) (PullRequest, error) {
	request := &rest.NewPullRequest{Title: new(asTitle(want.Title)), Head: &want.Head, Base: &want.Base, Body: new(mark(want.Key, want.Body))}
	find := func() (*rest.PullRequest, error) { return c.findPull(ctx, want) }
	wire, err := once(ctx, c, want.Key, find, func() (*rest.PullRequest, error) {
		wire, _, err := c.api.PullRequests.Create(ctx, c.Repo.Owner, c.Repo.Name, request)
		switch {
		case hasMessage(err, "already exists"):
			return nil, fmt.Errorf("%w (it has the pull request, but does not list it yet)", ErrUnavailable)
		case hasMessage(err, "no commits between"):
			return nil, ErrNoCommits
		}
		return wire, err
	})
	if err != nil {
		return PullRequest{}, c.failed(err, "open a pull request from %s to %s", want.Head, want.Base)
	}
	return c.Pull(ctx, wire.GetNumber()) // A list says nothing of merging.
}

func (c *Client) findPull(ctx context.Context, want NewPull) (*rest.PullRequest, error) {
	// Without the owner, GitHub ignores the filter.
	candidates, err := list[*rest.PullRequest](ctx, c, c.path("pulls?state=all&head=%s", url.QueryEscape(c.Repo.Owner+":"+want.Head)))
	if err != nil {
		return nil, err
	}
	var open *rest.PullRequest
	for _, wire := range candidates {
		pull := pullOf(wire)
		if pull.Fork || pull.Head.Name != want.Head {
			continue
		}
		if ours, err := c.postedWith(ctx, want.Key, wire); ours || err != nil {
			return wire, err
		}
		if pull.State == StateOpen && pull.Base.Name == want.Base {
			open = wire
		}
	}
	return open, nil
}

// UpdateBody replaces the description, unless it is unchanged. The key is the one
// that the pull request was opened with.
func (c *Client) UpdateBody(ctx context.Context, number int, key, body string) error {
	pull, err := c.Pull(ctx, number)
	if err != nil {
		return err
	}
	body = strings.TrimSpace(mark(key, body))
	if strings.TrimSpace(mark(pull.Marker, pull.Body)) == body {
		return nil
	}
	_, _, err = c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, &rest.PullRequest{Body: &body})
	return c.failed(err, "update the description of #%d", number)
}

// Retarget gives a pull request another base, and a title to go with it.
func (c *Client) Retarget(ctx context.Context, number int, base, title string) error {
	edit := &rest.PullRequest{Title: new(asTitle(title)), Base: &rest.PullRequestBranch{Ref: &base}}
	_, _, err := c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, edit)
	return c.failed(err, "point #%d at %s", number, base)
}

// ClosePull closes a pull request without a merge.
func (c *Client) ClosePull(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.Repo.Owner, c.Repo.Name, number, &rest.PullRequest{State: new(string(StateClosed))})
	return c.failed(err, "close #%d", number)
}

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

// Issue is an issue, without its comments.
type Issue struct {
	Number int
	URL    string
	Title  string
	Body   string
	Open   bool
	Author Author
}

// Issue reads an issue and its author's permission. A pull request's number is refused.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	wire, _, err := c.api.Issues.Get(ctx, c.Repo.Owner, c.Repo.Name, number)
	if err != nil {
		return Issue{}, c.failed(err, "read issue #%d", number)
	}
	if wire.IsPullRequest() {
		return Issue{}, fmt.Errorf("#%d in %s is a pull request: give the number of an issue", number, c.Repo)
	}
	author, err := c.author(ctx, wire.User, authors{})
	if err != nil {
		return Issue{}, err
	}
	return Issue{Number: wire.GetNumber(), URL: wire.GetHTMLURL(), Title: wire.GetTitle(), Body: wire.GetBody(), Open: wire.GetState() == "open", Author: author}, nil
}
