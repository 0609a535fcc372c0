package output

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/check"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// maxVerdictLines is how many lines a list of the verdict has. The JSON has the rest.
const maxVerdictLines = 10

// testLists has what is said of the tests that prove nothing, in the verdict's order.
var testLists = []struct {
	result  check.TestResult
	heading string
}{
	{check.Hollow, "Hollow: these pass when the new functions do nothing"},
	{check.PassesAnyway, "These pass without the change too"},
	{check.Skipped, "Skipped"},
	{check.NotRun, "Never run by the checks"},
}

// Check writes the verdict of scrum check.
func Check(w io.Writer, r check.Report) {
	if r.Files == 0 {
		fmt.Fprintf(w, "Nothing to check: %s has no change against %s.\nTo check the last commit: scrum check HEAD\n", name(r.Change.Name), name(r.Change.BaseName))
		return
	}
	fmt.Fprintf(w, "Checked %s: %s.\n", describeChange(r.Change), text.Count(r.Files, "file"))
	printChecks(w, r)
	proving := "Proved by these tests, which fail without the change"
	if r.Strength == pipeline.ProofCompile {
		proving = "These tests do not compile or load without the change"
	}
	printList(w, proving, immutable.Map(r.TestsThat(check.Proves), describeTest))
	for _, list := range testLists {
		printList(w, list.heading, immutable.Map(r.TestsThat(list.result), describeTest))
	}
	printProbe(w, r.Probe)
	printList(w, "Suspicious lines", immutable.Map(r.Suspicions, func(s pipeline.Suspicion) string { return place(s.Path, s.Line) + "  " + s.Text }))
	printList(w, "Old tests and check scripts that changed", immutable.Map(r.ChangedTests, describeChangedTest))
	printList(w, "Notes", r.Notes)
	printReview(w, r.Review)
	printVerdict(w, r)
}

func describeChange(c check.Change) string {
	what := name(c.Name)
	if c.Uncommitted {
		what += " with its uncommitted changes"
	}
	return fmt.Sprintf("%s against %s (%s)", what, name(c.BaseName), c.Base.Short())
}

func printChecks(w io.Writer, r check.Report) {
	var passed, excused []string
	for _, result := range r.Checks {
		if result.Exit == 0 {
			passed = append(passed, result.Name)
		}
		if result.Flaky {
			excused = append(excused, text.List(result.Culprits())+": flaky, and passed when run again")
		}
	}
	if len(passed) > 0 {
		fmt.Fprintf(w, "Checks passed: %s.\n", name(text.List(passed)))
	}
	for _, result := range r.FailOnBase {
		complaint, _ := pipeline.Complaint(result.Output)
		excused = append(excused, strings.TrimSuffix("the check "+result.Name+" fails on the base too: "+text.Excerpt(complaint), ": "))
	}
	fixed := r.Checks.FixedTests()
	for _, title := range r.KnownFailures {
		if !slices.Contains(fixed, title) {
			excused = append(excused, title+": fails on the base")
		}
	}
	printList(w, "Not held against the change", excused)
}

func describeTest(test check.Test) string {
	if test.Path == "" || test.Path == test.Name {
		return test.Name
	}
	return place(test.Path, test.Line) + "  " + strings.TrimPrefix(test.Name, test.Path+": ")
}

func describeChangedTest(test check.ChangedTest) string {
	if test.Allowed {
		return test.Path + " (allowed)"
	}
	return test.Path
}

func printProbe(w io.Writer, probe *pipeline.Probe) {
	if probe == nil {
		return
	}
	survivors := probe.Survivors()
	printList(w, "No test noticed when these lines were broken", immutable.Map(survivors, func(m pipeline.Mutant) string { return place(m.Path, m.Line) + "  " + m.Change }))
	if len(survivors) == 0 && len(probe.Mutants) > 0 {
		fmt.Fprintf(w, "\nThe tests noticed each time that a line was broken on purpose (%s).\n", text.Count(len(probe.Mutants), "mutant"))
	}
	if probe.Note != "" {
		fmt.Fprintf(w, "\n%s\n", name(probe.Note))
	}
}

func printReview(w io.Writer, review *check.Review) {
	if review == nil {
		return
	}
	fmt.Fprintf(w, "\nThe %s review: %s, for %s.\n", review.Depth, review.Outcome, review.Spent)
	for _, report := range review.Reports {
		if !report.Passes {
			fmt.Fprintf(w, "\nThe %s objects:\n%s", report.Role, Indent(view.Visible(view.Prose(report.Text))))
		}
	}
	printList(w, "Findings", immutable.Map(review.Findings, func(f check.Finding) string {
		return string(f.Severity) + ": " + strings.TrimSpace(place(f.Path, f.Line)+"  "+describeFinding(f))
	}))
}

func describeFinding(f check.Finding) string {
	if f.Repro == "" {
		return text.OneLine(f.Text)
	}
	return text.OneLine(f.Text) + " (seen to fail: " + f.Repro + ")"
}

func printVerdict(w io.Writer, r check.Report) {
	if failure, failed := r.Checks.Failure(); failed {
		printList(w, "These tests fail", immutable.Map(r.TestsThat(check.Fails), describeTest))
		fmt.Fprintf(w, "\n%s", Indent(view.Visible("$ "+failure.Command+"\n"+failure.Output)))
	}
	if r.Reason != "" {
		fmt.Fprintf(w, "\n%s\n", view.Visible(r.Reason))
	}
	fmt.Fprintf(w, "\n%s\n", verdict(r))
	if next := nextStep(r); next != "" {
		fmt.Fprintf(w, "Next: %s\n", next)
	}
}

// faults has a few words for each fault.
var faults = map[pipeline.Fault]string{
	check.FaultReview:        "the reviewers do not pass it",
	pipeline.FaultProtected:  "it changes a protected path",
	pipeline.FaultWeakened:   "the old tests fail on the new code",
	pipeline.FaultCannotFail: "the checks can no longer fail",
	pipeline.FaultNoTest:     "it has no test",
	pipeline.FaultNoCode:     "it has tests and no code",
	pipeline.FaultPassAnyway: "its tests pass without its code",
	pipeline.FaultHollow:     "its tests are hollow",
	pipeline.FaultSkipped:    "its tests are skipped",
	pipeline.FaultNotRun:     "the checks never run its tests",
	pipeline.FaultTimeout:    "its tests hang without its code",
	pipeline.FaultFlaky:      "its tests are flaky",
}

// verdict is a sentence that says whether a change holds, and why.
func verdict(r check.Report) string {
	if failure, failed := r.Checks.Failure(); failed {
		return "The change does not hold: the check " + name(failure.Name) + " fails."
	}
	if !r.OK {
		return strings.TrimSuffix("The change does not hold: "+faults[r.Fault], ": ") + "."
	}
	switch {
	case r.Strength == pipeline.ProofCompile:
		return "The change holds, on weak proof: no test was seen to run and fail without it."
	case r.Strength == pipeline.ProofWhole:
		return "The change holds: without it, the checks fail."
	case r.Strength == pipeline.ProofUnproved:
		return "The change holds, unproved: its tests could not be run apart from its code."
	case r.Strength != pipeline.ProofNotOwed:
		return "The change holds."
	case r.Kind.OwesTest():
		return "The change holds. It changes no code, and owes no test."
	case r.KindFrom == check.KindFromSubjects:
		return fmt.Sprintf("The change holds. By its commits' subjects it is of the kind %s, which owes no test.", r.Kind)
	default:
		return fmt.Sprintf("The change holds. The kind %s owes no test.", r.Kind)
	}
}

// nextStep is empty where the reason has given it, or nothing is left to do.
func nextStep(r check.Report) string {
	switch {
	case r.Fault == check.FaultChecks:
		return "fix that, and run `scrum check` again."
	case r.Fault == check.FaultReview:
		return "deal with their objections, and run it again."
	case r.Fault == pipeline.FaultWeakened && len(r.ChangedTests) > 0 && len(r.ChangedTests) <= maxVerdictLines:
		paths := immutable.Map(r.ChangedTests, func(test check.ChangedTest) string { return test.Path })
		return "fix the code or, if the old tests no longer apply, add --allow-test-changes " + name(shell.Quote(strings.Join(paths, ",")))
	case !r.OK:
		return ""
	case r.Probe != nil && len(r.Probe.Survivors()) > 0:
		return "add an assertion for each line that no test noticed."
	case len(r.TestsThat(check.Hollow)) > 0:
		return "have each hollow test assert on what the new code does."
	case len(r.Suspicions) > 0:
		return "read the suspicious lines."
	default:
		return ""
	}
}

func printList(w io.Writer, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s:\n", heading)
	for _, item := range items[:min(len(items), maxVerdictLines)] {
		fmt.Fprintf(w, "  %s\n", name(item))
	}
	if more := len(items) - maxVerdictLines; more > 0 {
		fmt.Fprintf(w, "  and %d more\n", more)
	}
}

func place(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

// name keeps text that a change chose on one line, and shows what could control a terminal.
func name(text string) string { return strings.ReplaceAll(view.Visible(text), "\n", "^J") }
