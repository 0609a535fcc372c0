package backlog

import (
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/internal/text"
)

// MaxTitle is the most characters in a sprint's title.
const MaxTitle = 72

const documentWord = `(?:(?:the |product |sprint )?(?:backlog|user stories|stories)|sprint(?:[ -]#?\d+)?(?: (?:backlog|plan|goal|stories))?|title)`

var (
	titleLabel = lazy.Regexp(`(?i)^[*_]*(?:sprint )?title[*_]*:[*_]*\s+`)
	// documentName matches the part of a heading that names the document and not its subject.
	documentName = lazy.Regexp(`(?i)^(?:` + documentWord + `(?:$|\s*[:—–]\s*|\s+-\s+))+|(?:\s*[:—–]|\s+-)\s*` + documentWord + `$`)
)

// readTitle returns the title in the lines before the first story: a line
// "Title: …", or else the first top-level heading. It is empty if there is none.
func readTitle(preamble []markdown.Line) string {
	heading := ""
	for _, l := range preamble {
		if l.Code || l.Quoted {
			continue
		}
		if label := titleLabel().FindString(l.Text); label != "" {
			return cleanTitle(l.Text[len(label):])
		}
		if l.Heading == 1 && heading == "" {
			heading = l.Text
		}
	}
	return cleanTitle(heading)
}

func cleanTitle(title string) string {
	title = text.OneLine(strings.ReplaceAll(title, "**", ""))
	return text.ClipWords(documentName().ReplaceAllString(title, ""), MaxTitle)
}
