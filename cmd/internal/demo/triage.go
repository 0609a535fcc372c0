package demo

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// feedbackItem matches an item of the triage's prompt: its id, and its quoted text.
var feedbackItem = regexp.MustCompile("(?ms)^(F\\d+), a [^\\n]*\\n\\n```+[^\\n]*\\n(.*?)^```+$")

func (a agent) triage() string {
	var report strings.Builder
	for _, item := range feedbackItem.FindAllStringSubmatch(a.prompt, -1) {
		for _, ruling := range a.script.Rulings {
			if strings.Contains(item[2], ruling.Answers) {
				fmt.Fprintf(&report, "- %s: %s %s\n", ruling.Tag, item[1], ruling.Text)
			}
		}
	}
	return report.String() + closing(roles.Triager, verdicts.Done)
}
