package templates

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates/data"
)

// CheckFailure describes a failed check from mid-sentence on, and quotes its output.
func CheckFailure(result pipeline.CheckResult) string { return failure(data.NewCheckResult(result)) }

func failure(result data.CheckResult) string {
	how := fmt.Sprintf("failed with exit %d", result.Exit)
	if result.TimedOut {
		how = fmt.Sprintf("was stopped after %s (timeouts.check)", result.Elapsed)
	}
	text := fmt.Sprintf("the check %q %s.\n\n%s", result.Name, how, quote("$ "+result.Command+"\n"+result.Output))
	if result.Log != "" {
		text += "\n\nThe whole log: " + result.Log
	}
	return text
}

// Feedback quotes what a check or a person said on a pull request.
func Feedback(item sprints.Feedback) string { return feedback(data.NewFeedback(item)) }

func feedback(item data.Feedback) string {
	place := ""
	if item.Path != "" {
		place = ", on " + code(Line(fmt.Sprintf("%s:%d", item.Path, item.Line)))
	}
	return fmt.Sprintf("%s, a %s from %s%s:\n\n%s", item.ID, item.Kind, code(Line(item.From)), place, quote(item.Text))
}
