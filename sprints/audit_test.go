package sprints_test

import (
	"testing"

	"github.com/scrum-cli/scrum/sprints"
)

func TestJudge(t *testing.T) {
	t.Parallel()
	state := record(t, moveOn(t, driveTo(t, sprints.StepLanded)), sprints.ReviewWritten{})
	onA, onNobody := []sprints.Remark{{Story: "A"}}, []sprints.Remark{{}}
	for _, tc := range []struct {
		name              string
		line, second      sprints.Verdict
		violations, creep []sprints.Remark
		signOff, want     sprints.Verdict
		askAgain          bool
	}{
		{name: "all delivered", line: sprints.Pass, second: sprints.Delivered, want: sprints.Pass},
		{name: "the line is the worse", line: sprints.PassWithNotes, second: sprints.Delivered, want: sprints.PassWithNotes},
		{name: "no test", line: sprints.Pass, second: sprints.DeliveredNoTest, want: sprints.PassWithNotes},
		{name: "ambiguous", line: sprints.Pass, second: sprints.Ambiguous, want: sprints.PassWithNotes},
		{name: "missed", line: sprints.Pass, second: sprints.Missed, want: sprints.Fail},
		{name: "drift", line: sprints.PassWithNotes, second: sprints.Drift, want: sprints.Fail},
		{name: "partial", line: sprints.Inconclusive, second: sprints.Partial, want: sprints.Fail},
		{name: "violation", line: sprints.Pass, second: sprints.Delivered, violations: onA, want: sprints.Fail},
		{name: "nobody's violation", line: sprints.Pass, second: sprints.Delivered, violations: onNobody, want: sprints.Inconclusive, askAgain: true},
		{name: "a criterion left out", line: sprints.Pass, want: sprints.Inconclusive, askAgain: true},
		{name: "a fail of no story", line: sprints.Fail, second: sprints.Delivered, want: sprints.Inconclusive, askAgain: true},
		{name: "could not rule", line: sprints.Inconclusive, second: sprints.Delivered, want: sprints.Inconclusive},
		{name: "could not rule on one", line: sprints.Pass, second: sprints.Inconclusive, want: sprints.Inconclusive},
		{name: "creep without sign-off", line: sprints.Pass, second: sprints.Delivered, creep: onA, want: sprints.Inconclusive},
		{name: "approved creep", line: sprints.Pass, second: sprints.Delivered, creep: onA, signOff: sprints.Approved, want: sprints.PassWithNotes},
		{name: "rejected creep", line: sprints.Pass, second: sprints.Delivered, creep: onA, signOff: sprints.Rejected, want: sprints.Fail},
		{name: "nobody's rejected creep", line: sprints.Pass, second: sprints.Delivered, creep: onNobody, signOff: sprints.Rejected, want: sprints.Inconclusive},
		{name: "a fail over approved creep", line: sprints.Fail, second: sprints.Delivered, creep: onA, signOff: sprints.Approved, want: sprints.Fail},
	} {
		audit := sprints.Audit{Product: state.Product, Line: tc.line, Violations: tc.violations, Creep: tc.creep}
		audit.Rulings = []sprints.Ruling{{Criterion: "A.1", Verdict: sprints.Delivered}}
		if tc.second != "" {
			audit.Rulings = append(audit.Rulings, sprints.Ruling{Criterion: "A.2", Verdict: tc.second})
		}
		if tc.signOff != "" {
			audit.SignOff = &sprints.SignOff{Verdict: tc.signOff}
		}
		if got, gap := state.Judge(audit), state.AuditGap(audit); got != tc.want || (gap != "") != tc.askAgain {
			t.Errorf("%s: %s with the gap %q, want %s", tc.name, got, gap, tc.want)
		}
		audit.Verdict = sprints.PassWithNotes
		_, err := state.Apply(sprints.Event{Fact: sprints.Audited{Audit: audit}})
		if passes := tc.want == sprints.Pass || tc.want == sprints.PassWithNotes; passes != (err == nil) {
			t.Errorf("%s: recording it as passed gives %v", tc.name, err)
		}
	}
}
