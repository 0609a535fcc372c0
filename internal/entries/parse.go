package entries

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

type kind int

const (
	// edge is the start of a file, and its end.
	edge kind = iota
	heading
	bullet
	plain
)

// The depths below those of headings, which have their level.
const (
	labelDepth = 7
	// entryDepth is that of an entry without indentation.
	entryDepth = 8
)

const byteOrderMark = "\ufeff"

var (
	markedHeading = regexp.MustCompile(`^(#+|=+)[ \t]+\S`)
	underline     = regexp.MustCompile(`^(={3,}|-{3,}|~{3,}|\^{3,})\s*$`)
	label         = regexp.MustCompile(`^(\pL[\pL ]*:|\*\*[^*]+\*\*:?)\s*$`)
	bulletMark    = regexp.MustCompile(`^\s*([-*+•]|\d+[.)]|\[[^\]]+\]:)[ \t]`)
	fenceMark     = regexp.MustCompile("^\\s*(```+|~~~+)[^`]*$")
)

// node is a heading or an entry in one version of a file, with what is nested under it.
type node struct {
	kind  kind
	depth int
	// gap is the blank lines before the node, and text its own lines.
	gap, text string
	// title is a heading's text without its marks.
	title    string
	children []*node
	// previous and next are its neighbours in the file.
	previous, next *node
}

// document is one version of a file.
type document struct {
	start, end *node
	bom        string
	// unterminated means that the last line had no line ending.
	unterminated bool
}

func parse(text string, format format, newline string) document {
	doc := document{start: &node{}, end: &node{}}
	if rest, found := strings.CutPrefix(text, byteOrderMark); found {
		doc.bom, text = byteOrderMark, rest
	}
	if doc.unterminated = text != "" && !strings.HasSuffix(text, "\n"); doc.unterminated {
		text += newline
	}
	open, last := []*node{doc.start}, doc.start
	for rest := slices.Collect(strings.Lines(text)); ; {
		blank := countBlank(rest)
		n, length := doc.end, 0
		if blank < len(rest) {
			n, length = format.read(rest[blank:], blank > 0 || last.kind <= heading)
		}
		n.gap, n.text = strings.Join(rest[:blank], ""), strings.Join(rest[blank:blank+length], "")
		n.previous, last.next = last, n
		if n == doc.end {
			return doc
		}
		for open[len(open)-1].depth >= n.depth {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children = append(parent.children, n)
		open, last, rest = append(open, n), n, rest[blank+length:]
	}
}

// read returns the node that the lines start with, and how many of them it has.
// Apart means that no entry comes straight before them.
func (f format) read(rest []string, apart bool) (_ *node, length int) {
	line := rest[0]
	underlined := func(i int) bool { return i < len(rest) && underline.MatchString(rest[i]) }
	switch marks := markedHeading.FindStringSubmatch(line); {
	case marks != nil:
		return newHeading(line, min(len(marks[1]), labelDepth-1)), 1
	case bulletMark.MatchString(line):
		return &node{kind: bullet, depth: entryDepth + indentation(line)}, f.entryLength(rest)
	case underlined(2) && rest[2] == line && line[0] != '~':
		return newHeading(rest[1], underlineLevel(line)), 3
	case underlined(1) && !fenceMark.MatchString(line):
		return newHeading(line, underlineLevel(rest[1])), 2
	case f == prose && apart && label.MatchString(line):
		return newHeading(line, labelDepth), 1
	default:
		return &node{kind: plain, depth: entryDepth + indentation(line)}, f.entryLength(rest)
	}
}

func newHeading(line string, depth int) *node {
	title := strings.Map(func(r rune) rune {
		if strings.ContainsRune("#=*[]:", r) {
			return -1
		}
		return r
	}, line)
	return &node{kind: heading, depth: depth, title: strings.ToLower(strings.TrimSpace(title))}
}

func underlineLevel(line string) int { return 1 + strings.IndexByte("=-~^", line[0]) }

// entryLength counts an entry's first line and those that continue it.
func (f format) entryLength(rest []string) int {
	wraps := f == prose && bulletMark.MatchString(rest[0])
	length := blockLength(rest)
	for {
		at := length + countBlank(rest[length:])
		if at == len(rest) || bulletMark.MatchString(rest[at]) {
			return length
		}
		isHeading := markedHeading.MatchString(rest[at]) || at+1 < len(rest) && underline.MatchString(rest[at+1])
		wrapped := wraps && at == length && !isHeading
		if !wrapped && indentation(rest[at]) <= indentation(rest[0]) && !fenceMark.MatchString(rest[at]) {
			return length
		}
		length = at + blockLength(rest[at:])
	}
}

// blockLength is 1, unless the lines start with a fenced block of code.
func blockLength(rest []string) int {
	fence := fenceMark.FindStringSubmatch(rest[0])
	if fence == nil {
		return 1
	}
	closes := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), fence[1]) }
	return 2 + slices.IndexFunc(rest[1:], closes)
}

func countBlank(rest []string) int {
	if i := slices.IndexFunc(rest, func(line string) bool { return strings.TrimSpace(line) != "" }); i >= 0 {
		return i
	}
	return len(rest)
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// wraps reports whether the node is a line of the same paragraph as the one before it.
func (n *node) wraps() bool { return n.kind == plain && n.gap == "" && n.previous.kind == plain }

// says returns what is equal in two nodes that say the same.
func (n *node) says() string { return cmp.Or(n.title, strings.Join(strings.Fields(n.text), " ")) }

// equal reports whether two nodes have the same text, and the same under them.
func (n *node) equal(other *node) bool {
	return n.text == other.text && slices.EqualFunc(n.children, other.children, (*node).equal)
}
