// Package mergequeue is the only thing that moves a sprint's branch. It merges one
// change at a time, and only a merge whose checks have passed, so the branch is
// never red.
package mergequeue

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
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

// Document commits the edits on the tip, and returns the fact to record, or none if they change nothing.
func (b Branch) Document(ctx context.Context, message string, edits []gitops.Edit) ([]sprints.Fact, error) {
	tip, err := b.Repo.ReadCommit(ctx, b.Tip)
	if err != nil {
		return nil, err
	}
	tree, err := b.Repo.EditTree(ctx, tip.Tree, edits)
	if err != nil || tree == tip.Tree {
		return nil, err
	}
	commit, err := b.commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{tip.Hash}, Message: message + "\n"})
	return []sprints.Fact{sprints.Documented{From: tip.Hash, Commit: commit}}, err
}

// UpdatePlan commits the plan, if the user has changed it since its last commit.
func (q *Queue) UpdatePlan(ctx context.Context) error {
	state := q.Journal.State()
	if !state.PlanLags() {
		return nil
	}
	return q.Publish(ctx, "Replan "+string(state.ID), q.Renderer.Plan, sprints.PlanUpdated{Changes: len(state.Changes)})
}

// KeepPlan has plan.md follow changes as they come. What keeps it from that,
// such as a branch that was moved, is met and told by the ceremonies.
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

// commit makes a commit that is sure to be whole when the journal comes to name it.
func (b Branch) commit(ctx context.Context, opts gitops.CommitOptions) (gitops.Hash, error) {
	commit, err := b.Repo.CommitTree(ctx, opts)
	if err != nil {
		return "", err
	}
	if err := b.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: journal.CandidateRef(b.Journal), New: commit, Force: true}); err != nil {
		return "", err
	}
	return commit, b.Repo.ProtectFromPrune(ctx, commit)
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
	state, verb := q.Journal.State(), "Land"
	if story.Dropped {
		verb = "Remove"
	} else if !state.IsForeignPull() {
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
