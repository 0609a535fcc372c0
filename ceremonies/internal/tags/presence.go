package tags

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// Presence says whether a commit has a sprint's work, and how.
type Presence int

// The ways.
const (
	// Absent is also the answer where only some of the sprint's stories are there.
	Absent Presence = iota
	// Merged means that the sprint's own commits are in the history.
	Merged
	// Copied means that other commits made its changes, as after a squash or a rebase.
	Copied
)

// PresenceIn reports whether a commit has the sprint's work. As with a merge, later
// changes to that work make no difference. What this clone cannot tell is Absent.
func (c Closed) PresenceIn(ctx context.Context, repo *gitops.Repository, commit gitops.Hash) (Presence, error) {
	fork, err := repo.MergeBase(ctx, c.Parent, commit)
	switch {
	case err != nil && !errors.Is(err, gitops.ErrNotFound):
		return Absent, err
	case fork == c.Parent:
		return Merged, nil
	case fork == commit:
		return Absent, nil
	case c.recordedIn(ctx, repo, commit):
		return Copied, nil
	}
	switch copied, err := c.copiedTo(ctx, repo, gitops.Range{From: fork, To: commit}); {
	case copied:
		return Copied, nil
	case errors.Is(err, gitops.ErrNotFound):
		return Absent, nil
	default:
		return Absent, err
	}
}

// recordedIn reports whether a commit has this manifest or a later one, as a branch that holds the record brings.
func (c Closed) recordedIn(ctx context.Context, repo *gitops.Repository, commit gitops.Hash) bool {
	found, _, err := Read(ctx, repo, commit, c.Sprint.Dir())
	return err == nil && c.Same(Closed{Manifest: found}) && !found.Ended.Before(c.Ended)
}

// copiedTo reports whether the commits since the fork made the sprint's changes. It
// compares lines, since patch ids and trees both differ on a base that had moved.
func (c Closed) copiedTo(ctx context.Context, repo *gitops.Repository, since gitops.Range) (bool, error) {
	start := since.From
	if start == "" {
		// A shallow clone may not reach the fork.
		start = c.Base
	}
	changes, err := repo.Changes(ctx, start, c.Parent)
	if err != nil {
		return false, err
	}
	changes = slices.DeleteFunc(changes, func(change gitops.Change) bool { return strings.HasPrefix(change.Path, c.Sprint.Dir()+"/") })
	if allPresent(ctx, repo, since.To, changes) {
		return true, nil
	}
	made := lineSet{}
	paths := immutable.Map(changes, func(change gitops.Change) string { return change.Path })
	if err := repo.ChangedLines(ctx, since, paths, made.add); err != nil || len(made) == 0 {
		return false, err
	}
	net, err := linesBetween(ctx, repo, start, c.Parent)
	if err != nil {
		return false, err
	}
	for line := range net {
		if _, found := slices.BinarySearch(paths, line.Path); !found {
			delete(net, line)
		}
	}
	return eachMergeMade(ctx, repo, c.Merges, net, made)
}

func allPresent(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, changes []gitops.Change) bool {
	return !slices.ContainsFunc(changes, func(change gitops.Change) bool {
		// A missing file has the zero entry, as a deleted one does in a change.
		entry, _ := repo.Entry(ctx, commit, change.Path)
		return entry != change.New
	})
}

// eachMergeMade reports whether, of every merge's lines in the sprint's net change, three
// in four were made. The rest leaves room for resolving a conflict. Each merge
// counts by itself, or a small revision would hide behind the stories before it.
func eachMergeMade(ctx context.Context, repo *gitops.Repository, merges []manifest.Merge, net, made lineSet) (bool, error) {
	compared := false
	for _, merge := range slices.Backward(merges) {
		own, err := linesBetween(ctx, repo, merge.Commit+"^", merge.Commit)
		if err != nil {
			return false, err
		}
		lasting := own.intersect(net)
		if 4*len(lasting.intersect(made)) < 3*len(lasting) {
			return false, nil
		}
		compared = compared || len(lasting) > 0
	}
	return compared, nil
}

// lineSet holds changed lines without their indentation. It leaves out those
// that have no letter or digit, which unrelated changes share.
type lineSet map[gitops.ChangedLine]bool

func (s lineSet) add(line gitops.ChangedLine) {
	line.Text = strings.TrimSpace(line.Text)
	if strings.ContainsFunc(line.Text, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit) }) {
		s[line] = true
	}
}

func (s lineSet) intersect(other lineSet) lineSet {
	shared := lineSet{}
	for line := range s {
		if other[line] {
			shared[line] = true
		}
	}
	return shared
}

func linesBetween(ctx context.Context, repo *gitops.Repository, from, to gitops.Hash) (lineSet, error) {
	hunks, err := repo.Hunks(ctx, from, to)
	lines := lineSet{}
	for _, hunk := range hunks {
		for _, text := range hunk.Old {
			lines.add(gitops.ChangedLine{Path: hunk.Path, Text: text})
		}
		for _, text := range hunk.New {
			lines.add(gitops.ChangedLine{Path: hunk.Path, Text: text, Added: true})
		}
	}
	return lines, err
}
