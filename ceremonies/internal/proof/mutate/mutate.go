// Package mutate generates small faults in the lines that a story changed. It
// does no I/O, and the same change always gives the same faults.
package mutate

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
	"github.com/scrum-cli/scrum/gitops"
)

// maxLine is in bytes. A longer line is generated or minified.
const maxLine = 400

// File is a source file that a story changed.
type File struct {
	Path     string
	Old, New []byte
	// Hunks are the changes that may be broken.
	Hunks []gitops.Hunk
}

// Mutant is a file with one fault.
type Mutant struct {
	Path string
	Line int
	// Change describes the fault, in Markdown.
	Change string

	// The file's lines from start up to end are replaced by with.
	lines      []string
	start, end int
	with       []string

	rank rank
	// turn counts the mutants of the same rank that come before it in its file.
	turn int
}

// Content returns the whole file with the fault in it.
func (m Mutant) Content() []byte {
	return []byte(strings.Join(slices.Concat(m.lines[:m.start], m.with, m.lines[m.end:]), ""))
}

// Choose returns the possible mutants, best first: faults in logic, then in
// literals, then hunks undone, with the files taking turns. It leaves alone
// comments, types, messages, first values that are replaced, files that are not
// source code, and files that delete directories.
func Choose(files []File) []Mutant {
	var all []Mutant
	for _, file := range files {
		mutants := file.mutants()
		// A checksum spreads the choice over the file, and keeps it the same on every attempt.
		slices.SortStableFunc(mutants, func(a, b Mutant) int {
			return cmp.Compare(crc32.ChecksumIEEE([]byte(a.Change)), crc32.ChecksumIEEE([]byte(b.Change)))
		})
		// A line that is repeated is read once.
		mutants = slices.CompactFunc(mutants, func(a, b Mutant) bool { return a.rank != undo && a.Change == b.Change })
		turns := map[rank]int{}
		for _, m := range mutants {
			m.turn = turns[m.rank]
			turns[m.rank]++
			all = append(all, m)
		}
	}
	slices.SortStableFunc(all, func(a, b Mutant) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.turn, b.turn))
	})
	return all
}

// SkipReason says why Choose leaves the whole file alone, or "".
func (f File) SkipReason() string {
	switch {
	case lex.LanguageOf(f.Path, f.New) == lex.Unknown:
		return "not in a language that it knows"
	case DeletesDirs(f.New) || DeletesDirs(f.Old):
		return "deletes directories, so it is not safe to break"
	default:
		return ""
	}
}

// DeletesDirs reports whether source deletes directories, which broken code could aim at the wrong one.
func DeletesDirs(source []byte) bool { return deletesDirs.Match(source) }

func (f File) mutants() []Mutant {
	if f.SkipReason() != "" {
		return nil
	}
	rules := rulesFor(lex.LanguageOf(f.Path, f.New))
	text := lines(f.New)
	code, masked := mask(f.Path, f.New)
	oldCode, oldMasked := mask(f.Path, f.Old)

	var mutants []Mutant
	for _, hunk := range f.Hunks {
		start, end := span(hunk.NewStart, hunk.New)
		oldStart, oldEnd := span(hunk.OldStart, hunk.Old)
		if slices.Equal(words(code, masked, start, end), words(oldCode, oldMasked, oldStart, oldEnd)) {
			continue
		}
		for i := start; i < end; i++ {
			if broken, rank, ok := breakLine(rules, text[i], masked[i]); ok {
				mutants = append(mutants, Mutant{
					Path: f.Path, Line: i + 1, Change: fmt.Sprintf("%s became %s", quote(text[i]), quote(broken)),
					lines: text, start: i, end: i + 1, with: []string{broken}, rank: rank,
				})
			}
		}
		if first := slices.IndexFunc(masked[start:end], isStatement); len(f.Old) > 0 && (first >= 0 || slices.ContainsFunc(oldMasked[oldStart:oldEnd], isStatement)) {
			mutants = append(mutants, Mutant{
				Path: f.Path, Line: max(hunk.NewStart, 1) + max(first, 0), Change: fmt.Sprintf("the change here was undone (+%d -%d lines)", len(hunk.New), len(hunk.Old)),
				lines: text, start: start, end: end, with: hunk.Old, rank: undo,
			})
		}
	}
	return mutants
}

func isStatement(masked string) bool {
	return strings.TrimSpace(masked) != "" && !importLine.MatchString(masked) && !signatureLine.MatchString(masked)
}

// span turns one side of a hunk into indexes of lines.
func span(first int, side []string) (start, end int) {
	if len(side) == 0 {
		return first, first
	}
	return first - 1, first - 1 + len(side)
}

// words returns what is left of some lines without comments, layout and imports.
func words(code, masked []string, start, end int) []string {
	var all []string
	for i := start; i < end; i++ {
		if !importLine.MatchString(masked[i]) {
			all = append(all, strings.Fields(code[i])...)
		}
	}
	return all
}

func breakLine(rules []rule, line, masked string) (string, rank, bool) {
	if len(line) > maxLine || importLine.MatchString(masked) || riskyLine.MatchString(masked) {
		return "", 0, false
	}
	for _, r := range rules {
		if at := r.pattern.FindStringSubmatchIndex(masked); at != nil {
			return line[:at[2]] + r.with + line[at[3]:], r.rank, true
		}
	}
	return "", 0, false
}

func quote(line string) string {
	line = strings.ToValidUTF8(strings.TrimSpace(line), "")
	if strings.Contains(line, "`") {
		return "`` " + line + " ``"
	}
	return "`" + line + "`"
}
