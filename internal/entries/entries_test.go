package entries_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/entries"
)

// refused stands for a merge that is not settled.
const refused = "refused"

// row is a merge, with "|" for each line ending.
type row struct {
	name, file, base, ours, theirs, want string
}

func (r row) versions(newline string) entries.Versions {
	lines := func(text string) string { return strings.ReplaceAll(text, "|", newline) }
	return entries.Versions{Base: lines(r.base), Ours: lines(r.ours), Theirs: lines(r.theirs)}
}

func check(t *testing.T, merge func(string, entries.Versions) (string, bool), rows []row) {
	t.Helper()
	for _, r := range rows {
		for _, newline := range []string{"\n", "\r\n"} {
			got, ok := merge(r.file, r.versions(newline))
			if !ok {
				got = refused
			}
			if want := strings.ReplaceAll(r.want, "|", newline); got != want {
				t.Errorf("%s:\n got %q\nwant %q", r.name, got, want)
			}
		}
	}
}

const log = "CHANGELOG.md"

// Tags are verified by merging again, so the result of a row that is settled never changes.
var merges = []row{
	{"at the end", log, "# Log|", "# Log|- a|", "# Log|- b|", "# Log|- a|- b|"},
	{"at the top", log, "# Log||- old|", "# Log||- a|- old|", "# Log||- b|- old|", "# Log||- a|- b|- old|"},
	{"in an empty section", log, "## Next||## 1.0|", "## Next||- a||## 1.0|", "## Next||- b||## 1.0|", "## Next||- a|- b||## 1.0|"},
	{"in a loose list", log, "# Log||- old|", "# Log||- a||- old|", "# Log||- b||- old|", "# Log||- a||- b||- old|"},
	{
		"under the same new headings", log, "# Log||## 1.0||### Added||- old|",
		"# Log||## Unreleased||### Added||- a||## 1.0||### Added||- old|", "# Log||## [unreleased]||### Added||- b||## 1.0||### Added||- old|",
		"# Log||## Unreleased||### Added||- a|- b||## 1.0||### Added||- old|",
	},
	{
		"under some of the same", log, "## Next|", "## Next|### Fixed|- x|### Security|- s|", "## Next|### Added|- b|### Fixed|- y|",
		"## Next|### Added|- b|### Fixed|- x|- y|### Security|- s|",
	},
	{
		"one heading at two places", log, "### Changed|- old|", "### Fixed|- x|### Changed|- old|- a|", "### Changed|- old|- b|### Fixed|- y|",
		"### Fixed|- x|- y|### Changed|- old|- a|- b|",
	},
	{"an entry and a heading", log, "### Added|- old|", "### Added|- old||### Fixed|- x|", "### Added|- old|- b|", "### Added|- old|- b||### Fixed|- x|"},
	{"the same new release", log, "# Log|", "# Log|## 1.1|- a|", "# Log|## 1.1|- b|", "# Log|## 1.1|- a|- b|"},
	{"both create it", log, "", "# Log||All that|changed.||- a|", "# Log||All that|changed.||- b|", "# Log||All that|changed.||- a|- b|"},
	{"entries that end alike", log, "", "- a|  (breaking)|", "- b|  (breaking)|", "- a|  (breaking)|- b|  (breaking)|"},
	{"entries that start alike", log, "", "- Fix|a|", "- Fix|b|", "- Fix|a|- Fix|b|"},
	{"code in entries", log, "", "- a||```sh|# run|- x|```|", "- b||```sh|# run|- x|```|", "- a||```sh|# run|- x|```|- b||```sh|# run|- x|```|"},
	{"nested entries", log, "- deps|  - old|", "- deps|  - old|  - a|- x|", "- deps|  - old|  - b|", "- deps|  - old|  - a|  - b|- x|"},
	{"one entry twice", log, "", "- same|- a|", "- same|- b|", "- same|- a|- b|"},
	{"paragraphs", "NEWS", "# News|", "# News||A.|Thanks.|", "# News||B.|Thanks.|", "# News||A.|Thanks.||B.|Thanks.|"},
	{"paragraphs that start like the next", "NEWS", "May|old|", "May|a||May|old|", "May|b||May|old|", "May|a||May|b||May|old|"},
	{"plain lines", "NEWS", "old|", "old|b|", "old|a|", "old|b|a|"},
	{"underlined headings", "History.md", "1.0|===||  * old|", "next|====||  * a||1.0|===||  * old|", "next|=====||  * b||1.0|===||  * old|", "next|====||  * a|  * b||1.0|===||  * old|"},
	{"labels", "CHANGES.txt", "", "Added:|- a||Fixed:|- x|", "Added:|- b|", "Added:|- a|- b||Fixed:|- x|"},
	{"no last line ending", log, "- old", "- old|- a", "- old|- b", "- old|- a|- b"},
	{"a byte order mark", log, "\ufeff- old|", "\ufeff- a|- old|", "\ufeff- b|- old|", "\ufeff- a|- b|- old|"},
	{"an edit elsewhere", log, "- 1|- 2|- tpyo|", "- a|- 1|- 2|- typo|", "- b|- 1|- 2|- tpyo|", "- a|- b|- 1|- 2|- typo|"},
	{"a sorted list", "go.sum", "a 1|z 1|", "a 1|c 1|m 1|z 1|", "a 1|b 1|c 1|n 1|z 1|", "a 1|b 1|c 1|m 1|n 1|z 1|"},
	{"an unsorted list", "web/.gitignore", "z|", "z|*.log|!keep.log|tmp|", "z|tmp|dist|", "z|*.log|!keep.log|tmp|dist|"},
	{"a line and a commented group", ".gitignore", "z|", "z||# Build|out|", "z|tmp|", "z|tmp||# Build|out|"},

	{"code", "main.go", "", "a|", "b|", refused},
	{"a script", "NEWS", "#!/bin/sh|", "#!/bin/sh|a|", "#!/bin/sh|b|", refused},
	{"binary", log, "\x00|", "\x00|a|", "\x00|b|", refused},
	{"both edit a line", log, "- old|", "- a|", "- b|", refused},
	{"both continue an entry", log, "- old|", "- old|  a|", "- old|  b|", refused},
	{"an edit next to an addition", log, "- old|", "- new|", "- old|- b|", refused},
	{"a deletion next to an addition", log, "- 1|- 2|", "- 1|", "- 1|- 2|- b|", refused},
	{"a release of what the other adds to", log, "## Next|- old|", "## 1.0|- old|", "## Next|- old|- b|", refused},
	{"two releases", log, "# Log|", "# Log|## 1.1|- a|", "# Log|## 2.0|- b|", refused},
}

func TestMerge(t *testing.T) {
	t.Parallel()
	check(t, entries.Merge, merges)
}

func TestRevert(t *testing.T) {
	t.Parallel()
	check(t, entries.Revert, []row{
		{"between others", log, "# Log||- a|  more|", "# Log||- c|- a|  more|- b|", "# Log|", "# Log||- c|- b|"},
		{"the first of a section", log, "# Log||- a|", "# Log||- a|- b|", "# Log|", "# Log||- b|"},
		{"under a heading that others use", log, "## Next|### Added|- a|### Fixed|- x|", "## Next|### Added|- a|- b|### Fixed|- x|", "", "## Next|### Added|- b|"},
		{"an entry that was edited since", log, "- a|", "- A|- b|", "", refused},
		{"an entry that others nest under", log, "- a|", "- a|  - b|", "", refused},
	})
}

func TestIsList(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"ChangeLog", "docs/changelog.md", "HISTORY.rst", "RELEASE_NOTES.md", "release-notes.txt", "AUTHORS", ".dockerignore", "a/go.sum"} {
		if !entries.IsList(file) {
			t.Errorf("%s is not taken for a list", file)
		}
	}
	for _, file := range []string{"", "NOTES", "README.md", "history.go", "News.java", "bin/history", "debian/changelog", "go.mod", "a.ignore", ".*ignore", "NEWS/a.md"} {
		if entries.IsList(file) {
			t.Errorf("%s is taken for a list", file)
		}
	}
}

func TestLongListsAreRefused(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("- old\n", 5000)
	for _, base := range []string{long, strings.Repeat("x", entries.MaxSize)} {
		if _, ok := entries.Merge(log, entries.Versions{Base: base, Ours: "- a\n" + base + "- z\n", Theirs: "- b\n" + base}); ok {
			t.Errorf("a list of %d bytes was merged", len(base))
		}
	}
}

// changelog has the entries of each section of the next release.
type changelog map[string][]string

var sections = []string{"Added", "Changed", "Fixed"}

func (c changelog) String() string {
	text := ""
	for _, section := range sections {
		if len(c[section]) > 0 {
			text += "### " + section + "\n\n" + strings.Join(c[section], "") + "\n"
		}
	}
	if text != "" {
		text = "## Unreleased\n\n" + text
	}
	return "# Changelog\n\n" + text + "## 1.0.0\n\n### Added\n\n- old\n"
}

// with returns the changelog with up to three more entries, at random places.
func (c changelog) with(random *rand.Rand, author string) changelog {
	next := changelog{}
	for section, list := range c {
		next[section] = slices.Clone(list)
	}
	for i := range random.IntN(4) {
		section := sections[random.IntN(len(sections))]
		entry := fmt.Sprintf("- %s %d\n", author, i) + []string{"", "  (breaking)\n", "  - see the docs\n"}[random.IntN(3)]
		next[section] = slices.Insert(next[section], random.IntN(len(next[section])+1), entry)
	}
	return next
}

// read returns the entries of each section, without those of an author.
func read(t *testing.T, text, without string) changelog {
	t.Helper()
	c := changelog{}
	unreleased, _, _ := strings.Cut(text, "## 1.0.0")
	for _, section := range strings.Split(unreleased, "### ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		if strings.Count(unreleased, "### "+title) > 1 || strings.Count(text, "## Unreleased") != 1 {
			t.Fatalf("a heading is missing or there twice:\n%s", text)
		}
		for _, entry := range strings.Split(strings.TrimSuffix(body, "\n\n"), "\n- ")[1:] {
			if !strings.HasPrefix(entry, without) {
				c[title] = append(c[title], "- "+entry+"\n")
			}
		}
	}
	return c
}

func TestEachSideIsWholeInTheMerge(t *testing.T) {
	t.Parallel()
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		base := changelog{}.with(random, "base")
		ours, theirs := base.with(random, "ours"), base.with(random, "theirs")
		merged, ok := entries.Merge(log, entries.Versions{Base: base.String(), Ours: ours.String(), Theirs: theirs.String()})
		if !ok {
			t.Fatalf("seed %d: additions were refused", seed)
		}
		for other, side := range map[string]changelog{"theirs": ours, "ours": theirs} {
			if diff := cmp.Diff(side, read(t, merged, other)); diff != "" {
				t.Fatalf("seed %d: without %s, the merge is not the other side:\n%s\n%s", seed, other, diff, merged)
			}
		}
		reverted, ok := entries.Revert(log, entries.Versions{Base: ours.String(), Ours: merged, Theirs: base.String()})
		if diff := cmp.Diff(theirs, read(t, reverted, "nobody")); !ok || diff != "" {
			t.Fatalf("seed %d: reverting ours does not leave theirs:\n%s\n%s", seed, diff, merged)
		}
	}
}

func FuzzMerge(f *testing.F) {
	for _, r := range merges {
		v := r.versions("\n")
		f.Add(v.Base, v.Ours, v.Theirs, r.file == log)
	}
	f.Fuzz(func(t *testing.T, base, ours, theirs string, isProse bool) {
		file := map[bool]string{true: log, false: "go.sum"}[isProse]
		if alone, ok := entries.Merge(file, entries.Versions{Base: ours, Ours: ours, Theirs: ours}); ok && alone != ours {
			t.Fatalf("%q became %q, and nobody changed it", ours, alone)
		}
		versions := entries.Versions{Base: base, Ours: ours, Theirs: theirs}
		entries.Revert(file, versions)
		merged, ok := entries.Merge(file, versions)
		if !ok {
			return
		}
		// Two headings that differ only in case and marks are one.
		words := func(text string) []string {
			return strings.Fields(strings.NewReplacer("\ufeff", "", "#", "", "=", "", "*", "", "[", "", "]", "", ":", "", "-", "", "~", "", "^", "").Replace(strings.ToLower(text)))
		}
		for _, word := range words(ours + "\n" + theirs) {
			if !slices.Contains(words(base), word) && !slices.Contains(words(merged), word) {
				t.Fatalf("%q was added, and is not in %q", word, merged)
			}
		}
		for _, word := range words(merged) {
			if !slices.Contains(words(ours+"\n"+theirs), word) {
				t.Fatalf("%q is in %q, and neither side has it", word, merged)
			}
		}
	})
}
