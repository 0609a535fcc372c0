package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func TestJudge(t *testing.T) {
	t.Parallel()
	state := sprinttest.Record(t, sprinttest.MoveOn(t, sprinttest.DriveTo(t, pipeline.StepLanded)), sprints.ReviewWritten{})
	onA, onNobody := []verdicts.Remark{{Story: "A"}}, []verdicts.Remark{{}}
	for _, tc := range []struct {
		name              string
		line, second      verdicts.Verdict
		violations, creep []verdicts.Remark
		signOff, want     verdicts.Verdict
		askAgain          bool
	}{
		{name: "all delivered", line: verdicts.Pass, second: verdicts.Delivered, want: verdicts.Pass},
		{name: "the line is the worse", line: verdicts.PassWithNotes, second: verdicts.Delivered, want: verdicts.PassWithNotes},
		{name: "no test", line: verdicts.Pass, second: verdicts.DeliveredNoTest, want: verdicts.PassWithNotes},
		{name: "ambiguous", line: verdicts.Pass, second: verdicts.Ambiguous, want: verdicts.PassWithNotes},
		{name: "missed", line: verdicts.Pass, second: verdicts.Missed, want: verdicts.Fail},
		{name: "drift", line: verdicts.PassWithNotes, second: verdicts.Drift, want: verdicts.Fail},
		{name: "partial", line: verdicts.Inconclusive, second: verdicts.Partial, want: verdicts.Fail},
		{name: "violation", line: verdicts.Pass, second: verdicts.Delivered, violations: onA, want: verdicts.Fail},
		{name: "nobody's violation", line: verdicts.Pass, second: verdicts.Delivered, violations: onNobody, want: verdicts.Inconclusive, askAgain: true},
		{name: "a criterion left out", line: verdicts.Pass, want: verdicts.Inconclusive, askAgain: true},
		{name: "a fail of no story", line: verdicts.Fail, second: verdicts.Delivered, want: verdicts.Inconclusive, askAgain: true},
		{name: "could not rule", line: verdicts.Inconclusive, second: verdicts.Delivered, want: verdicts.Inconclusive},
		{name: "could not rule on one", line: verdicts.Pass, second: verdicts.Inconclusive, want: verdicts.Inconclusive},
		{name: "creep without sign-off", line: verdicts.Pass, second: verdicts.Delivered, creep: onA, want: verdicts.Inconclusive},
		{name: "approved creep", line: verdicts.Pass, second: verdicts.Delivered, creep: onA, signOff: verdicts.Approved, want: verdicts.PassWithNotes},
		{name: "rejected creep", line: verdicts.Pass, second: verdicts.Delivered, creep: onA, signOff: verdicts.Rejected, want: verdicts.Fail},
		{name: "nobody's rejected creep", line: verdicts.Pass, second: verdicts.Delivered, creep: onNobody, signOff: verdicts.Rejected, want: verdicts.Inconclusive},
		{name: "a fail over approved creep", line: verdicts.Fail, second: verdicts.Delivered, creep: onA, signOff: verdicts.Approved, want: verdicts.Fail},
	} {
		audit := sprints.Audit{Product: state.Product, Line: tc.line, Violations: tc.violations, Creep: tc.creep}
		audit.Rulings = []verdicts.Ruling{{Criterion: "A.1", Verdict: verdicts.Delivered}}
		if tc.second != "" {
			audit.Rulings = append(audit.Rulings, verdicts.Ruling{Criterion: "A.2", Verdict: tc.second})
		}
		if tc.signOff != "" {
			audit.SignOff = &sprints.SignOff{Verdict: tc.signOff}
		}
		if got, gap := audit.Judge(state.AuditScope()), audit.Gap(state.AuditScope()); got != tc.want || (gap != "") != tc.askAgain {
			t.Errorf("%s: %s with the gap %q, want %s", tc.name, got, gap, tc.want)
		}
		audit.Verdict = verdicts.PassWithNotes
		_, err := state.Apply(sprints.Event{Fact: sprints.Audited{Audit: audit}})
		if passes := tc.want == verdicts.Pass || tc.want == verdicts.PassWithNotes; passes != (err == nil) {
			t.Errorf("%s: recording it as passed gives %v", tc.name, err)
		}
	}
}
