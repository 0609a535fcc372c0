package provenance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Explanation says which sprints are behind a line or a file.
type Explanation struct {
	// Path is relative to the top of the repository, and Line is 0 for a whole file.
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	// Commit last changed the line.
	Commit gitops.Hash `json:"commit,omitempty"`
	// Sources are oldest first. There are none for what comes from no sprint.
	Sources []Source `json:"sources"`
	// Notes say how far the answer goes, and what would make it better.
	Notes []string `json:"notes"`
}

// Source is a sprint's part in a line or a file.
type Source struct {
	Sprint sprints.ID `json:"sprint"`
	Goal   string     `json:"goal"`
	// Tag is empty where this clone lacks it.
	Tag string `json:"tag,omitempty"`
	// Open means that the sprint has not closed, so the answer is from its journal.
	Open bool `json:"open,omitempty"`
	// Record is the commit that has the sprint's documents.
	Record gitops.Hash `json:"record"`
	// Merged means that the checkout has the sprint's own commits.
	Merged bool `json:"merged"`
	// Merge is nil where only the sprint is known, and Story for an adoption too.
	Merge *manifest.Merge `json:"merge,omitempty"`
	Story *Story          `json:"story,omitempty"`
}

// Story is what a change was for, and what was found of it.
type Story struct {
	ID       backlog.StoryID `json:"id"`
	Title    string          `json:"title"`
	Kind     backlog.Kind    `json:"kind"`
	Dropped  bool            `json:"dropped"`
	Criteria []Criterion     `json:"criteria"`
	// Tests has each criterion's tests, and Warnings what the proofs of its landings hold against its tests.
	Tests    pipeline.Table     `json:"tests,omitempty"`
	Warnings []pipeline.Warning `json:"warnings,omitempty"`
	// Proof is that of its first landing, the only one that needs a test.
	Proof *pipeline.Proof `json:"proof,omitempty"`
	// Evidence is the directory that holds the reviews, in the sprint's record.
	Evidence string `json:"evidence"`
}

// Criterion is an acceptance criterion, with the audit's ruling if there is one.
type Criterion struct {
	backlog.Criterion
	Ruling   verdicts.Verdict `json:"ruling,omitempty"`
	Evidence string           `json:"evidence,omitempty"`
}

// explainer is the search behind one Explanation.
type explainer struct {
	Explanation
	repo    *gitops.Repository
	head    gitops.Hash
	sprints []*record
}

// Why explains a line of a file in the checkout, or with line 0 the whole file.
// The path is relative to the top of the repository. It reads the manifests as
// they are, and verifies nothing.
func Why(ctx context.Context, repo *gitops.Repository, path string, line int) (_ Explanation, err error) {
	e := &explainer{Explanation: Explanation{Path: path, Line: line, Sources: []Source{}, Notes: []string{}}, repo: repo}
	if e.head, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, gitops.ErrNotFound) {
		return Explanation{}, sprints.Refuse("the checkout has no commit yet, so nothing in it comes from a sprint")
	} else if err != nil {
		return Explanation{}, err
	}
	unread, err := e.readSprints(ctx)
	if err != nil {
		return Explanation{}, fmt.Errorf("read the sprints: %w", err)
	}
	if line == 0 {
		err = e.explainFile(ctx)
	} else {
		err = e.explainLine(ctx)
	}
	if err != nil {
		return Explanation{}, err
	}
	for _, sprint := range e.sprints {
		if len(e.Sources) == 0 && sprint.brought == nil {
			e.note("This clone lacks the commits of %s, so that sprint cannot be ruled out: fetch the tag %s.", sprint.Sprint, sprint.Tag)
		}
	}
	if len(e.sprints)+len(unread) == 0 {
		e.note("This clone has no close tag. If a sprint ran in another, `git fetch --tags` or `scrum sync` brings its record.")
	}
	e.Notes = append(e.Notes, unread...)
	shallow, err := repo.Shallow(ctx)
	if shallow {
		e.note("This clone is shallow, so the answer may be incomplete: %s.", unshallow)
	}
	return e.Explanation, err
}

func (e *explainer) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *explainer) onDisk() bool {
	_, err := os.Lstat(filepath.Join(e.repo.Root, e.Path))
	return err == nil
}

// explainFile lists each story that changed the file, with its last landing that did.
func (e *explainer) explainFile(ctx context.Context) error {
	touched, err := e.repo.Touched(ctx, e.head, e.Path)
	if err != nil {
		return err
	}
	for _, sprint := range e.sprints {
		if err := e.explainFileIn(ctx, sprint, touched); err != nil {
			return err
		}
	}
	if len(e.Sources)+len(touched) == 0 && !e.onDisk() {
		return fmt.Errorf("there is no file %s in the checkout, in its history or in a closed sprint", e.Path)
	}
	return nil
}

func (e *explainer) explainFileIn(ctx context.Context, sprint *record, touched []gitops.Hash) error {
	merges, err := e.mergesOfFile(ctx, sprint, touched)
	if err == nil && len(merges) == 0 && sprint.brought == nil {
		_, err = e.blameSquash(ctx, sprint, touched...)
	}
	if err != nil || len(merges) == 0 {
		return err
	}
	for _, merge := range merges {
		if err := e.credit(ctx, sprint, &merge); err != nil {
			return err
		}
	}
	presence, err := e.presence(ctx, sprint)
	switch presence {
	case tags.Copied:
		e.note("%s was squashed or rebased into this checkout, so its stories were read from its own commits.", sprint.Sprint)
	case tags.Absent:
		e.note("This checkout does not contain %s.", sprint.name())
	case tags.Merged:
	}
	return err
}

// mergesOfFile also finds, by the commits that touched the file, the stories that knew it by an older name.
func (e *explainer) mergesOfFile(ctx context.Context, sprint *record, touched []gitops.Hash) ([]manifest.Merge, error) {
	var found []manifest.Merge
	for _, merge := range sprint.Merges {
		changes, err := changed(ctx, e.repo, merge.Commit, e.Path)
		if err != nil {
			return nil, err
		}
		changes = changes || slices.ContainsFunc(touched, func(commit gitops.Hash) bool { return sprint.brought[commit].Commit == merge.Commit })
		earlier := slices.IndexFunc(found, func(m manifest.Merge) bool { return m.Story != "" && m.Story == merge.Story })
		switch {
		case !changes:
		case earlier < 0:
			found = append(found, merge)
		case merge.Kind == manifest.Landing:
			found[earlier] = merge
		}
	}
	return found, nil
}

// blameSquash names a sprint whose own commits are gone, if one of these brought its manifest.
func (e *explainer) blameSquash(ctx context.Context, sprint *record, commits ...gitops.Hash) (bool, error) {
	for _, commit := range commits {
		if brought, err := changed(ctx, e.repo, commit, sprint.Sprint.Dir()+"/"+manifest.FileName); err != nil {
			return false, err
		} else if brought {
			e.note("%s was squashed into %s, and this clone lacks its own commits, so the story is unknown. "+
				"Fetch the tag %s, or read %s/stories.md.", sprint.Sprint, commit.Short(), sprint.Tag, sprint.Sprint.Dir())
			return true, e.credit(ctx, sprint, nil)
		}
	}
	return false, nil
}

// unshallow is the fix for a shallow clone.
const unshallow = "run `git fetch --unshallow --tags`"

// changed reports whether a commit changed a path against its first parent. It
// reports false if that is unknown, at the edge of a shallow clone.
func changed(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, name string) (bool, error) {
	parent := commit + "^"
	_, err := repo.Entry(ctx, parent, ".")
	if err != nil {
		return false, ignoreMissing(err)
	}
	same, err := sameEntry(ctx, repo, parent, commit, name)
	return !same, err
}

func sameEntry(ctx context.Context, repo *gitops.Repository, a, b gitops.Hash, name string) (bool, error) {
	first, errFirst := repo.Entry(ctx, a, name)
	second, errSecond := repo.Entry(ctx, b, name)
	return first == second, errors.Join(ignoreMissing(errFirst), ignoreMissing(errSecond))
}

func ignoreMissing(err error) error {
	if errors.Is(err, gitops.ErrNotFound) {
		return nil
	}
	return err
}
