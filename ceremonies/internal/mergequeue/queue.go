// Package mergequeue is the only thing that moves a sprint's branch. It merges one
// change at a time, and only a merge whose checks have passed, so the branch is
// never red.
package mergequeue

import (
	"context"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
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
	edits, err := preview(ctx, state, write, facts...)
	if err != nil {
		return err
	}
	tip, err := q.Repo.ReadCommit(ctx, state.Tip)
	if err != nil {
		return err
	}
	tree, err := q.Repo.EditTree(ctx, tip.Tree, edits)
	if err != nil {
		return err
	}
	if tree != tip.Tree {
		commit, err := q.commit(ctx, gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{tip.Hash}, Message: message + "\n"})
		if err != nil {
			return err
		}
		facts = append([]sprints.Fact{sprints.Documented{From: tip.Hash, Commit: commit}}, facts...)
	}
	return q.advance(ctx, facts...)
}

// UpdatePlan commits the plan, if the user has changed it since its last commit.
func (q *Queue) UpdatePlan(ctx context.Context) error {
	state := q.Journal.State()
	if !state.PlanLags() {
		return nil
	}
	return q.Publish(ctx, "Replan "+string(state.ID), q.Renderer.Plan, sprints.PlanUpdated{Changes: len(state.Changes)})
}

func preview(ctx context.Context, state sprints.State, write Writer, facts ...sprints.Fact) ([]gitops.Edit, error) {
	state, err := state.After(facts...)
	if err != nil {
		return nil, err
	}
	return write(ctx, state)
}

// commit makes a commit that is sure to be whole when the journal comes to name it.
func (q *Queue) commit(ctx context.Context, opts gitops.CommitOptions) (gitops.Hash, error) {
	commit, err := q.Repo.CommitTree(ctx, opts)
	if err != nil {
		return "", err
	}
	if err := q.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: journal.CandidateRef(q.Journal.State().ID), New: commit, Force: true}); err != nil {
		return "", err
	}
	return commit, q.Repo.ProtectFromPrune(ctx, commit)
}

// advance records facts that move the tip, and has the branch follow.
func (q *Queue) advance(ctx context.Context, facts ...sprints.Fact) error {
	if err := q.Journal.Record(ctx, facts...); err != nil {
		return err
	}
	return q.Sync(ctx)
}
