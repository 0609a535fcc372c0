package baseline

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// maxNamed is how many tests or files one sentence names.
const maxNamed = 5

// commandNotFound is the shell's exit status for a program that is not installed.
const commandNotFound = 127

// Unchecked says, a line for each, which of the project's suites and gates were left out
// and why, and which commands its CI runs that no check does.
func Unchecked(ctx context.Context, req Request, result Result) []string {
	var lines []string
	for _, dropped := range result.Dropped {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", dropped.Name, dropped.Command, whyDropped(dropped)))
	}
	for _, check := range req.Optional {
		if _, dropped := result.Dropped.Named(check.Name); !dropped && !slices.Contains(result.Checks, check) {
			lines = append(lines, fmt.Sprintf("%s (%s): it could not be tried on the base", check.Name, check.Command))
		}
	}
	for _, left := range req.LeftOut {
		lines = append(lines, left.What+": "+left.Why)
	}
	commands := immutable.Map(req.Config.Checks.With(req.Optional...), func(check config.Check) string { return check.Command })
	for _, command := range ecosystem.OnlyInCI(req.Repo.Files(ctx, req.Base), append(commands, req.Config.Workspace.Setup)) {
		lines = append(lines, command+": only CI runs it")
	}
	return immutable.Map(lines, text.OneLine)
}

func whyDropped(failure pipeline.CheckResult) string {
	switch complaint, _ := pipeline.Complaint(failure.Output); {
	case failure.TimedOut:
		return "it does not end on the base"
	case failure.Exit == commandNotFound:
		return "its tool is not installed: " + text.Excerpt(complaint)
	case complaint == "":
		return "it fails on the base"
	default:
		return "it fails on the base: " + text.Excerpt(complaint)
	}
}

// DescribeKnown says which tests fail on the base, from mid-sentence on, and what a worktree lacks that they may need.
func DescribeKnown(ctx context.Context, req Request, base Result) string {
	known := fmt.Sprintf("%s on the base, which no story is blamed for: %s.", text.Count(len(base.KnownFailures), "known failure"), some(base.KnownFailures))
	test, _ := base.Results.Named(config.TestCheck)
	if hint := compareCheckout(ctx, req, test).copyHint(); hint != "" {
		return known + "\nThey may fail only in a worktree, and then guard nothing. " + hint
	}
	return known
}

func some(names []string) string { return text.OneLine(text.ListSome(names, maxNamed)) }

var noTestsFound = regexp.MustCompile(`(?i)\bno tests? (files?|suites?|ran|(were )?found|specified|executed)|\b(Ran|running) 0 tests|\btests 0\b|\b1\.\.0\b|matched no packages`)

// IsNewProject reports whether the base has no tests yet: no file that is named like one, and a
// runner that says so. Checks that were only proposed may also fail for lack of all that they need.
func IsNewProject(ctx context.Context, req Request, base Result, proposed bool) (bool, error) {
	failure, red := base.Results.Failure()
	test, _ := base.Results.Named(config.TestCheck)
	saysSo := noTestsFound.MatchString(failure.Output + "\n" + test.Output)
	if !req.TestDetected || !saysSo && (!proposed || !red) {
		return false, nil
	}
	req.Config.Tests = slices.Concat(req.Config.Tests, ecosystem.TestGlobs())
	tests, _, err := SplitFiles(ctx, req)
	return len(tests) == 0, err
}

// SplitFiles returns the base's test files, and its other files.
func SplitFiles(ctx context.Context, req Request) (tests, others []string, err error) {
	files, err := req.Repo.List(ctx, req.Base)
	for _, file := range files {
		if glob.Match(req.Config.Tests, file) {
			tests = append(tests, file)
		} else {
			others = append(others, file)
		}
	}
	return tests, others, err
}
