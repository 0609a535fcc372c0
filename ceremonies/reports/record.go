package reports

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Record is where a sprint's documents are.
type Record struct {
	Sprint sprints.ID `json:"sprint"`
	// Tag is empty for an open sprint, and where this clone lacks it.
	Tag    string      `json:"tag,omitempty"`
	Commit gitops.Hash `json:"commit"`
}

// FindRecord returns the record at the close tag that the user named, or the latest of
// the sprint, which by default is the one that Report would read. A plain clone is enough.
func FindRecord(ctx context.Context, repo *gitops.Repository, name string) (Record, error) {
	if tag, ok := tags.Named(ctx, repo, name); ok {
		return Record{Sprint: tag.Sprint, Tag: tag.Name, Commit: tag.Commit}, nil
	}
	id, err := findJournal(ctx, repo, name)
	if err != nil {
		return Record{}, err
	}
	if id == "" {
		closed, err := findClosed(ctx, repo, name)
		if _, isTag := sprints.ParseTag(name); err == nil && isTag && closed.Tag != name {
			err = errUnknownSprint(name)
		}
		return recordAt(ctx, repo, closed.Sprint, closed.Commit, closed.Tag), err
	}
	state, err := inspect.State(ctx, repo, id)
	if err != nil {
		return Record{}, err
	}
	// A tag's name stands for that close, and not for a later one.
	if i := slices.IndexFunc(state.Tags, func(tag sprints.CloseTag) bool { return tag.Name == name }); i >= 0 {
		return Record{Sprint: id, Commit: state.Tags[i].Commit}, nil
	} else if _, isTag := sprints.ParseTag(name); isTag {
		return Record{}, errUnknownSprint(name)
	}
	return recordAt(ctx, repo, id, state.Documents(), state.Tag().Name), nil
}

func recordAt(ctx context.Context, repo *gitops.Repository, id sprints.ID, commit gitops.Hash, tagName string) Record {
	if tag, ok := tags.Named(ctx, repo, tagName); !ok || tag.Commit != commit {
		tagName = ""
	}
	return Record{Sprint: id, Tag: tagName, Commit: commit}
}

// Sprints lists those that have a journal or a close tag here, oldest first.
func Sprints(ctx context.Context, repo *gitops.Repository) ([]sprints.ID, error) {
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return nil, err
	}
	tagged, err := tags.List(ctx, repo)
	for _, tag := range tagged {
		ids = append(ids, tag.Sprint)
	}
	slices.SortFunc(ids, sprints.ID.Compare)
	return slices.Compact(ids), err
}

// NamesSprint reports whether a word that the user typed stands for a sprint or a close tag, and not for a document.
func NamesSprint(ctx context.Context, repo *gitops.Repository, word string) bool {
	if _, _, isPath := SplitPath(word); isPath {
		return false
	}
	_, isTag := tags.SprintOf(ctx, repo, word)
	if id := sprints.ParseID(word); isTag || !id.IsNamed() {
		return true
	}
	ids, _ := Sprints(ctx, repo)
	return slices.Contains(ids, sprints.ParseID(word))
}

// SplitPath takes a whole path, such as sprints/sprint-1/retro.md, apart.
func SplitPath(whole string) (_ sprints.ID, document string, ok bool) {
	rest, ok := strings.CutPrefix(path.Clean(whole), sprints.ID("").Dir())
	short, document, _ := strings.Cut(rest, "/")
	return sprints.ParseID(short), document, ok && short != ""
}

// Documents lists the names of the sprint's documents, as in "evidence/US-1/summary.md".
func (r Record) Documents(ctx context.Context, repo *gitops.Repository) ([]string, error) {
	dir, err := repo.Entry(ctx, r.Commit, r.Sprint.Dir())
	if errors.Is(err, gitops.ErrNotFound) || err == nil && dir.Mode != gitops.Directory {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	names, err := repo.List(ctx, dir.Hash)
	return slices.DeleteFunc(names, func(name string) bool { return name == ".gitattributes" }), err
}

// Select returns the document that the user named, with or without its extension, or those of a directory.
func (r Record) Select(ctx context.Context, repo *gitops.Repository, wanted string) ([]string, error) {
	names, err := r.Documents(ctx, repo)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, sprints.Refuse("%s has no documents yet: it writes the first when its plan is made", r.Sprint)
	}
	wanted = path.Clean(wanted)
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == wanted },
		func(name string) bool { return strings.HasPrefix(strings.ToLower(name), strings.ToLower(wanted)+"/") },
		func(name string) bool {
			return strings.EqualFold(name, wanted) || strings.EqualFold(strings.TrimSuffix(name, path.Ext(name)), wanted)
		},
	} {
		if found := immutable.Filter(names, matches); len(found) > 0 {
			return found, nil
		}
	}
	top := slices.Compact(immutable.Map(names, func(name string) string {
		first, _, _ := strings.Cut(name, "/")
		return strings.TrimSuffix(first, ".md")
	}))
	return nil, fmt.Errorf("%s has no document %.80q: it has %s, and `scrum show %s` lists them all", r.Sprint, wanted, templates.Line(text.List(top)), r.Sprint.Short())
}

// Read returns a document as it is stored.
func (r Record) Read(ctx context.Context, repo *gitops.Repository, name string) ([]byte, error) {
	return tags.ReadFile(ctx, repo, r.Commit, r.Sprint.Dir()+"/"+name)
}
