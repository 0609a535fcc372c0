package product

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// maxUndone bounds the files that are reported for one merge.
const maxUndone = 20

// Undone returns the files in which work dropped changes that it took
// in with base. Earlier are commits that the work may have grown from before it
// had base; the sides of its own merges are found here. A change that some commit
// of the work has, and a later one removes, was removed openly and does not count.
func Undone(ctx context.Context, repo *gitops.Repository, base, work gitops.Hash, earlier []gitops.Hash) ([]string, error) {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(commit gitops.Hash) bool { return commit == base })
	commits, err := repo.Commits(ctx, gitops.Range{From: base, To: work})
	if err != nil {
		return nil, err
	}
	sides := slices.Clone(earlier)
	for _, commit := range commits {
		if len(commit.Parents) > 1 {
			sides = append(sides, commit.Parents...)
		}
	}
	var paths []string
	for _, side := range slices.Compact(slices.Sorted(slices.Values(sides))) {
		fork, err := repo.MergeBase(ctx, side, base)
		if errors.Is(err, gitops.ErrNotFound) || fork == base || fork == side && !slices.Contains(earlier, side) {
			continue
		} else if err != nil {
			return nil, err
		}
		dropped, err := mergeSide{repo: repo, fork: fork, ours: side, theirs: base, commits: commits}.dropped(ctx)
		if err != nil {
			return nil, err
		}
		paths = append(paths, dropped...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), nil
}

// mergeSide is one side of a story taking in the changes from fork to theirs.
type mergeSide struct {
	repo               *gitops.Repository
	fork, ours, theirs gitops.Hash
	// commits are the story's, with the last one last.
	commits []gitops.Commit
}

func (m mergeSide) dropped(ctx context.Context) (paths []string, err error) {
	if len(m.commits) == 0 {
		return nil, nil
	}
	landed, err := m.repo.Changes(ctx, m.fork, m.theirs)
	if err != nil {
		return nil, err
	}
	last := m.commits[len(m.commits)-1].Hash
	touched, err := m.repo.Changes(ctx, m.theirs, last)
	if err != nil {
		return nil, err
	}
	for _, change := range landed {
		// The story can have dropped nothing from a file that it has as it landed.
		if !slices.ContainsFunc(touched, func(c gitops.Change) bool { return c.Path == change.Path }) {
			continue
		}
		if lost, err := m.lost(ctx, change, touched); err != nil {
			return nil, err
		} else if lost {
			paths = append(paths, change.Path)
		}
		if len(paths) == maxUndone {
			break
		}
	}
	return paths, nil
}

// lost reports whether there is a part of a landed change that no commit of the story has.
func (m mergeSide) lost(ctx context.Context, change gitops.Change, touched []gitops.Change) (bool, error) {
	ours, err := readVersion(ctx, m.repo, m.ours, change.Path)
	if err != nil {
		return false, err
	}
	var versions []version
	for _, commit := range m.commits {
		v, err := readVersion(ctx, m.repo, commit.Hash, change.Path)
		if err != nil || v.entry == change.New {
			return false, err
		}
		versions = append(versions, v)
	}
	final := versions[len(versions)-1]
	// A story with no commit of its own yet may have fast-forwarded, and then edited what had landed.
	if m.ours == m.fork && final.entry != ours.entry {
		return false, nil
	}
	hunks, err := m.repo.Hunks(ctx, m.fork, m.theirs, change.Path)
	if err != nil {
		return false, err
	}
	if len(hunks) == 0 || change.Deleted() {
		// Of two commits of a submodule, the story's may contain the one that landed.
		return final.entry == ours.entry && (change.New.Mode != gitops.Submodule || final.entry == change.Old), nil
	}
	theirs, err := readVersion(ctx, m.repo, m.theirs, change.Path)
	if err != nil {
		return false, err
	}
	hunks = slices.DeleteFunc(hunks, func(hunk gitops.Hunk) bool {
		return slices.ContainsFunc(versions, func(v version) bool { return v.keeps(hunk, ours, theirs) })
	})
	return m.missingEverywhere(ctx, hunks, touched)
}

// missingEverywhere reports whether any of the hunks is also absent from the story's other files, to which it may have moved the code.
func (m mergeSide) missingEverywhere(ctx context.Context, hunks []gitops.Hunk, touched []gitops.Change) (bool, error) {
	for _, other := range touched {
		if len(hunks) == 0 {
			break
		}
		before, err := readVersion(ctx, m.repo, m.ours, other.Path)
		if err != nil {
			return false, err
		}
		after, err := readVersion(ctx, m.repo, m.commits[len(m.commits)-1].Hash, other.Path)
		if err != nil {
			return false, err
		}
		hunks = slices.DeleteFunc(hunks, func(hunk gitops.Hunk) bool { return after.hasAll(hunk.New) && !before.hasAll(hunk.New) })
	}
	return len(hunks) > 0, nil
}

// version is a file in one commit, with how often it has each line and each word.
type version struct {
	entry        gitops.Entry
	lines, words map[string]int
}

// readVersion returns the zero version where there is no such file.
func readVersion(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, path string) (version, error) {
	entry, err := repo.Entry(ctx, commit, path)
	if errors.Is(err, gitops.ErrNotFound) {
		return version{}, nil
	}
	v := version{entry: entry, lines: map[string]int{}, words: map[string]int{}}
	if err != nil || entry.Mode != gitops.File && entry.Mode != gitops.Executable {
		return v, err
	}
	content, err := fs.ReadFile(repo.Files(ctx, commit), path)
	for line := range strings.Lines(string(content)) {
		v.lines[strings.TrimSpace(line)]++
		for _, word := range words(line) {
			v.words[word]++
		}
	}
	return v, err
}

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

// significant returns the lines that have a word, without their indentation. A brace or a blank line is found anywhere.
func significant(lines []string) []string {
	worded := immutable.Filter(lines, func(line string) bool { return len(words(line)) > 0 })
	return immutable.Map(worded, strings.TrimSpace)
}

func (v version) hasAll(lines []string) bool {
	lines = significant(lines)
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(line string) bool { return v.lines[line] == 0 })
}

// keeps reports whether the version shows any trace of a hunk that led to theirs.
// A conflict is often resolved by one line that says both things, so a word that
// only the hunk can have brought is trace enough.
func (v version) keeps(hunk gitops.Hunk, ours, theirs version) bool {
	added := slices.DeleteFunc(significant(hunk.New), func(line string) bool { return ours.lines[line] >= theirs.lines[line] })
	if len(added) == 0 {
		// What the hunk did was to remove lines, or our side had done the same.
		removed := slices.DeleteFunc(significant(hunk.Old), func(line string) bool { return theirs.lines[line] >= ours.lines[line] })
		return len(removed) == 0 || slices.ContainsFunc(removed, func(line string) bool { return v.lines[line] < ours.lines[line] })
	}
	return slices.ContainsFunc(added, func(line string) bool {
		return v.lines[line] > ours.lines[line] || slices.ContainsFunc(words(line), func(word string) bool {
			return ours.words[word] == 0 && v.words[word] > 0
		})
	}) || v.rewrites(hunk, ours, theirs)
}

// rewrites reports whether the version has a line that neither side had, and that
// shares most of its words with one of the hunk's: the two were merged by hand.
func (v version) rewrites(hunk gitops.Hunk, ours, theirs version) bool {
	for line := range v.lines {
		if ours.lines[line] > 0 || theirs.lines[line] > 0 {
			continue
		}
		own := words(line)
		if slices.ContainsFunc(significant(hunk.New), func(landed string) bool {
			all := words(landed)
			lacking := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return slices.Contains(own, word) })
			return 2*len(lacking) <= len(all)
		}) {
			return true
		}
	}
	return false
}
