package testreport

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

func TestCanSelect(t *testing.T) {
	jest := job.TestResult{Runner: job.Jest, Name: "a"}
	for name, tests := range map[string][]job.TestResult{
		"no test":             nil,
		"one from TAP":        {jest, {Name: "b"}},
		"a whole file":        {jest, {Runner: job.Jest, Suite: "b.js"}},
		"a name that was cut": {{Runner: job.Jest, Name: strings.Repeat("x", maxName)}},
		"too many":            {{Runner: job.Jest, Name: "a", File: strings.Repeat("x", maxSelection)}},
	} {
		if CanSelect(tests) {
			t.Errorf("%s can be selected", name)
		}
	}
	if !CanSelect([]job.TestResult{jest}) {
		t.Error("a test of Jest's cannot be selected")
	}
}

func TestAnswers(t *testing.T) {
	result := func(name string, status job.TestStatus) job.TestResult {
		return job.TestResult{Runner: job.Jest, Suite: "a.js", Name: name, Status: status}
	}
	a, b := result("a", job.TestPassed), result("b", job.TestPassed)
	for name, c := range map[string]struct {
		tests        []job.TestResult
		passed, want bool
	}{
		"both pass":                    {[]job.TestResult{a, b}, true, true},
		"one fails":                    {[]job.TestResult{a, result("b", job.TestFailed)}, false, true},
		"their file does not load":     {[]job.TestResult{result("", job.TestBroken)}, false, true},
		"one is missing":               {[]job.TestResult{a}, true, false},
		"one fails, one is missing":    {[]job.TestResult{result("a", job.TestFailed)}, false, false},
		"both pass, and the run fails": {[]job.TestResult{a, b}, false, false},
	} {
		if got := Answers(c.tests, []job.TestResult{a, b}, c.passed); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
