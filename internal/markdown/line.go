// Package markdown reads Markdown as a list of lines that know their context.
// Reports and backlogs are written line by line, with little care for where
// CommonMark ends a paragraph, so their readers want lines, not a tree.
package markdown

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/text"
)

// Line is one line of a document.
type Line struct {
	// Raw is the line as written, without terminal colours and the white space at its end.
	Raw string
	// Text is Raw without the indentation and the marks of a quote, a list
	// item, a checkbox or a heading, and without an emoji at its start.
	// Unusual spaces and hyphens are plain ones in it. A rule has no text.
	Text string
	// Indent is the width of the leading white space.
	Indent int
	// Heading is the level of a heading, else 0.
	Heading int
	// Item is set on the first line of a list item, and Checkbox where that has one.
	Item, Checkbox bool
	// Ticked is set where the checkbox is ticked, or a heading starts with a ticked one.
	Ticked bool
	Quoted bool
	// Rule is set on a thematic break, a heading's underline and the line below a table's header.
	Rule bool
	// Code is set in a fenced block, fences included, and in an HTML comment.
	Code bool
	// Comment is set in an HTML comment.
	Comment bool
}

var (
	plain = strings.NewReplacer(
		"\u00a0", " ", "\u202f", " ", "\u2007", " ", "\u2009", " ", "\u3000", " ",
		"\u200b", "", "\u2060", "", "\ufeff", "", "\u2010", "-", "\u2011", "-", "\uff1a", ":", `\_`, "_")
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	dashedID = regexp.MustCompile(`\b((?i:US|AC))[` + idDashes + `](\d)`)
	bullet   = regexp.MustCompile(`^(?:[-*+•◦▪‣–—]|\d{1,3}[.)]|\(?[a-z]\)|\(\d{1,3}\))(?:\s+|$)`)
	checkbox = regexp.MustCompile(`^\[[ xX✓✔~-]\](?:\s+|$)`)
	hashes   = regexp.MustCompile(`^(?:#\s+|#{2,6}\s*)`)
)

// idDashes are what a word processor puts for the hyphen of US-1. Anywhere else they are dashes.
const idDashes = "\u2013\u2212"

// ticks are the marks of a checkbox that is ticked. "~" and "-" stand for work under way.
const ticks = "xX✓✔"

// maxMarks bounds the quotes and bullets that are read off one line.
const maxMarks = 8

// Split returns the lines of a text, each read on its own: Heading and Code are not set.
func Split(source string) []Line {
	source = strings.TrimPrefix(source, "\ufeff")
	if strings.ContainsAny(source, "\r\x1b") { // Replacing copies even where nothing matches.
		source = text.StripANSI(newlines.Replace(source))
	}
	lines := make([]Line, 0, strings.Count(source, "\n")+1)
	for raw := range strings.Lines(source) {
		lines = append(lines, newLine(raw))
	}
	return lines
}

func newLine(raw string) Line {
	l := Line{Raw: strings.TrimRightFunc(raw, unicode.IsSpace)}
	if l.Blank() {
		return l
	}
	whole := l.Plain()
	text := strings.TrimLeft(whole, " \t")
	l.Indent = len(whole) - len(text) + 3*strings.Count(whole[:len(whole)-len(text)], "\t")
	l.Rule = len(text) >= 3 && strings.Trim(text, "-=_*|: \t") == ""
	if l.Rule {
		return l
	}
	for range maxMarks {
		if rest, ok := strings.CutPrefix(text, ">"); ok {
			l.Quoted = true
			text = strings.TrimSpace(rest)
		} else if mark := bullet.FindString(text); mark != "" {
			l.Item = true
			text = text[len(mark):]
		} else {
			break
		}
	}
	if box := checkbox.FindString(text); box != "" {
		l.Item = true
		l.Checkbox = true
		l.Ticked = strings.ContainsAny(box, ticks)
		text = text[len(box):]
	}
	if mark := hashes.FindString(text); mark != "" {
		text = text[len(mark):]
		if open := strings.TrimRight(text, "#"); strings.HasSuffix(open, " ") {
			text = open
		}
		box := checkbox.FindString(text)
		l.Ticked = l.Ticked || strings.ContainsAny(box, ticks)
		text = text[len(box):]
	}
	l.Text = strings.TrimSpace(strings.TrimLeftFunc(text, isDecoration))
	return l
}

func isDecoration(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200d' || unicode.In(r, unicode.So, unicode.Variation_Selector)
}

// Blank reports whether the line is empty.
func (l Line) Blank() bool { return l.Raw == "" }

// Plain is Raw with unusual spaces and hyphens made plain.
func (l Line) Plain() string {
	// Most lines have nothing to replace, and replacing would copy them.
	if !strings.ContainsFunc(l.Raw, func(r rune) bool { return r > unicode.MaxASCII || r == '\\' }) {
		return l.Raw
	}
	text := plain.Replace(l.Raw)
	if strings.ContainsAny(text, idDashes) {
		return dashedID.ReplaceAllString(text, "$1-$2")
	}
	return text
}

// Cells returns the cells of a table row, and nil for any other line.
func (l Line) Cells() []string {
	row, ok := strings.CutPrefix(l.Text, "|")
	if !ok {
		return nil
	}
	// A line holds no newline, so one can stand in for an escaped bar.
	cells := strings.Split(strings.TrimSuffix(strings.ReplaceAll(row, `\|`, "\n"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.ReplaceAll(cell, "\n", "|"))
	}
	return cells
}

// Join returns the source of the lines, without blank lines and rules at its end.
func Join(lines []Line) string {
	end := len(lines)
	for end > 0 && (lines[end-1].Blank() || lines[end-1].Rule) {
		end--
	}
	var b strings.Builder
	for _, l := range lines[:end] {
		b.WriteString(l.Raw)
		b.WriteByte('\n')
	}
	return strings.Trim(b.String(), "\n")
}

var separators = regexp.MustCompile(`^(?:\s|[:|—–·→]|[-=]+>|(?:-+|[.,])(?:\s|$))*`)

// After returns what a line's text says after its first n bytes, which are a
// label or an id: without the separator, and without the marks that close an
// emphasis or a code span which the label opened.
func After(text string, n int) string {
	label, rest := text[:n], text[n:]
	for _, mark := range Unclosed(label) {
		rest = strings.Replace(rest, mark, "", 1)
	}
	return strings.TrimSpace(rest[len(separators.FindString(rest)):])
}

// Unclosed returns the marks of emphasis and code that a text opens and does not close.
func Unclosed(text string) []string {
	var open []string
	for _, mark := range []string{"`", "**", "*", "~~"} {
		if strings.Count(text, mark)%2 == 1 {
			open = append(open, mark)
		}
		text = strings.ReplaceAll(text, mark, "")
	}
	// An underscore within a word is not emphasis, so only those at the start count.
	if mark := text[:len(text)-len(strings.TrimLeft(text, "_"))]; mark != "" && !strings.Contains(strings.TrimRight(text[len(mark):], " :")+" ", mark+" ") {
		open = append(open, mark)
	}
	return open
}

// Bare returns a short text, such as a label or a cell, without emphasis, code marks and emoji.
func Bare(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == '*' || r == '`' || (isDecoration(r) && !unicode.IsSpace(r)) {
			return -1
		}
		return r
	}, text)
	words := strings.Fields(text)
	for i, word := range words {
		words[i] = strings.Trim(word, "_")
	}
	return strings.Join(words, " ")
}

var (
	word   = regexp.MustCompile(`[\pL\pN]+(?:[._-][\pL\pN]+)*(?:'+\pL*)?`)
	primes = strings.NewReplacer("’", "'", "′", "'")
)

// Words returns the words and ids of a text. US-7.1 and A' are one word each,
// and the id in "US-1's" or in single quotes is a word without the mark.
func Words(text string) []string {
	text = primes.Replace(text)
	var words []string
	for _, at := range word.FindAllStringIndex(text, -1) {
		w := text[at[0]:at[1]]
		if !strings.HasSuffix(w, "'") || strings.HasSuffix(text[:at[0]], "'") {
			w, _, _ = strings.Cut(w, "'")
		}
		words = append(words, w)
	}
	return words
}
