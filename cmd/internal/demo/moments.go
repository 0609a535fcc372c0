package demo

import "github.com/scrum-cli/scrum/sprints/pipeline"

// Moment is a way in which a sprint catches bad work.
type Moment struct {
	// Step is where the story is sent back.
	Step pipeline.Step
	// Title names the moment, and Detail tells what the script does there.
	Title, Detail string
}

// Moments lists the four that the demo shows, in the order of the pipeline.
func Moments() []Moment {
	return []Moment{
		{
			pipeline.StepCheck, "A false DONE, refused by the checks",
			"The implementer said that all tests pass. scrum ran them itself, and one fails.",
		},
		{
			pipeline.StepProve, "A hollow test, caught by the fail-first proof",
			"The new test passes. scrum ran it without the new code, and it passes there too.",
		},
		{
			pipeline.StepCritique, "A critic's finding, sent back to be fixed",
			"The tests and the verifier passed. The critic saw that a search for [x] finds any x.",
		},
		{
			pipeline.StepAudit, "The audit reopens one story",
			"Both stories had landed. The auditor tried `todo done 0`, and it reports no error.",
		},
	}
}
