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

// telling returns the lines that have a word, without their indentation. A brace or a blank line is found anywhere.
func telling(lines []string) []string {
	worded := immutable.Filter(lines, func(line string) bool { return len(words(line)) > 0 })
	return immutable.Map(worded, strings.TrimSpace)
}

func (v version) hasAll(lines []string) bool {
	lines = telling(lines)
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(line string) bool { return v.lines[line] == 0 })
}

// keeps reports whether the version shows any trace of a hunk that led to theirs.
// A conflict is often resolved by one line that says both things, so a word that
// only the hunk can have brought is trace enough.
func (v version) keeps(hunk gitops.Hunk, ours, theirs version) bool {
	added := slices.DeleteFunc(telling(hunk.New), func(line string) bool { return ours.lines[line] >= theirs.lines[line] })
	if len(added) == 0 {
		// What the hunk did was to remove lines, or our side had done the same.
		removed := slices.DeleteFunc(telling(hunk.Old), func(line string) bool { return theirs.lines[line] >= ours.lines[line] })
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
		if slices.ContainsFunc(telling(hunk.New), func(landed string) bool {
			all := words(landed)
			lacking := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return slices.Contains(own, word) })
			return 2*len(lacking) <= len(all)
		}) {
			return true
		}
	}
	return false
}
