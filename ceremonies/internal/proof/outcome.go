package proof

import (
	"regexp"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// outcome is how the tests fared on a tree.
type outcome struct {
	job.CheckResult
	// strength is ProofNone where they passed, and ProofUnproved where the
	// setup failed and they never ran.
	strength pipeline.Strength
	// check is the one that failed, and timedOut means that it did not end in time.
	check    string
	timedOut bool
	// troubled means that its output tells of something that befalls sound tests too.
	troubled bool
}

var (
	suiteTimeout = regexp.MustCompile(`panic: test timed out after`)
	trouble      = regexp.MustCompile(`(?i)timed out|timeout(error|failure|exception| >| of)|already in use|EADDRINUSE|signal: killed`)
)

func outcomeOf(result job.CheckResult) outcome {
	o := outcome{CheckResult: result, strength: pipeline.ProofNone}
	if failure, failed := result.Checks.Failure(); failed {
		o.check, o.troubled = failure.Name, trouble.MatchString(failure.Output)
		o.timedOut = failure.TimedOut || failure.Exit == job.TimeoutExit || suiteTimeout.MatchString(failure.Output)
	}
	return o
}

func slowest(results pipeline.CheckResults) (longest config.Duration) {
	for _, result := range results {
		longest = max(longest, result.Elapsed)
	}
	return longest
}

func (o outcome) passed() bool { return o.strength == pipeline.ProofNone }

// red returns the tests and suites that failed, if the runner names them.
func (o outcome) red() []job.TestResult {
	return immutable.Filter(o.Tests, func(test job.TestResult) bool { return isRed(test) && title(test) != "" })
}

// failures names what failed, as finely as is known, for comparing one failed run with another.
func (o outcome) failures() []string {
	switch red := o.red(); {
	case o.timedOut:
		return []string{"the time limit of " + o.check}
	case len(red) > 0:
		return distinct(immutable.Map(red, title))
	default:
		return []string{"the check " + o.check}
	}
}

// keeping returns the outcome as if all other tests that failed had been skipped.
func (o outcome) keeping(causes []job.TestResult) outcome {
	kept := map[job.TestResult]bool{}
	for _, test := range causes {
		kept[test] = true
	}
	o.Tests = immutable.Map(o.Tests, func(test job.TestResult) job.TestResult {
		if isRed(test) && !kept[test] {
			test.Status = job.TestSkipped
		}
		return test
	})
	if o.strength == pipeline.ProofAssertion {
		o.strength = weigh(o.Tests, false)
	}
	return o
}

func isRed(test job.TestResult) bool {
	return test.Status == job.TestFailed || test.Status == job.TestBroken
}
