// Package mergequeue is the only thing that moves a sprint's branch, and commits its
// record. It lands one change at a time, and only one whose checks have passed, so
// the branch is never red.
package mergequeue

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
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

// inTurn does some work while nothing else can move the tip.
func (q *Queue) inTurn(ctx context.Context, work func(sprints.State) error) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.Sync(ctx); err != nil {
		return err
	}
	return work(q.Journal.State())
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

// Land puts a story's reviewed change on the sprint branch, and its evidence in
// the record. A conflict or a red merge is a *Rejection.
func (q *Queue) Land(ctx context.Context, story *sprints.Story) error {
	return q.inTurn(ctx, func(state sprints.State) error {
		merge := sprints.Merge{Story: story.ID, From: state.Tip, Work: story.Round().Claim.Commit}
		if err := q.merge(ctx, &merge, q.landing(ctx, state, story)); err != nil {
			return err
		}
		facts := []sprints.Fact{sprints.Landed{Merge: merge}}
		if story.Dropped || !state.IsSprint() {
			return q.advance(ctx, facts...)
		}
		state = q.Journal.State()
		evidence, err := q.Renderer.Evidence(state, story)
		if err != nil {
			return err
		}
		recorded, err := q.record(ctx, state, merge.Commit, "Land "+string(story.ID), evidence)
		if err != nil {
			return err
		}
		return q.advance(ctx, append(facts, recorded...)...)
	})
}

// landing describes the commit as which a story lands, except for its tree.
func (q *Queue) landing(ctx context.Context, state sprints.State, story *sprints.Story) gitops.CommitOptions {
	switch round := story.Round(); {
	case !state.Squashes():
		message := fmt.Sprintf("Merge branch '%s' into %s\n\n%s\n\nScrum-Sprint: %s\nScrum-Story: %s\n",
			caller.StoryBranch(state, story.ID), state.Branch, q.Subject(story.Title), state.ID, story.ID)
		return gitops.CommitOptions{Parents: []gitops.Hash{state.Tip, round.Claim.Commit}, Message: message}
	case round.Incoming != "":
		return gitops.CommitOptions{Parents: []gitops.Hash{state.Tip, round.Incoming}, Message: q.mergeSubject(ctx, round.Incoming)}
	default:
		return gitops.CommitOptions{Parents: []gitops.Hash{state.Tip}, Message: round.Claim.Message, Author: round.Claim.Author}
	}
}

// merge checks a merge, and then makes its commit. It sets the merge's Product and Commit.
func (q *Queue) merge(ctx context.Context, merge *sprints.Merge, commit gitops.CommitOptions) error {
	merged, err := q.Repo.Merge(ctx, merge.From, merge.Work, q.Journal.State().Rules.Hidden...)
	if err != nil {
		return err
	}
	if len(merged.Conflicts) > 0 {
		return &Rejection{Conflicts: merged.Conflicts}
	}
	commit.Tree = merged.Tree
	if merge.Product, err = product.Of(ctx, q.Repo, q.Journal.State(), merged.Tree); err != nil {
		return err
	}
	candidate := sync.OnceValues(func() (caller.Subject, error) { return q.candidate(ctx, *merge, commit) })
	// A story's own message has passed the hook at its claim.
	if len(commit.Parents) > 1 {
		subject, err := candidate()
		if err != nil {
			return err
		}
		if commit.Message, err = q.OwnMessage(ctx, subject, commit.Message); err != nil {
			return err
		}
	}
	if err := q.check(ctx, *merge, candidate); err != nil {
		return err
	}
	merge.Commit, err = BranchOf(q.Repo, q.Journal.State()).commit(ctx, commit)
	return err
}

// candidate makes an unsigned copy of a commit for jobs to run on. They take long,
// and a `git gc --prune=now` meanwhile would take a tree that no ref holds.
func (q *Queue) candidate(ctx context.Context, merge sprints.Merge, commit gitops.CommitOptions) (caller.Subject, error) {
	commit.Scratch = true
	held, err := BranchOf(q.Repo, q.Journal.State()).commit(ctx, commit)
	return caller.Subject{Story: merge.Story, Product: merge.Product, Parent: held}, err
}

// check runs the checks on a merge whose product has not passed them yet.
func (q *Queue) check(ctx context.Context, merge sprints.Merge, candidate func() (caller.Subject, error)) error {
	state := q.Journal.State()
	// CI has no pull request to check an adoption on, and sees it on the sprint's.
	if _, green := state.Green(merge.Product); green || merge.Story == "" && state.Config.ChecksRemotely() {
		return nil
	}
	subject, err := candidate()
	if err != nil {
		return err
	}
	results, err := q.Caller.Check(ctx, subject)
	if failure, failed := results.Failure(); err == nil && failed {
		return &Rejection{Failure: &failure}
	}
	return err
}
