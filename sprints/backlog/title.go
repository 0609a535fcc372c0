package backlog

import (
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
)

// MaxTitle is the most characters in a sprint's title, not counting the directories of its absolute paths.
const MaxTitle = 72

// directories are left out of the count, since a local path is shortened wherever a title is published.
var directories = lazy.Regexp(`(^|[\s"'(\x60])/[^\s]{0,200}/`)

// ClipTitle puts a title on one short line, and cuts it between two words.
func ClipTitle(title string) string {
	title = text.OneLine(title)
	width := MaxTitle
	for _, at := range directories().FindAllStringSubmatchIndex(title, maxTitlePaths) {
		if start := at[3]; utf8.RuneCountInString(title[:start]) < width {
			width += utf8.RuneCountInString(title[start:at[1]])
		}
	}
	return text.ClipWords(title, width)
}

// maxTitlePaths keeps a title that is only paths from growing without end.
const maxTitlePaths = 2

const documentWord = `(?:(?:the |product |sprint )?(?:backlog|user stories|stories)|sprint(?:[ -]#?\d+)?(?: (?:backlog|plan|goal|stories))?|title|` +
	`(?:feature )?spec(?:ification)?|(?:product )?requirements(?: document)?|(?:implementation )?plan|tasks|prd)`

var (
	titleLabel = lazy.Regexp(`(?i)^[*_]*(?:sprint )?title[*_]*:[*_]*\s+`)
	quoted     = lazy.Regexp(`^"([^"]*)"$|^'([^']*)'$`)
	// documentName matches the part of a heading that names the document and not its subject.
	documentName = lazy.Regexp(`(?i)^(?:` + documentWord + `(?:$|\s*[:—–]\s*|\s+-\s+))+|(?:\s*[:—–]|\s+-)\s*` + documentWord + `$| implementation plan$`)
)

// DocumentTitle returns what any document says that it is about, or "".
func DocumentTitle(document string) string {
	if converted, err := asMarkdown(document); err == nil {
		document = converted
	}
	lines := markdown.Read(document).Lines
	for i := frontMatterEnd(lines); i < len(lines); i++ {
		if lines[i].Heading > 1 {
			return readTitle(lines[:i])
		}
	}
	return readTitle(lines)
}

// readTitle returns the title in the lines before the first story: a line
// "Title: …", or else the first top-level heading. It is empty if there is none.
func readTitle(preamble []markdown.Line) string {
	heading := ""
	for _, l := range preamble {
		if l.Code || l.Quoted {
			continue
		}
		if label := titleLabel().FindString(l.Text); label != "" {
			return cleanTitle(quoted().ReplaceAllString(l.Text[len(label):], "$1$2"))
		}
		if l.Heading == 1 && heading == "" {
			heading = l.Text
		}
	}
	return cleanTitle(heading)
}

func cleanTitle(title string) string {
	title = text.OneLine(strings.ReplaceAll(title, "**", ""))
	return ClipTitle(documentName().ReplaceAllString(title, ""))
}
