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

func (e *explainer) explainLine(ctx context.Context) error {
	origin, err := e.repo.BlameCheckout(ctx, e.Path, e.Line)
	switch {
	case errors.Is(err, gitops.ErrNotFound):
		return e.explainAbsent(ctx)
	case err != nil:
		return err
	case origin.Commit == "":
		e.note("The line is not committed.")
		return nil
	}
	e.Commit = origin.Commit
	if err := e.explainOrigin(ctx, origin); err != nil {
		return err
	}
	for _, sprint := range e.unmerged() {
		if err := e.explainPending(ctx, sprint, origin); err != nil {
			return err
		}
	}
	return nil
}

func (e *explainer) explainOrigin(ctx context.Context, origin gitops.Origin) error {
	if e.credit(origin.Commit) {
		return nil
	}
	for _, sprint := range slices.Backward(e.sprints) {
		if found, err := e.explainSquashed(ctx, sprint, origin); err != nil || found {
			return err
		}
	}
	return nil
}

// explainPending adds what a sprint that is not merged yet does to the line.
func (e *explainer) explainPending(ctx context.Context, sprint *closed, origin gitops.Origin) error {
	if same, err := sameEntry(ctx, e.repo, sprint.Base, sprint.Parent, e.Path); err != nil || same {
		return err
	}
	line, commit, err := e.rewriting(ctx, sprint, origin)
	if merge, found := sprint.brought[commit]; found {
		e.Sources = append(e.Sources, sprint.source(&merge))
		e.note("This checkout does not contain %s, which rewrites this line: it is line %d of the file in %s.", sprint.Sprint, line, sprint.tag)
	} else if len(e.Sources) == 0 {
		e.note("%s changes this file, and is not merged here: leave out the line to see its stories.", sprint.Sprint)
	}
	return ignoreMissing(err)
}

// rewriting returns the line that takes this one's place in the sprint, and its commit, if there is one.
func (e *explainer) rewriting(ctx context.Context, sprint *closed, origin gitops.Origin) (int, gitops.Hash, error) {
	if seen, err := e.repo.IsAncestor(ctx, origin.Commit, sprint.Parent); err != nil || !seen {
		return 0, "", err
	}
	hunks, err := e.repo.Hunks(ctx, origin.Commit, sprint.Parent, origin.Path)
	for _, hunk := range hunks {
		if into := origin.Line - hunk.OldStart; into >= 0 && into < len(hunk.Old) && len(hunk.New) > 0 {
			line := hunk.NewStart + min(into, len(hunk.New)-1)
			commit, err := e.repo.Blame(ctx, sprint.Parent, origin.Path, line)
			return line, commit, err
		}
	}
	return 0, "", err
}

// credit adds the merge that brought a commit in, if there is one. What one
// sprint adopted may be another's story, and then that counts.
func (e *explainer) credit(commit gitops.Hash) bool {
	for _, adopted := range []bool{false, true} {
		for _, sprint := range e.sprints {
			if merge, ok := sprint.brought[commit]; ok && adopted == (merge.Kind == manifest.Adoption) {
				e.Sources = append(e.Sources, sprint.source(&merge))
				return true
			}
		}
	}
	return false
}

// unmerged lists the sprints that the checkout has nothing of, oldest first.
func (e *explainer) unmerged() []*closed {
	return immutable.Filter(e.sprints, func(c *closed) bool { return !c.merged && !c.inHead && c.brought != nil })
}

// explainAbsent looks in the sprints that are not merged yet for a line that the checkout lacks.
func (e *explainer) explainAbsent(ctx context.Context) error {
	for _, sprint := range slices.Backward(e.unmerged()) {
		commit, err := e.repo.Blame(ctx, sprint.Parent, e.Path, e.Line)
		if errors.Is(err, gitops.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		e.Commit = commit
		e.credit(commit)
		e.note("This checkout does not contain %s, so this is line %d of the file as it is in %s.", sprint.Sprint, e.Line, sprint.tag)
		return nil
	}
	switch entry, err := e.repo.Entry(ctx, e.head, e.Path); {
	case ignoreMissing(err) != nil:
		return err
	case !e.onDisk():
		return fmt.Errorf("there is no file %s in the checkout: without a line, scrum why also looks in the history", e.Path)
	case entry.Mode == 0:
		e.note("The file is not committed.")
		return nil
	default:
		return fmt.Errorf("%s has no line %d", e.Path, e.Line)
	}
}

// explainSquashed looks for the line in a sprint that reached the checkout as other commits than its own.
func (e *explainer) explainSquashed(ctx context.Context, sprint *closed, origin gitops.Origin) (bool, error) {
	if sprint.brought == nil {
		return e.blameSquash(ctx, sprint, origin.Commit)
	}
	// Without its manifest or its very file, a line that equals a sprint's is a coincidence.
	same, err := sameEntry(ctx, e.repo, origin.Commit, sprint.Parent, origin.Path)
	if err != nil || sprint.merged || !sprint.inHead && !same {
		return false, err
	}
	hunks, err := e.repo.Hunks(ctx, origin.Commit, sprint.Parent, origin.Path)
	line, kept := follow(hunks, origin.Line)
	if err != nil || !kept {
		return false, err
	}
	commit, err := e.repo.Blame(ctx, sprint.Parent, origin.Path, line)
	merge, found := sprint.brought[commit]
	if found {
		e.Sources = append(e.Sources, sprint.source(&merge))
		e.note("%s is not one of %s's own commits, which were squashed or rebased. The story is inferred: "+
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
