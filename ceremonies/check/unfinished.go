package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// blocked reports whether the reviews that finished fail the change, whatever the others would say.
func blocked(round sprints.Round) bool {
	objects := func(review pipeline.Review) bool { return !review.Role.OnPanel() && !review.Passes() }
	return slices.ContainsFunc(round.Reviews, objects) || round.PanelHasSeriousFinding() ||
		round.Panel != nil && (round.Panel.Verdict == verdicts.Fail || round.Panel.Verdict == verdicts.Escalate)
}

// withFinished adds the reviews that did finish, and were paid for, to the error of one that did not.
func withFinished(err error, round sprints.Round) error {
	if stop, stopped := errors.AsType[*sprints.Stop](err); stopped {
		err = explainStop(stop)
	}
	if len(round.Reviews) == 0 {
		return err
	}
	var finished strings.Builder
	for _, report := range round.Reports() {
		if report.Passes() {
			fmt.Fprintf(&finished, "\nThe %s passes it.", report.Role)
		} else {
			fmt.Fprintf(&finished, "\nThe %s objects:\n%s", report.Role, report.Report)
		}
	}
	for _, finding := range round.Findings() {
		fmt.Fprintf(&finished, "\n- %s: %s (%s)", finding.Severity, finding.Text, finding.By)
	}
	return fmt.Errorf("%w\n\nThe reviews that did finish:%s", err, finished.String())
}

// unfinishedNote says why a review that fails the change lacks a verdict.
func unfinishedNote(err error) string {
	why := err.Error()
	if stop, stopped := errors.AsType[*sprints.Stop](err); stopped {
		why = strings.TrimSpace(fmt.Sprintf("%s (%s) %s", stop.Role, stop.Cause, stop.Detail))
	}
	return "Not every reviewer gave a verdict: " + why
}
