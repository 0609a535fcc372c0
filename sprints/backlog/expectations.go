package backlog

import (
	"strings"

	"github.com/scrum-cli/scrum/internal/markdown"
)

// Expectations reads what is expected of one story. Each outermost bullet is a
// criterion, with the lines below it, and the rest is notes. A text without
// bullets is one criterion.
func Expectations(text string) (notes string, criteria []string) {
	var prose []string
	open := false
	for _, line := range markdown.Read(text).Lines {
		switch {
		case line.Item && !line.Code && (line.Indent == 0 || !open):
			criteria, open = append(criteria, line.Text), true
		case open && !line.Blank():
			criteria[len(criteria)-1] += " " + line.Text
		default:
			prose, open = append(prose, line.Raw), false
		}
	}
	if len(criteria) == 0 && strings.TrimSpace(text) != "" {
		return "", []string{text}
	}
	return strings.Join(prose, "\n"), criteria
}
