// Package pullrequest delivers work through pull requests on GitHub: it pushes,
// watches, turns feedback into lanes, replies and merges.
//
// Every write to GitHub can be repeated without effect, and is recorded in the
// journal after it is made. So a crash between the two costs one request.
package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Hub is a repository on GitHub: its API, and its git remote.
type Hub struct {
	*github.Client
	Remote *gitops.Remote
	repo   *gitops.Repository
}

// Connect finds the remote and the token. Note is told of waits for a rate limit.
func Connect(ctx context.Context, repo *gitops.Repository, config config.PullConfig, note progress.Note) (*Hub, error) {
	remote, err := repo.Remote(ctx, config.Remote)
	if err != nil {
		return nil, err
	}
	home, err := github.ParseRemote(ctx, remote.URL)
	if err != nil {
		return nil, err
	}
	onWait := func(wait github.Wait) {
		note.Printf("GitHub limits the token's requests: waiting until %s.", wait.Until.Local().Format(time.TimeOnly))
	}
	client, err := github.Connect(ctx, home, github.Options{Bots: config.Bots, OnWait: onWait})
	if err != nil {
		return nil, err
	}
	remote.Fallback = client.GitLogin()
	return &Hub{Client: client, Remote: remote, repo: repo}, nil
}

// FindRemote returns the remote, with GitHub's token to fall back on where there is one.
func FindRemote(ctx context.Context, repo *gitops.Repository, config config.PullConfig) (*gitops.Remote, error) {
	if hub, err := Connect(ctx, repo, config, nil); err == nil {
		return hub.Remote, nil
	}
	return repo.Remote(ctx, config.Remote)
}

// Plan completes a delivery, and finds out before any money is spent whether it
// can be made. Note is told if base has commits that GitHub lacks.
func (h *Hub) Plan(ctx context.Context, delivery sprints.Delivery, base gitops.Hash, note progress.Note) (sprints.Delivery, error) {
	if !h.Access.CanPush {
		return delivery, fmt.Errorf("%s may not push to %s: get write access, or point pr.remote at a repository where you have it", h.Access.Login, h.Repo)
	}
	if err := h.pushRemote(delivery).CheckPush(ctx); err != nil {
		return delivery, err
	}
	delivery.Target = cmp.Or(delivery.Target, h.Access.DefaultBranch)
	rules, err := h.Rules(ctx, delivery.Target)
	if errors.Is(err, github.ErrNotFound) {
		return delivery, fmt.Errorf("%s has no branch %s for the pull request to go into: push that branch, or set pr.base", h.Repo, delivery.Target)
	} else if err != nil {
		return delivery, err
	}
	target, err := h.Fetch(ctx, gitops.BranchRef(delivery.Target))
	if err != nil {
		return delivery, err
	}
	shared, err := h.repo.MergeBase(ctx, base, target)
	if err == nil && shared != base {
		note.Printf("The base has commits that %s on GitHub lacks. They will be in the pull request too.", delivery.Target)
	}
	if errors.Is(err, gitops.ErrNotFound) {
		return delivery, fmt.Errorf("the work shares no history with %s on %s: set pr.base, or in a shallow clone run `git fetch --unshallow`", delivery.Target, h.Repo)
	} else if err != nil {
		return delivery, err
	}
	if _, err := h.Checks(ctx, target, nil); err != nil {
		return delivery, err
	}
	if delivery.Merge == "" || rules.MergeQueue {
		return delivery, nil
	}
	method, err := mergeMethod(delivery.Merge, rules)
	if method == github.MethodRebase {
		note.Printf("A rebase drops the merges that land the stories, so their evidence will be in the tag and not on %s.", delivery.Target)
	}
	return delivery, err
}

func mergeMethod(wanted sprints.MergeMethod, rules github.Rules) (github.MergeMethod, error) {
	for _, method := range []github.MergeMethod{github.MethodMerge, github.MethodSquash, github.MethodRebase} {
		if (wanted == sprints.MergeAllowed || string(wanted) == string(method)) && (rules.MergeQueue || slices.Contains(rules.MergeMethods, method)) {
			return method, nil
		}
	}
	return "", fmt.Errorf("the repository does not allow --merge=%s: it allows %s", wanted, cmp.Or(strings.Trim(fmt.Sprint(rules.MergeMethods), "[]"), "no method"))
}

// pushRemote is where a delivery's head branch lives.
func (h *Hub) pushRemote(delivery sprints.Delivery) *gitops.Remote {
	if delivery.Fork == "" {
		return h.Remote
	}
	return h.Remote.At(delivery.Fork)
}

// Fetch brings one of the remote's refs here, and returns its commit.
func (h *Hub) Fetch(ctx context.Context, ref gitops.Ref) (gitops.Hash, error) {
	return fetch(ctx, h.repo, h.Remote, ref)
}

// fetchedRoot holds the last fetched commit of each remote ref, so that git keeps it.
const fetchedRoot = "refs/scrum/fetched/"

// fetch returns "" for a ref that the remote does not have.
func fetch(ctx context.Context, repo *gitops.Repository, remote *gitops.Remote, ref gitops.Ref) (gitops.Hash, error) {
	copied := gitops.Ref(fetchedRoot + gitops.RefSafe(string(ref)))
	err := remote.Fetch(ctx, gitops.Refspec{From: string(ref), To: copied})
	if errors.Is(err, gitops.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return repo.ReadRef(ctx, copied)
}

// NamedPull reads the pull request that the user named by its number or its URL.
func NamedPull(ctx context.Context, hub *Hub, name string) (github.PullRequest, error) {
	home, number, err := github.ParsePull(name, hub.Repo)
	if err != nil {
		return github.PullRequest{}, err
	}
	if !home.Is(hub.Repo) {
		return github.PullRequest{}, fmt.Errorf("that pull request is in %s, and this is a clone of %s: run scrum in a clone of that repository", home, hub.Repo)
	}
	return hub.Pull(ctx, number)
}

// TakeOver fetches and pins what a sprint needs to continue another sprint's pull request.
func (h *Hub) TakeOver(ctx context.Context, state sprints.State, from sprints.ID, pr github.PullRequest) (taken sprints.Takeover, err error) {
	taken = sprints.Takeover{From: from, Number: pr.Number, URL: pr.URL, Branch: pr.Head.Name}
	if taken.Head, err = h.Fetch(ctx, pr.HeadRef()); err != nil {
		return taken, err
	}
	base, err := h.baseOf(ctx, pr)
	if err != nil {
		return taken, err
	}
	if taken.Head == "" || base == "" {
		return taken, fmt.Errorf("the commits of %s are not on the remote %s: try again in a moment", pr.URL, h.Remote.Name)
	}
	if pr.State == github.StateMerged {
		taken.Merged = mergedBy(pr)
		if taken.Completes, err = h.repo.IsAncestor(ctx, pr.MergeCommit, state.Tip); err != nil || taken.Completes {
			return taken, err
		}
	}
	if taken.Work, err = h.squash(ctx, base, taken); err != nil {
		return taken, err
	}
	pin := func(commit gitops.Hash) gitops.RefUpdate {
		return gitops.RefUpdate{Ref: journal.SharedRef(state.ID, commit), New: commit, Force: true}
	}
	return taken, h.repo.UpdateRefs(ctx, pin(taken.Head), pin(taken.Work))
}

// baseOf returns the tip of a pull request's base, as it was before any merge.
func (h *Hub) baseOf(ctx context.Context, pr github.PullRequest) (gitops.Hash, error) {
	if pr.State != github.StateMerged {
		return h.Fetch(ctx, gitops.BranchRef(pr.Base.Name))
	}
	// The base may have been deleted since.
	if err := h.Remote.Fetch(ctx, gitops.Refspec{From: string(pr.MergeCommit), To: fetchedRoot + "merge"}); err != nil {
		return "", err
	}
	return h.repo.Resolve(ctx, string(pr.MergeCommit)+"^")
}

// squash makes one commit of a pull request's changes, without the old sprint's documents and history.
func (h *Hub) squash(ctx context.Context, base gitops.Hash, taken sprints.Takeover) (gitops.Hash, error) {
	shared, err := h.repo.MergeBase(ctx, base, taken.Head)
	if err != nil {
		return "", err
	}
	commit := func(of gitops.Hash, message string, parents ...gitops.Hash) (gitops.Hash, error) {
		tree, err := product.Tree(ctx, h.repo, of, []string{taken.From.Dir()})
		if err != nil {
			return "", err
		}
		return h.repo.CommitTree(ctx, gitops.CommitOptions{Tree: tree, Parents: parents, Message: message})
	}
	before, err := commit(shared, fmt.Sprintf("The product before #%d\n", taken.Number))
	if err != nil {
		return "", err
	}
	return commit(taken.Head, fmt.Sprintf("Take over the work of #%d\n", taken.Number), before)
}

// storyBranch names the head branch of a story's pull request.
func storyBranch(state sprints.State, id backlog.StoryID) string {
	if pull := state.Pull(id); pull.IsTakenOver() {
		return pull.Takeover.Branch
	}
	return caller.StoryBranch(state, id)
}
