// Package entries merges files that are lists of independent entries, such as a
// changelog, where two sides that add at the same place need no judgement.
//
// Close tags are verified by making their merges again. So a merge that this
// package settles must give the same bytes in every later release.
package entries

import (
	"path"
	"slices"
	"strings"
)

// format says how a file's text divides into entries.
type format int

const (
	notAList format = iota
	// prose has entries that wrap, and paragraphs.
	prose
	// lines has an entry on each line, and may be sorted.
	lines
)

var (
	textExtensions = []string{".md", ".markdown", ".txt", ".rst", ".adoc"}
	// formats has the names of text files, in lower case and without separators.
	formats = map[string]format{
		"changelog": prose, "changes": prose, "history": prose, "news": prose,
		"releasenotes": prose, "releases": prose, "whatsnew": prose, "unreleased": prose,
		"authors": lines, "contributors": lines, "thanks": lines,
	}
	lineFiles  = []string{"go.sum", "go.work.sum", ".mailmap"}
	separators = strings.NewReplacer("-", "", "_", "", " ", "")
)

// IsList reports whether the file at a path is, by its name, a list of entries.
func IsList(file string) bool { return formatOf(file) != notAList }

func formatOf(file string) format {
	name := path.Base(file)
	stem := strings.ToLower(name)
	switch extension := path.Ext(stem); {
	case strings.ContainsAny(name, "*?[{"):
		return notAList
	case slices.Contains(lineFiles, name), extension == stem && strings.HasSuffix(name, "ignore"):
		return lines
	case slices.Contains(textExtensions, extension):
		stem = strings.TrimSuffix(stem, extension)
	case name == stem:
		// Such as bin/history, or debian/changelog with its strict syntax.
		return notAList
	}
	return formats[separators.Replace(stem)]
}

// Versions are a file's contents in a three-way merge. One that does not exist is empty.
type Versions struct {
	Base, Ours, Theirs string
}

// Merge merges the versions of a list. Where both sides added at one place, ours
// comes first, and what both added is there once. It is not ok where the file is
// not a list, or where one side changed or removed something at a place that the
// other touched.
func Merge(file string, versions Versions) (merged string, ok bool) {
	return merger{format: formatOf(file)}.merge(versions)
}

// Revert is Merge where Theirs is the list as it was before Base. It takes out the
// entries that Base added, also where Ours has put others beside them, and keeps a
// heading that those others are under.
func Revert(file string, versions Versions) (reverted string, ok bool) {
	return merger{format: formatOf(file), reverting: true}.merge(versions)
}
