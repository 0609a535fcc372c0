package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// DiffOptions say what to show of a sprint's work.
type DiffOptions struct {
	// Story is empty for all that has landed.
	Story backlog.StoryID
	// Stat asks for a line per file.
	Stat bool
	// Limit is the most bytes of one change, and 0 for no limit.
	Limit int
}

// Change is the difference between two commits, less the sprint's documents.
type Change struct {
	From gitops.Hash `json:"from"`
	To   gitops.Hash `json:"to"`
	// Landed means that To is on the sprint branch.
	Landed bool   `json:"landed"`
	Patch  string `json:"patch"`
	// Cut means that the patch is over the limit, and its end is missing.
	Cut bool `json:"-"`
}

// Diff returns what a sprint has changed. For a story that is each of its
// landings, and then the work that has not landed.
func Diff(ctx context.Context, repo *gitops.Repository, state sprints.State, opts DiffOptions) ([]Change, error) {
	changes := []Change{{From: state.DiffBase(), To: state.Tip, Landed: true}}
	if story := state.Story(opts.Story); story != nil {
		var err error
		if changes, err = changesOf(ctx, repo, state, story); err != nil {
			return nil, fmt.Errorf("find the work on %s: %w", story.ID, err)
		}
	}
	for i := range changes {
		if err := changes[i].fill(ctx, repo, state, opts); err != nil {
			return nil, fmt.Errorf("compare %s with %s: %w", changes[i].From.Short(), changes[i].To.Short(), err)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Patch == "" }), nil
}

func changesOf(ctx context.Context, repo *gitops.Repository, state sprints.State, story *sprints.Story) ([]Change, error) {
	var changes []Change
	for _, merge := range state.History {
		if merge.Story == story.ID {
			changes = append(changes, landedChange(story, merge))
		}
	}
	round := story.Round()
	if round.Head == "" || round.Landing != "" || round.Recalled || !story.Output.IsCode() {
		return changes, nil
	}
	work := cmp.Or(round.Draft, round.Head)
	// An implementer that is running is ahead of the journal.
	for _, call := range state.Calls.Running {
		if call.Story != story.ID {
			continue
		}
		if live := pool.CommitSoFar(ctx, repo, journal.CallDir(repo, state.ID, call.ID)); live != "" && live != round.Head {
			work = live
		}
	}
	base, err := repo.MergeBase(ctx, state.Tip, work)
	return append(changes, Change{From: base, To: work}), err
}

// landedChange leaves out what a landing merged in from outside the sprint.
func landedChange(story *sprints.Story, merge sprints.Merge) Change {
	for _, round := range story.Landings() {
		if round.Landing == merge.Commit && round.Claim.Shared != "" {
			return Change{From: round.Claim.Base, To: round.Claim.Commit, Landed: true}
		}
	}
	return Change{From: merge.From, To: merge.Commit, Landed: true}
}

func (c *Change) fill(ctx context.Context, repo *gitops.Repository, state sprints.State, opts DiffOptions) (err error) {
	patch := gitops.PatchOptions{Stat: opts.Stat, Limit: opts.Limit}
	if patch.From, err = product.Of(ctx, repo, state, c.From); err != nil {
		return err
	}
	if patch.To, err = product.Of(ctx, repo, state, c.To); err != nil {
		return err
	}
	c.Patch, c.Cut, err = repo.Patch(ctx, patch)
	return err
}
