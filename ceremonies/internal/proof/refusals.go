package proof

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	askToDeclare = "If the story really must change one of these files, keep the change and ask for it in your report, a line for each file:\n\n" +
		"    - DECLARE: <path> — <reason>\n\n" +
		"The tech lead rules on it, and grants it with `changes=<paths or globs>` in the closing line. " +
		"A declared change is shown to the critic and the auditor."
	writeRealTest = "Write a test that runs the new behaviour and asserts on its result, so that it fails without your change. " +
		"If the behaviour is there already, or no test can reach it, report BLOCKED and say so."
)

func refuseProtected(paths []string, base gitops.Hash) string {
	return paragraphs("The story changes files that are closed to implementers:", bullets(paths),
		"These are `protect` paths, `.scrum/` or sprint documents, and no declaration opens them. "+
			"Put them back with `git restore --source="+string(base)+" --staged --worktree -- <path>` and commit. "+
			"If the story cannot be done without them, report BLOCKED and say why.")
}

func refuseWeakened(restored files, failure pipeline.CheckResult) string {
	return paragraphs("The checks pass only because the story changes tests or check scripts. These were put back as they were before it:",
		described(restored),
		fmt.Sprintf("Then the check `%s` failed:", failure.Name), indent(failure.Output),
		"Undo those changes, and fix the code so that the checks pass as they were.", askToDeclare)
}

func refuseCannotFail(scripts files) string {
	return paragraphs("The checks no longer notice a broken test. With the tests made invalid they still pass, "+
		"and they did not before the story changed:", described(scripts),
		"Make the checks run the tests again, and fail when one fails.", askToDeclare)
}

func refuseNoTest(globs []string) string {
	return paragraphs("The story adds or changes no test, and a feature or a fix needs one that fails without it. "+
		"A file counts as a test if it matches "+inline(globs)+".", writeRealTest)
}

func refuseNoCode() string {
	return "The story changes only tests, so they pass without any code of its own. Commit the code that the story asks for, " +
		"outside the test files. If the behaviour is there already, report BLOCKED and say so."
}

func refuseAlwaysPass(tests []string) string {
	return paragraphs("The story's tests were run without its code, and none failed. These pass anyway, or are skipped:",
		bullets(tests), writeRealTest)
}

func refuseNotRun(tests []string) string {
	return paragraphs("The checks never run the story's tests to a result. They are skipped, or the runner does not find them, "+
		"or their failure is ignored:", bullets(tests),
		"Name and place them so that the test check runs them, or register them where it lists its tests, and skip none. "+
			"Break your code for a moment to see the check fail.")
}

func refuseTimeout(check string) string {
	return paragraphs("Without the story's code the check "+code(check)+" ran out of time, and a timeout is no proof.",
		"If one of your tests waits for the new behaviour, give it a short deadline of its own, and have it fail with an assertion when that passes.",
		writeRealTest)
}

func refuseFlaky(failures []string) string {
	return paragraphs("No test was seen to fail without the story's code and pass with it. When the tests were run again with that code, these failed:",
		bullets(failures), "Make your tests pass every time. If these are not yours, report BLOCKED and name them.")
}

func refuseHarness(tests, harness []string) string {
	return paragraphs("Without the story's code the checks fail only because of its changes to "+inline(harness)+
		". Its tests pass anyway:", bullets(tests), writeRealTest)
}

func paragraphs(texts ...string) string { return strings.Join(texts, "\n\n") }

func indent(output string) string {
	if output = strings.TrimSpace(output); output == "" {
		output = "(no output)"
	}
	return "    " + strings.ReplaceAll(output, "\n", "\n    ")
}

func described(changed files) string {
	return "- " + join(immutable.Map(changed, func(f file) string {
		switch {
		case f.Added():
			return code(f.Path) + " (new, and able to change which tests run)"
		case f.Deleted():
			return code(f.Path) + " (deleted)"
		default:
			return code(f.Path)
		}
	}), "\n- ")
}

func bullets(names []string) string { return "- " + join(immutable.Map(names, code), "\n- ") }
func inline(names []string) string  { return join(immutable.Map(names, code), ", ") }

// code keeps a name that an agent chose on one line.
func code(name string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ").Replace(name) + "`"
}

func join(items []string, separator string) string {
	if extra := len(items) - pipeline.MaxProofItems; extra > 0 {
		items = append(items[:pipeline.MaxProofItems], fmt.Sprintf("and %d more", extra))
	}
	return strings.Join(items, separator)
}
