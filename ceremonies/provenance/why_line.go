package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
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
	for _, sprint := range e.sprints {
		if err := e.explainPending(ctx, sprint, origin); err != nil {
			return err
		}
	}
	return nil
}

func (e *explainer) explainOrigin(ctx context.Context, origin gitops.Origin) error {
	if found, err := e.creditCommit(ctx, origin.Commit); err != nil || found {
		return err
	}
	for _, sprint := range slices.Backward(e.sprints) {
		if found, err := e.explainSquashed(ctx, sprint, origin); err != nil || found {
			return err
		}
	}
	return nil
}

// explainPending adds what a sprint that is not merged yet does to the line.
func (e *explainer) explainPending(ctx context.Context, sprint *record, origin gitops.Origin) error {
	if pending, err := e.pending(ctx, sprint); err != nil || !pending {
		return err
	}
	line, commit, err := e.rewriting(ctx, sprint, origin)
	if merge, found := sprint.brought[commit]; found {
		e.note("This checkout does not contain %s, which rewrites this line: it is line %d of the file in %s.", sprint.name(), line, sprint.place())
		return e.credit(ctx, sprint, &merge)
	}
	if len(e.Sources) == 0 {
		e.note("%s changes this file, and is not merged here: leave out the line to see its stories.", sprint.Sprint)
	}
	return ignoreMissing(err)
}

// pending reports whether a sprint changes the file, and the checkout lacks its work.
func (e *explainer) pending(ctx context.Context, sprint *record) (bool, error) {
	if same, err := sameEntry(ctx, e.repo, sprint.Base, sprint.Parent, e.Path); err != nil || same || sprint.brought == nil {
		return false, err
	}
	presence, err := e.presence(ctx, sprint)
	return presence == tags.Absent, err
}

// rewriting returns the line that takes this one's place in the sprint, and its commit, if there is one.
func (e *explainer) rewriting(ctx context.Context, sprint *record, origin gitops.Origin) (int, gitops.Hash, error) {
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

// creditCommit adds the merge that brought a commit in, if there is one. What one
// sprint adopted may be another's story, and then that counts.
func (e *explainer) creditCommit(ctx context.Context, commit gitops.Hash) (bool, error) {
	for _, adopted := range []bool{false, true} {
		for _, sprint := range e.sprints {
			if merge, ok := sprint.brought[commit]; ok && adopted == (merge.Kind == manifest.Adoption) {
				return true, e.credit(ctx, sprint, &merge)
			}
		}
	}
	return false, nil
}

// explainUnmerged looks for the line in a sprint that is not merged yet.
func (e *explainer) explainUnmerged(ctx context.Context, sprint *record) (found bool, err error) {
	if pending, err := e.pending(ctx, sprint); err != nil || !pending {
		return false, err
	}
	if e.Commit, err = e.repo.Blame(ctx, sprint.Parent, e.Path, e.Line); err != nil {
		return false, ignoreMissing(err)
	}
	e.note("This checkout does not contain %s, so this is line %d of the file as it is in %s.", sprint.name(), e.Line, sprint.place())
	_, err = e.creditCommit(ctx, e.Commit)
	return true, err
}

// explainAbsent explains a line that the checkout lacks.
func (e *explainer) explainAbsent(ctx context.Context) error {
	for _, sprint := range slices.Backward(e.sprints) {
		if found, err := e.explainUnmerged(ctx, sprint); err != nil || found {
			return err
		}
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
func (e *explainer) explainSquashed(ctx context.Context, sprint *record, origin gitops.Origin) (bool, error) {
	if sprint.brought == nil {
		return e.blameSquash(ctx, sprint, origin.Commit)
	}
	for _, version := range slices.Concat([]*record{sprint}, sprint.earlier) {
		line, commit, err := e.original(ctx, version, origin)
		if ignoreMissing(err) != nil {
			return false, err
		}
		if merge, found := sprint.brought[commit]; found {
			e.note("%s is not one of %s's own commits, which were squashed or rebased. The story is inferred: "+
				"it wrote the same line, as line %d of the file in %s.", origin.Commit.Short(), sprint.Sprint, line, version.place())
			return true, e.credit(ctx, sprint, &merge)
		}
	}
	return false, nil
}

// original returns the line of the sprint's file that this one is a copy of, and its commit, if there is one.
func (e *explainer) original(ctx context.Context, sprint *record, origin gitops.Origin) (int, gitops.Hash, error) {
	if same, err := sameEntry(ctx, e.repo, sprint.Base, sprint.Parent, origin.Path); err != nil || same {
		return 0, "", err
	}
	presence, err := e.presence(ctx, sprint)
	if err != nil || presence == tags.Merged {
		return 0, "", err
	}
	// Without the sprint's work or its very file, a line that equals one of its own is a coincidence.
	if same, err := sameEntry(ctx, e.repo, origin.Commit, sprint.Parent, origin.Path); err != nil || presence == tags.Absent && !same {
		return 0, "", err
	}
	hunks, err := e.repo.Hunks(ctx, origin.Commit, sprint.Parent, origin.Path)
	line, kept := follow(hunks, origin.Line)
	if err != nil || !kept {
		return 0, "", err
	}
	commit, err := e.repo.Blame(ctx, sprint.Parent, origin.Path, line)
	return line, commit, err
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
