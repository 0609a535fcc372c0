package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Document is Markdown whose headings and fenced blocks are known.
type Document struct {
	Lines  []Line
	Fences []Fence
}

// Fence is a fenced block, from the index of its opening line to that of its last.
type Fence struct {
	First, Last int
	// Closed is false where the end of the document or of a list item cut the block short.
	Closed bool
	// Markdown is set where the block says that it holds Markdown.
	Markdown bool
}

// Read reads a text in time linear in its length.
func Read(text string) Document {
	return parse(Split(text))
}

// Unwrap reads the document again for an author who put all of it in a fence,
// which opens at f and ends at the last fence like it. Fences in between then
// pair up as they were meant to.
func (d Document) Unwrap(f Fence) Document {
	lines := slices.Clone(d.Lines)
	mark := fenceMark(lines[f.First])
	opening := lines[f.First].Text
	lines[f.First] = Line{}
	last := -1
	for i := f.First; i < len(lines); i++ {
		if lines[i].Text == mark || lines[i].Text == opening {
			lines[i].Raw = strings.Replace(lines[i].Raw, opening, mark, 1)
			last = i
		}
	}
	if last >= 0 {
		lines[last] = Line{}
	}
	for i := range lines {
		lines[i].Heading, lines[i].Code, lines[i].Comment = 0, false, false
	}
	return parse(lines)
}

// IsFence reports whether the line looks like the first or last of a fenced block.
func (l Line) IsFence() bool { return fenceMark(l) != "" }

func fenceMark(l Line) string {
	if !strings.HasPrefix(l.Text, "```") && !strings.HasPrefix(l.Text, "~~~") {
		return ""
	}
	info := strings.TrimLeft(l.Text, l.Text[:1])
	if strings.Contains(info, "```") {
		return ""
	}
	return l.Text[:len(l.Text)-len(info)]
}

// source is a document as goldmark gets it. It has no runs of blank lines,
// since goldmark keeps a record for each line and each list that is open.
type source struct {
	text    []byte
	offsets []int
	indexes []int
}

func newSource(lines []Line) source {
	size := len(lines)
	for _, l := range lines {
		size += len(l.Raw)
	}
	s := source{text: make([]byte, 0, size), offsets: make([]int, 0, len(lines)), indexes: make([]int, 0, len(lines))}
	for i, l := range lines {
		if i == 0 || !l.Blank() || !lines[i-1].Blank() {
			s.offsets, s.indexes = append(s.offsets, len(s.text)), append(s.indexes, i)
			s.text = append(append(s.text, l.Plain()...), '\n')
		}
	}
	return s
}

// span returns the indexes of the line at which a block starts and of its last line of content.
func (s source) span(block ast.Node) (first, last int) {
	first = s.lineAt(block.Pos())
	if n := block.Lines().Len(); n > 0 {
		return first, s.lineAt(block.Lines().At(n-1).Stop - 1)
	}
	return first, first
}

func (s source) lineAt(offset int) int {
	next, _ := slices.BinarySearch(s.offsets, offset+1)
	return s.indexes[max(next-1, 0)]
}

func parse(lines []Line) Document {
	d := Document{Lines: lines}
	src := newSource(lines)
	_ = ast.Walk(blockParser().Parse(text.NewReader(src.text)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			d.note(node, src)
		}
		return ast.WalkContinue, nil
	})
	d.closeFences()
	for i, l := range lines {
		// People also indent a heading, or leave out the space after its marks.
		if mark := hashes.FindString(strings.TrimSpace(l.Raw)); strings.HasPrefix(mark, "##") && !l.Code {
			lines[i].Heading = strings.Count(mark, "#")
		}
	}
	return d
}

func (d *Document) note(node ast.Node, src source) {
	switch block := node.(type) {
	case *ast.Heading:
		// A rule under a longer paragraph was not meant as an underline.
		if _, last := src.span(block); block.Lines().Len() == 1 && !d.Lines[last].Quoted {
			d.Lines[last].Heading = block.Level
		}
	case *ast.FencedCodeBlock:
		first, last := src.span(block)
		language := strings.ToLower(string(block.Language(src.text)))
		d.Fences = append(d.Fences, Fence{First: first, Last: last, Markdown: language == "markdown" || language == "md"})
	case *ast.HTMLBlock:
		first, last := src.span(block)
		if block.HasClosure() {
			last = src.lineAt(block.ClosureLine.Start)
		}
		if strings.HasSuffix(d.Lines[last].Raw, "-->") {
			for i := first; i <= last; i++ {
				d.Lines[i].Code = true
				d.Lines[i].Comment = true
			}
		}
	}
}

// closeFences extends each block over its closing fence, of which goldmark keeps no record.
func (d *Document) closeFences() {
	for i := range d.Fences {
		f := &d.Fences[i]
		next := f.Last + 1
		for next < len(d.Lines) && d.Lines[next].Blank() {
			next++
		}
		opensAnother := i+1 < len(d.Fences) && d.Fences[i+1].First == next
		if next < len(d.Lines) && d.Lines[next].IsFence() && !opensAnother {
			f.Last, f.Closed = next, true
		}
		for at := f.First; at <= f.Last; at++ {
			d.Lines[at].Code = true
		}
	}
}

// blockParser leaves out inline parsing and limits nesting, either of which
// can take quadratic time. It reads what is inside HTML, such as <details>,
// as Markdown.
func blockParser() parser.Parser {
	const maxOpenBlocks = 12
	shallow := func(_ []byte, open int) bool { return open < maxOpenBlocks }
	comment := func(line []byte, _ int) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("<!--")) }

	var parsers []util.PrioritizedValue
	for priority, p := range []parser.BlockParser{
		parser.NewSetextHeadingParser(),
		parser.NewThematicBreakParser(),
		guarded{parser.NewListParser(), shallow},
		parser.NewListItemParser(),
		parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(),
		guarded{parser.NewBlockquoteParser(), shallow},
		guarded{parser.NewHTMLBlockParser(), comment},
		parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized(p, priority))
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...))
}

// guarded opens its block only if allows returns true, given the rest of the line
// and the number of blocks around it.
type guarded struct {
	parser.BlockParser
	allows func(line []byte, open int) bool
}

func (g guarded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	open := 0
	for n := parent; n != nil; n = n.Parent() {
		open++
	}
	if line, _ := reader.PeekLine(); !g.allows(line, open) {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, pc)
}
