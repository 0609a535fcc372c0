package provenance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/render"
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
	// Proof is that of its first landing, the only one that needs a test.
	Proof *pipeline.Proof `json:"proof,omitempty"`
	// Evidence is the directory that holds the reviews, in the merge's commit.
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
	sprints []*closed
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
	var unread []string
	if e.sprints, unread, err = readClosedSprints(ctx, repo, e.head); err != nil {
		return Explanation{}, fmt.Errorf("read the closed sprints: %w", err)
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
		merges, err := e.mergesOfFile(ctx, sprint, touched)
		if err != nil {
			return err
		}
		for _, merge := range merges {
			e.Sources = append(e.Sources, sprint.source(&merge))
		}
		switch {
		case len(merges) > 0 && !sprint.merged && sprint.inHead:
			e.note("%s was squashed or rebased into this checkout, so its stories were read from its own commits.", sprint.Sprint)
		case len(merges) > 0 && !sprint.merged:
			e.note("This checkout does not contain %s.", sprint.Sprint)
		case sprint.brought == nil:
			if _, err := e.blameSquash(ctx, sprint, touched...); err != nil {
				return err
			}
		}
	}
	if len(e.Sources)+len(touched) == 0 && !e.onDisk() {
		return fmt.Errorf("there is no file %s in the checkout, in its history or in a closed sprint", e.Path)
	}
	return nil
}

// mergesOfFile also finds, by the commits that touched the file, the stories that knew it by an older name.
func (e *explainer) mergesOfFile(ctx context.Context, sprint *closed, touched []gitops.Hash) ([]manifest.Merge, error) {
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
func (e *explainer) blameSquash(ctx context.Context, sprint *closed, commits ...gitops.Hash) (bool, error) {
	for _, commit := range commits {
		if brought, err := changed(ctx, e.repo, commit, sprint.Sprint.Dir()+"/"+manifest.FileName); err != nil {
			return false, err
		} else if brought {
			e.Sources = append(e.Sources, sprint.source(nil))
			e.note("%s was squashed into %s, and this clone lacks its own commits, so the story is unknown. "+
				"Fetch the tag %s, or read %s/stories.md.", sprint.Sprint, commit.Short(), sprint.Tag, sprint.Sprint.Dir())
			return true, nil
		}
	}
	return false, nil
}

// unshallow is the fix for a shallow clone.
const unshallow = "run `git fetch --unshallow --tags`"

// closed is a sprint whose manifest this clone has.
type closed struct {
	manifest.Manifest
	// tag is empty where only the checkout has the manifest, as when the branch was pushed without it.
	tag string
	// inHead means that the checkout has the sprint's manifest, and merged that it has its commits too.
	inHead, merged bool
	// brought gives the merge that brought each commit into the sprint. It is
	// nil where the clone lacks the sprint's history.
	brought map[gitops.Hash]manifest.Merge
}

// readClosedSprints reads the manifests in the close tags and at head, oldest sprint
// first. The notes name those that cannot be read.
func readClosedSprints(ctx context.Context, repo *gitops.Repository, head gitops.Hash) (all []*closed, notes []string, err error) {
	read := func(commit gitops.Hash, dir, tag string) error {
		manifest, _, err := tags.Read(ctx, repo, commit, dir)
		if sprints.IsRefusal(err) {
			notes = append(notes, fmt.Sprintf("A sprint was left out: in %s, %v.", commit.Short(), err))
			return nil
		}
		at := slices.IndexFunc(all, func(c *closed) bool { return c.Sprint == manifest.Sprint && c.Parent == manifest.Parent })
		if err == nil && at < 0 {
			all = append(all, &closed{Manifest: manifest, tag: tag, inHead: tag == ""})
		} else if err == nil && tag == "" {
			all[at].inHead = true
		}
		return err
	}
	found, err := tags.List(ctx, repo)
	for _, tag := range found {
		if tag.Commit != "" {
			err = errors.Join(err, read(tag.Commit, tag.Sprint.Dir(), tag.Name))
		}
	}
	names, _ := fs.Glob(repo.Files(ctx, head), path.Join(sprints.ID("*").Dir(), manifest.FileName))
	for _, name := range names {
		err = errors.Join(err, read(head, path.Dir(name), ""))
	}
	for _, sprint := range all {
		err = errors.Join(err, sprint.trace(ctx, repo, head))
	}
	slices.SortStableFunc(all, func(a, b *closed) int { return a.Sprint.Compare(b.Sprint) })
	return all, notes, err
}

func (c *closed) source(merge *manifest.Merge) Source {
	source := Source{Sprint: c.Sprint, Goal: c.Goal, Tag: c.tag, Merged: c.merged, Merge: merge}
	if merge == nil || merge.Story == "" {
		return source
	}
	story := c.Story(merge.Story)
	source.Story = &Story{
		ID: story.ID, Title: story.Title, Kind: story.Kind, Dropped: story.Dropped, Proof: c.MergesOf(story.ID)[0].Proof,
		Evidence: path.Join(c.Sprint.Dir(), render.EvidenceDir(story.ID)),
	}
	for _, criterion := range story.Criteria {
		ruling := c.Audit.Ruling(criterion.ID)
		source.Story.Criteria = append(source.Story.Criteria, Criterion{criterion, ruling.Verdict, ruling.Evidence})
	}
	return source
}

// trace works out which of the sprint's merges brought in each commit.
func (c *closed) trace(ctx context.Context, repo *gitops.Repository, head gitops.Hash) error {
	commits, err := repo.Commits(ctx, gitops.Range{From: c.Base, To: c.Parent})
	if errors.Is(err, gitops.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	unclaimed := map[gitops.Hash][]gitops.Hash{}
	for _, commit := range commits {
		unclaimed[commit.Hash] = commit.Parents
	}
	// The sprint's own line of commits is in every lane, and belongs to none.
	for hash := c.Parent; len(unclaimed[hash]) > 0; {
		parent := unclaimed[hash][0]
		delete(unclaimed, hash)
		hash = parent
	}
	c.brought = map[gitops.Hash]manifest.Merge{}
	for _, merge := range c.Merges {
		c.brought[merge.Commit] = merge
		for reached := []gitops.Hash{merge.Work}; len(reached) > 0; reached = reached[1:] {
			if parents, ok := unclaimed[reached[0]]; ok {
				delete(unclaimed, reached[0])
				c.brought[reached[0]] = merge
				reached = append(reached, parents...)
			}
		}
	}
	c.merged, err = repo.IsAncestor(ctx, c.Parent, head)
	return err
}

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
