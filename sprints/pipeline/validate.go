package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/sprints/roles"
)

const minVoters = 3

// reservedSteps are the places of a story outside its pipeline. A story that
// waited at a step named "land" would pass for one that is ready to land.
var reservedSteps = []Step{
	StepDesign, StepQueued, StepImplement, StepLand, StepLanded, StepRework, StepRevert, StepCancelled,
	StepSteer, StepPull, StepClaim, StepAudit,
}

// Validate refuses pipelines that cannot be run, or that would let work through
// with less than every release requires. Anyone can have written them.
func (s Set) Validate(remoteChecks bool) error {
	code := []Step{StepCheck, StepProve, StepVerify, StepCritique, StepPanel}
	for _, name := range append(Depths(), Report, Removal) {
		required := map[Name][]Step{Report: {StepVerify}, Removal: {StepCheck}}[name]
		if required == nil {
			required = code
		}
		p := s[name]
		if err := cmp.Or(p.validateSteps(remoteChecks), p.require(required), p.validateJudges(name)); err != nil {
			return fmt.Errorf("invalid pipeline %q: %w", name, err)
		}
	}
	return nil
}

func (p Pipeline) validateSteps(remoteChecks bool) error {
	var earlier []Step
	for _, rule := range p.Steps {
		if rule.Step == "" || slices.Contains(earlier, rule.Step) {
			return fmt.Errorf("the step %.60q is unnamed or listed twice", rule.Step)
		}
		if slices.Contains(reservedSteps, rule.Step) {
			return fmt.Errorf("the step name %q is reserved", rule.Step)
		}
		if rule.Remote != (remoteChecks && rule.Step.runsChecks()) {
			return fmt.Errorf("the step %.60q disagrees with the settings on where the checks run", rule.Step)
		}
		if rule.Carry != "" && len(rule.Verdicts) == 0 || rule.Carry == CarryResolved && rule.Step == StepCritique {
			return fmt.Errorf("the step %.60q is not taken again for a resolution", rule.Step)
		}
		if slices.ContainsFunc(rule.After, func(step Step) bool { return !slices.Contains(earlier, step) }) {
			return fmt.Errorf("the step %.60q waits for one that does not come before it", rule.Step)
		}
		earlier = append(earlier, rule.Step)
	}
	return nil
}

func (p Pipeline) require(steps []Step) error {
	for _, step := range steps {
		rule, found := p.Rule(step)
		if step != StepPanel {
			found = p.StepOf(roles.Role(step)).Step == step
		}
		if !found || step.runsChecks() != (len(rule.Verdicts) == 0) {
			return fmt.Errorf("it lacks the step %q", step)
		}
	}
	return nil
}

func (p Pipeline) validateJudges(name Name) error {
	var judges []roles.Role
	for _, rule := range p.Steps {
		for _, role := range rule.Verdicts {
			if slices.Contains(judges, role) {
				return fmt.Errorf("the %.60q gives more than one verdict", role)
			}
			if p.Caller(role) != role && (name != Lean || rule.Step != StepPanel) {
				return fmt.Errorf("another role speaks for the %.60q, which only a lean panel may", role)
			}
			judges = append(judges, role)
		}
	}
	switch {
	case !p.Has(StepPanel):
		return nil
	case len(p.Voters()) < minVoters:
		return fmt.Errorf("the panel has fewer than %d voters", minVoters)
	case !p.Panel.valid():
		return errors.New("the panel's thresholds are out of range")
	default:
		return nil
	}
}
