package templates

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/templates/data"
)

// graph draws the stories and their dependencies as a Mermaid flowchart.
func graph(sprint data.Sprint) string {
	var chart strings.Builder
	chart.WriteString("```mermaid\nflowchart LR\n")
	// An id may be any word, "end" included, so the nodes are numbered.
	nodes := map[string]int{}
	for _, wave := range sprint.Waves() {
		for _, story := range wave {
			nodes[story.ID] = len(nodes) + 1
			fmt.Fprintf(&chart, "  s%d[\"%s\"]\n", nodes[story.ID], mermaidText(text.Clip(fmt.Sprintf("%s: %s", story.ID, story.Title), 48)))
			for _, id := range story.Dependencies {
				if from, drawn := nodes[id]; drawn {
					fmt.Fprintf(&chart, "  s%d --> s%d\n", from, nodes[story.ID])
				}
			}
		}
	}
	return chart.String() + "```"
}

// mermaidText spells as an entity whatever Mermaid could take for syntax, Markdown or HTML.
func mermaidText(label string) string {
	var text strings.Builder
	for _, r := range label {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -,.", r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return strings.Replace(text.String(), "#58; ", ": ", 1)
}
