package view

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/templates"
)

// Outage says what is waited for, until when and why.
func Outage(wait calls.OutageWait) string {
	what := "the setup failed on a network error"
	if wait.Agent != "" {
		what = wait.Agent + " cannot reach its model"
	}
	return fmt.Sprintf("%s, and is tried again at %s: %s", what, When(wait.RetryAt), templates.Line(wait.Detail))
}
