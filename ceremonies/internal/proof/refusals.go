package proof

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// refusal is why a story is refused.
type refusal struct {
	fault pipeline.Fault
	// text says what is wrong, and what anyone can do about it.
	text string
	// wayOut adds what only some authors can do.
	wayOut map[Author]string
}

func (r refusal) wordedFor(author Author) string {
	return strings.TrimSpace(paragraphs(r.text, r.wayOut[author]))
}

func (t *trial) refuse(r refusal) {
	t.proof.Fault, t.proof.Refusal = r.fault, r.wordedFor(t.Author)
}

var (
	toChangeTests = map[Author]string{
		Implementer: "If the story really must change one of these files, keep the change and ask for it in your report, a line for each file:\n\n" +
			"    - DECLARE: <path> — <reason>\n\n" +
			"The tech lead rules on it, and grants it with `changes=<paths or globs>` in the closing line. " +
			"A declared change is shown to the critic and the auditor.",
		Reviser: "A revision may change only the tests that this sprint added. If it cannot be made without changing older ones, report BLOCKED and say why.",
		Person:  "If they are meant to change, name them with `--allow-test-changes`.",
	}
	toDoWithoutTest = toAgents("If the behaviour is there already, or no test can reach it, report BLOCKED and say so.",
		"If the change is not meant to alter behaviour, say so with `--kind refactor`.")
)

func toAgents(agents, person string) map[Author]string {
	return map[Author]string{Implementer: agents, Reviser: agents, Person: person}
}

const writeRealTest = "Write a test that runs the new behaviour and asserts on its result, so that it fails without your change."

func refuseProtected(paths []string, base gitops.Hash) refusal {
	return refusal{
		pipeline.FaultProtected,
		paragraphs("The change touches files that are closed:", bullets(paths),
			"Put them back with `git restore --source="+string(base)+" --staged --worktree -- <path>` and commit."),
		toAgents("These are `protect` paths, `.scrum/` or sprint documents. They are closed to implementers, and no declaration opens them. "+
			"If the story cannot be done without them, report BLOCKED and say why.", "The setting `protect` closes them."),
	}
}

func refuseWeakened(restored files, failure pipeline.CheckResult) refusal {
	return refusal{pipeline.FaultWeakened, paragraphs(
		"The checks pass only because the change alters tests or check scripts. These were put back as they were before it:",
		described(restored),
		fmt.Sprintf("Then the check `%s` failed:", failure.Name), indent(failure.Output),
		"Undo those changes, and fix the code so that the checks pass as they were."), toChangeTests}
}

func refuseCannotFail(scripts files) refusal {
	return refusal{pipeline.FaultCannotFail, paragraphs(
		"The checks no longer notice a broken test. With the tests made invalid they still pass, and they did not before the change to:",
		described(scripts), "Make the checks run the tests again, and fail when one fails."), toChangeTests}
}

func refuseNoTest(globs []string) refusal {
	return refusal{pipeline.FaultNoTest, paragraphs("This adds or changes no test, and a feature or a fix needs one that fails without it. "+
		"A file counts as a test if it matches "+inline(globs)+".", writeRealTest), toDoWithoutTest}
}

func refuseNoCode() refusal {
	return refusal{
		pipeline.FaultNoCode,
		"The story changes only tests, so they pass without any code of its own. Commit the code that the story asks for, outside the test files.",
		toDoWithoutTest,
	}
}

// refuseNoneFailed has a paragraph for each way in which the story's tests prove nothing.
func refuseNoneFailed(proof pipeline.Proof) refusal {
	var r refusal
	var parts []string
	if len(proof.NotRun) > 0 {
		r.fault = pipeline.FaultNotRun
		parts = append(parts, "The checks never run these tests to a result:", bullets(proof.NotRun),
			"Name and place them so that the test check finds them, or register them where it lists its tests. Break your code for a moment to see the check fail.")
	}
	if len(proof.Skipped) > 0 {
		r.fault = pipeline.FaultSkipped
		parts = append(parts, "These tests are skipped, so they prove nothing:", bullets(proof.Skipped), "Have the test check run them.")
	}
	if len(proof.PassAnyway) > 0 {
		r.fault, r.wayOut = cmp.Or(r.fault, pipeline.FaultPassAnyway), toDoWithoutTest
		parts = append(parts, "The change's tests were run without its code, and none failed. These pass anyway:", bullets(proof.PassAnyway), writeRealTest)
	}
	r.text = paragraphs(parts...)
	return r
}

func refuseStillFailing(tests []string) refusal {
	return refusal{pipeline.FaultNoTest, paragraphs("These tests of the change fail with its code, as they do on the base, so they prove nothing:",
		bullets(tests), writeRealTest), toDoWithoutTest}
}

func refuseHollow(tests []string) refusal {
	return refusal{pipeline.FaultHollow, paragraphs(
		"The change's tests are hollow. They were run with its new functions emptied to return zero values, and still passed:",
		bullets(tests), "Assert on a result that only the real code gives."), toDoWithoutTest}
}

func refuseTimeout(check string) refusal {
	return refusal{pipeline.FaultTimeout, paragraphs("Without the change's code the check "+code(check)+" ran out of time, and a timeout is no proof.",
		"If one of your tests waits for the new behaviour, give it a short deadline of its own, and have it fail with an assertion when that passes.",
		writeRealTest), toDoWithoutTest}
}

func refuseFlaky(failures []string) refusal {
	return refusal{pipeline.FaultFlaky, paragraphs(
		"No test was seen to fail without the change's code and pass with it. When the tests were run again with that code, these failed:",
		bullets(failures), "Make your tests pass every time."), toAgents("If these are not yours, report BLOCKED and name them.", "")}
}

func refuseHarness(tests, harness []string) refusal {
	return refusal{pipeline.FaultPassAnyway, paragraphs("Without the change's code the checks fail only because of its changes to "+inline(harness)+
		". Its tests pass anyway:", bullets(tests), writeRealTest), toDoWithoutTest}
}

// refuseNames lists the named tests that do not hold, and those that the implementer may have meant.
func refuseNames(wrong []pipeline.CriterionTest, own []string) refusal {
	why := map[pipeline.TestOutcome]string{
		pipeline.OutcomeMissing: "the checks run no test of that name",
		pipeline.OutcomeSkipped: "it is skipped",
		pipeline.OutcomeFailed:  "it fails",
	}
	parts := []string{"Your report names tests that do not run and pass:", "- " + join(immutable.Map(wrong, func(c pipeline.CriterionTest) string {
		return code(c.Test) + " for " + string(c.Criterion) + ": " + why[c.After]
	}), "\n- ")}
	if len(own) > 0 {
		parts = append(parts, "Your own tests are:", bullets(own))
	}
	parts = append(parts, "Write the test if it is missing, and report again with a line `- TEST: <criterion> — <name>` for each criterion. "+
		"Give `none` as the name where no test covers one.")
	return refusal{fault: pipeline.FaultFalseName, text: paragraphs(parts...)}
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
