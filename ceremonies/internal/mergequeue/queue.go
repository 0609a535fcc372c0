// Package mergequeue is the only thing that moves a sprint's branch. It merges one
// change at a time, and only a merge whose checks have passed, so the branch is
// never red.
package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

// Queue is a sprint's merge queue. It is safe for concurrent use.
type Queue struct {
	*session.Sprint

	// turn is held from reading the tip to moving it, and placing while the
	// branch follows the tip.
	turn, placing sync.Mutex
}

// Writer renders documents from a state.
type Writer func(context.Context, sprints.State) ([]gitops.Edit, error)

// Publish records the facts, together with a commit of the documents as they
// stand after those facts.
func (q *Queue) Publish(ctx context.Context, message string, write Writer, facts ...sprints.Fact) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); err != nil {
		return err
	}
	state := q.Journal.State()
	after, err := state.After(facts...)
	if err != nil {
		return err
	}
	edits, err := write(ctx, after)
	if err != nil {
		return err
	}
	documented, err := BranchOf(q.Repo, state).Document(ctx, message, edits)
	if err != nil {
		return err
	}
	return q.advance(ctx, append(documented, facts...)...)
}

// UpdatePlan commits the plan, if the user has changed it since its last commit.
func (q *Queue) UpdatePlan(ctx context.Context) error {
	state := q.Journal.State()
	if !state.PlanOutdated() {
		return nil
	}
	return q.Publish(ctx, "Replan "+string(state.ID), q.Renderer.Plan, sprints.PlanUpdated{Changes: len(state.Changes)})
}

// KeepPlan has plan.md follow changes as they come. It ignores errors, such
// as a branch that was moved: the driver runs into them too, and reports them.
func (q *Queue) KeepPlan(ctx context.Context) {
	for ctx.Err() == nil {
		_, changed := q.Journal.Watch()
		_ = q.UpdatePlan(context.WithoutCancel(ctx))
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}

// advance records facts that move the tip, and has the branch follow.
func (q *Queue) advance(ctx context.Context, facts ...sprints.Fact) error {
	if err := q.Journal.Record(ctx, facts...); err != nil {
		return err
	}
	return q.Sync(ctx)
}

// Rejection is a merge that the queue does not let through. Exactly one field is set.
type Rejection struct {
	Conflicts []string
	Failure   *pipeline.CheckResult
}

func (r *Rejection) Error() string {
	if r.Failure != nil {
		return "it merges cleanly, but on the merged tree " + templates.CheckFailure(*r.Failure)
	}
	return "it conflicts in " + strings.Join(r.Conflicts, ", ") + "."
}

// Land merges a story's reviewed commit, with its evidence, onto the sprint
// branch. A conflict or a red merge is a *Rejection.
func (q *Queue) Land(ctx context.Context, story *sprints.Story) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); err != nil {
		return err
	}
	merge := sprints.Merge{Story: story.ID, From: q.Journal.State().Tip, Work: story.Round().Claim.Commit}
	tree, err := q.try(ctx, &merge)
	if err != nil {
		return err
	}
	state := q.Journal.State()
	verb := "Land"
	if story.Dropped {
		verb = "Remove"
	} else if state.IsSprint() {
		evidence, err := q.Renderer.Evidence(state, story)
		if err != nil {
			return err
		}
		if tree, err = q.Repo.EditTree(ctx, tree, evidence); err != nil {
			return err
		}
	}
	message := fmt.Sprintf("%s %s: %s\n\nScrum-Sprint: %s\nScrum-Story: %s\n", verb, story.ID, q.Subject(story.Title), state.ID, story.ID)
	if merge.Commit, err = BranchOf(q.Repo, state).commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: message}); err != nil {
		return err
	}
	return q.advance(ctx, sprints.Landed{Merge: merge})
}

// Subject makes an agent's text one line of a commit message, which holds no
// local path and closes no issue on GitHub.
func (q *Queue) Subject(text string) string {
	if text = templates.Line(q.Journal.Paths().Shorten(text)); len(github.ClosesIssues(text)) > 0 {
		return github.Sanitize(text)
	}
	return text
}

// try merges and checks. It returns the merged tree, and sets the merge's product.
func (q *Queue) try(ctx context.Context, merge *sprints.Merge) (gitops.Hash, error) {
	merged, err := product.Merge(ctx, q.Repo, merge.From, merge.Work)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		return "", &Rejection{Conflicts: merged.Conflicts}
	}
	if merge.Product, err = product.Tree(ctx, q.Repo, merged.Tree); err != nil {
		return "", err
	}
	state := q.Journal.State()
	// CI has no pull request to check an adoption on, and sees it on the sprint's.
	if _, green := state.Green(merge.Product); green || merge.Story == "" && state.Config.ChecksRemotely() {
		return merged.Tree, nil
	}
	// Checks take long, and a `git gc --prune=now` meanwhile would take a tree that no ref holds.
	waiting := gitops.CommitOptions{Tree: merged.Tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: "A merge that waits for its checks\n", Scratch: true}
	held, err := BranchOf(q.Repo, state).commit(ctx, waiting)
	if err != nil {
		return "", err
	}
	results, err := q.Caller.Check(ctx, caller.Subject{Story: merge.Story, Product: merge.Product, Parent: held})
	if failure, failed := results.Failure(); err == nil && failed {
		return "", &Rejection{Failure: &failure}
	}
	return merged.Tree, err
}

// Adopt takes the commits that someone else put on the sprint branch through
// the queue. Where they cannot pass, the branch-moved stop says why.
func (q *Queue) Adopt(ctx context.Context) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); !caller.IsStop(err, sprints.CauseBranchMoved) {
		return err
	}
	state := q.Journal.State()
	found, err := q.Repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	if err != nil {
		return err
	}
	stop := BranchOf(q.Repo, state).moved(found)
	if why, err := q.unadoptable(ctx, found, state.Tip); err != nil || why != "" {
		stop.Detail += " There is nothing to adopt: " + why
		return cmp.Or(err, error(stop))
	}

	err = q.adopt(ctx, found, "")
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		stop.Detail += " That commit cannot be adopted: " + rejection.Error()
		return stop
	}
	return err
}

// TakeIn merges a commit from a remote onto the sprint branch. Origin says what
// it is. A conflict or a red merge is a *Rejection.
func (q *Queue) TakeIn(ctx context.Context, commit gitops.Hash, origin string) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); err != nil {
		return err
	}
	return q.adopt(ctx, commit, origin)
}

// Try finds out whether TakeIn would reject a commit, and moves nothing.
func (q *Queue) Try(ctx context.Context, commit gitops.Hash) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	_, err := q.try(ctx, &sprints.Merge{From: q.Journal.State().Tip, Work: commit})
	return err
}

// Follow moves the branch to the head that its author gave someone else's pull
// request, and records the facts with that.
func (q *Queue) Follow(ctx context.Context, head gitops.Hash, facts ...sprints.Fact) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	tree, err := product.Tree(ctx, q.Repo, head)
	if err != nil {
		return err
	}
	merge := sprints.Merge{From: q.Journal.State().Tip, Work: head, Commit: head, Product: tree, Origin: "the pull request's new head"}
	return q.advance(ctx, append([]sprints.Fact{sprints.Adopted{Merge: merge}, sprints.PullPushed{Commit: head, Head: head}}, facts...)...)
}

func (q *Queue) adopt(ctx context.Context, commit gitops.Hash, origin string) error {
	state := q.Journal.State()
	merge := sprints.Merge{From: state.Tip, Work: commit, Origin: origin}
	tree, err := q.try(ctx, &merge)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Adopt %s from outside the sprint\n\n", commit.Short())
	if origin != "" {
		message += "It is " + q.Subject(origin) + ".\n\n"
	}
	message += fmt.Sprintf("Scrum-Sprint: %s\n", state.ID)
	if merge.Commit, err = BranchOf(q.Repo, state).commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{merge.From, merge.Work}, Message: message}); err != nil {
		return err
	}
	return q.advance(ctx, sprints.Adopted{Merge: merge})
}

func (q *Queue) unadoptable(ctx context.Context, found, tip gitops.Hash) (why string, err error) {
	if found == "" {
		return "the branch is gone.", nil
	}
	base, err := q.Repo.MergeBase(ctx, found, tip)
	switch {
	case errors.Is(err, gitops.ErrNotFound):
		return "that commit shares no history with the sprint.", nil
	case base == found:
		return "the sprint has that commit already.", nil
	default:
		return "", err
	}
}
