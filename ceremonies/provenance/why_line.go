package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

func (q *explainer) explainLine(ctx context.Context) error {
	origin, err := q.repo.BlameCheckout(ctx, q.Path, q.Line)
	switch {
	case errors.Is(err, gitops.ErrNotFound):
		return q.explainAbsent(ctx)
	case err != nil:
		return err
	case origin.Commit == "":
		q.note("The line is not committed.")
		return nil
	}
	q.Commit = origin.Commit
	if err := q.explainOrigin(ctx, origin); err != nil {
		return err
	}
	for _, sprint := range q.unmerged() {
		if err := q.explainPending(ctx, sprint, origin); err != nil {
			return err
		}
	}
	return nil
}

func (q *explainer) explainOrigin(ctx context.Context, origin gitops.Origin) error {
	if q.credit(origin.Commit) {
		return nil
	}
	for _, sprint := range slices.Backward(q.sprints) {
		if found, err := q.explainSquashed(ctx, sprint, origin); err != nil || found {
			return err
		}
	}
	return nil
}

// explainPending adds what a sprint that is not merged yet does to the line.
func (q *explainer) explainPending(ctx context.Context, sprint *closed, origin gitops.Origin) error {
	if same, err := sameEntry(ctx, q.repo, sprint.Base, sprint.Parent, q.Path); err != nil || same {
		return err
	}
	line, commit, err := q.rewriting(ctx, sprint, origin)
	if merge, found := sprint.brought[commit]; found {
		q.Sources = append(q.Sources, sprint.source(&merge))
		q.note("This checkout does not contain %s, which rewrites this line: it is line %d of the file in %s.", sprint.Sprint, line, sprint.tag)
	} else if len(q.Sources) == 0 {
		q.note("%s changes this file, and is not merged here: leave out the line to see its stories.", sprint.Sprint)
	}
	return ignoreMissing(err)
}

// rewriting returns the line that takes this one's place in the sprint, and its commit, if there is one.
func (q *explainer) rewriting(ctx context.Context, sprint *closed, origin gitops.Origin) (int, gitops.Hash, error) {
	if seen, err := q.repo.IsAncestor(ctx, origin.Commit, sprint.Parent); err != nil || !seen {
		return 0, "", err
	}
	hunks, err := q.repo.Hunks(ctx, origin.Commit, sprint.Parent, origin.Path)
	for _, hunk := range hunks {
		if into := origin.Line - hunk.OldStart; into >= 0 && into < len(hunk.Old) && len(hunk.New) > 0 {
			line := hunk.NewStart + min(into, len(hunk.New)-1)
			commit, err := q.repo.Blame(ctx, sprint.Parent, origin.Path, line)
			return line, commit, err
		}
	}
	return 0, "", err
}

// credit adds the merge that brought a commit in, if there is one. What one
// sprint adopted may be another's story, and then that counts.
func (q *explainer) credit(commit gitops.Hash) bool {
	for _, adopted := range []bool{false, true} {
		for _, sprint := range q.sprints {
			if merge, ok := sprint.brought[commit]; ok && adopted == (merge.Kind == manifest.Adoption) {
				q.Sources = append(q.Sources, sprint.source(&merge))
				return true
			}
		}
	}
	return false
}

// unmerged lists the sprints that the checkout has nothing of, oldest first.
func (q *explainer) unmerged() []*closed {
	return immutable.Filter(q.sprints, func(c *closed) bool { return !c.merged && !c.inHead && c.brought != nil })
}

// explainAbsent looks in the sprints that are not merged yet for a line that the checkout lacks.
func (q *explainer) explainAbsent(ctx context.Context) error {
	for _, sprint := range slices.Backward(q.unmerged()) {
		commit, err := q.repo.Blame(ctx, sprint.Parent, q.Path, q.Line)
		if errors.Is(err, gitops.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		q.Commit = commit
		q.credit(commit)
		q.note("This checkout does not contain %s, so this is line %d of the file as it is in %s.", sprint.Sprint, q.Line, sprint.tag)
		return nil
	}
	switch entry, err := q.repo.Entry(ctx, q.head, q.Path); {
	case ignoreMissing(err) != nil:
		return err
	case !q.onDisk():
		return fmt.Errorf("there is no file %s in the checkout: without a line, scrum why also looks in the history", q.Path)
	case entry.Mode == 0:
		q.note("The file is not committed.")
		return nil
	default:
		return fmt.Errorf("%s has no line %d", q.Path, q.Line)
	}
}

// explainSquashed looks for the line in a sprint that reached the checkout as other commits than its own.
func (q *explainer) explainSquashed(ctx context.Context, sprint *closed, origin gitops.Origin) (bool, error) {
	if sprint.brought == nil {
		return q.blameSquash(ctx, sprint, origin.Commit)
	}
	// Without its manifest or its very file, a line that equals a sprint's is a coincidence.
	same, err := sameEntry(ctx, q.repo, origin.Commit, sprint.Parent, origin.Path)
	if err != nil || sprint.merged || !sprint.inHead && !same {
		return false, err
	}
	hunks, err := q.repo.Hunks(ctx, origin.Commit, sprint.Parent, origin.Path)
	line, kept := follow(hunks, origin.Line)
	if err != nil || !kept {
		return false, err
	}
	commit, err := q.repo.Blame(ctx, sprint.Parent, origin.Path, line)
	merge, found := sprint.brought[commit]
	if found {
		q.Sources = append(q.Sources, sprint.source(&merge))
		q.note("%s is not one of %s's own commits, which were squashed or rebased. The story is inferred: "+
			"it wrote the same line, as line %d of the file that the sprint closed with.", origin.Commit.Short(), sprint.Sprint, line)
	}
	return found, ignoreMissing(err)
}

// follow returns where a line of a file is after the hunks, unless they change it.
func follow(hunks []gitops.Hunk, line int) (moved int, kept bool) {
	moved = line
	for _, hunk := range hunks {
		switch {
		case line >= hunk.OldStart+max(len(hunk.Old), 1):
			moved += len(hunk.New) - len(hunk.Old)
		case line >= hunk.OldStart && len(hunk.Old) > 0:
			return 0, false
		}
	}
	return moved, true
}
