package mergequeue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Writer renders documents from a state.
type Writer func(context.Context, sprints.State) ([]gitops.Edit, error)

// Publish records the facts, together with a commit of the documents as they
// stand after those facts.
func (q *Queue) Publish(ctx context.Context, message string, write Writer, facts ...sprints.Fact) error {
	return q.inTurn(ctx, func(state sprints.State) error {
		edits, err := render(ctx, state, write, facts...)
		if err != nil {
			return err
		}
		recorded, err := q.record(ctx, state, state.Tip, message, edits)
		if err != nil {
			return err
		}
		return q.advance(ctx, append(recorded, facts...)...)
	})
}

func render(ctx context.Context, state sprints.State, write Writer, facts ...sprints.Fact) ([]gitops.Edit, error) {
	after, err := state.After(facts...)
	if err != nil {
		return nil, err
	}
	return write(ctx, after)
}

// record commits the edited documents over a tip's product. It returns the fact
// to record, or none if nothing has changed. The commit also descends from the
// one before it, so that the record's ref is never forced.
func (q *Queue) record(ctx context.Context, state sprints.State, tip gitops.Hash, message string, edits []gitops.Edit) ([]sprints.Fact, error) {
	last, err := q.Repo.ReadCommit(ctx, cmp.Or(state.Record, state.Tip))
	if err != nil {
		return nil, err
	}
	switch documents, err := q.Repo.Entry(ctx, last.Tree, state.ID.Dir()); {
	case err == nil:
		edits = slices.Insert(edits, 0, gitops.Edit{Path: state.ID.Dir(), Entry: documents})
	case !errors.Is(err, gitops.ErrNotFound):
		return nil, err
	}
	tree, err := q.Repo.EditTree(ctx, tip, edits)
	if err != nil || tree == last.Tree {
		return nil, err
	}
	opts := gitops.CommitOptions{Tree: tree, Parents: []gitops.Hash{tip}, Message: message + "\n", Scratch: true, Time: time.Now()}
	if state.Record != "" {
		opts.Parents = append(opts.Parents, state.Record)
	}
	commit, err := BranchOf(q.Repo, state).commit(ctx, opts)
	return []sprints.Fact{sprints.Recorded{Commit: commit}}, err
}

// Seal writes the close commit: the tip with the final documents. Its further
// parents are the reviewed commits that the branch lacks, for `verify` to find.
func (q *Queue) Seal(ctx context.Context) error {
	return q.inTurn(ctx, func(state sprints.State) error {
		edits, err := render(ctx, state, q.Renderer.Close, sprints.Sealed{})
		if err != nil {
			return err
		}
		opts := gitops.CommitOptions{}
		if opts.Tree, err = q.Repo.EditTree(ctx, state.Tip, edits); err != nil {
			return err
		}
		if opts.Parents, err = q.closeParents(ctx, state); err != nil {
			return err
		}
		if opts.Message, err = q.Repo.SignOff(ctx, "Close "+string(state.ID)+"\n"); err != nil {
			return err
		}
		commit, err := BranchOf(q.Repo, state).commit(ctx, opts)
		if err != nil {
			return err
		}
		if state.Config.Record == config.RecordOnBranch {
			return q.advance(ctx, sprints.Documented{From: state.Tip, Commit: commit}, sprints.Sealed{})
		}
		return q.advance(ctx, sprints.Sealed{Commit: commit})
	})
}

func (q *Queue) closeParents(ctx context.Context, state sprints.State) ([]gitops.Hash, error) {
	reviewed := immutable.Map(state.History, func(merge sprints.Merge) gitops.Hash { return merge.Work })
	squashed, err := q.Repo.NotIn(ctx, state.Tip, reviewed...)
	parents := []gitops.Hash{state.Tip}
	for _, commit := range reviewed {
		if squashed[commit] && !slices.Contains(parents, commit) {
			parents = append(parents, commit)
		}
	}
	return parents, err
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
