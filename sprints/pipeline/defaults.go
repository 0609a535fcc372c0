package pipeline

import (
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Defaults returns the pipelines of a new sprint. A sprint records them when it
// opens, so a change here leaves stored sprints as they are.
func Defaults() Set {
	full := Pipeline{
		Steps: []StepRule{
			{Step: StepCheck},
			{Step: StepProve, After: []Step{StepCheck}},
			{Step: StepVerify, After: []Step{StepProve}, Verdicts: []roles.Role{roles.Verifier}, Probe: true, Carry: CarryResolved},
			{Step: StepCritique, After: []Step{StepVerify}, Verdicts: []roles.Role{roles.Critic}, Carry: CarryAutomatic},
			{Step: StepPanel, After: []Step{StepCritique}, Verdicts: roles.Panel(), Carry: CarryResolved},
		},
		Panel: Thresholds{
			Pass: verdicts.Certain * 6 / 10,
			Fail: verdicts.Certain * 4 / 10,
			Veto: verdicts.Certain * 9 / 10,
		},
	}
	lean := full
	lean.Calls = map[roles.Role][]roles.Role{roles.LeanPanel: full.Voters()}
	return Set{
		Full:    full,
		Lean:    lean,
		Report:  {Steps: []StepRule{{Step: StepVerify, Verdicts: []roles.Role{roles.Verifier}}}},
		Removal: {Steps: []StepRule{{Step: StepCheck}}},
	}
}
