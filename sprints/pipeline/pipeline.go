// Package pipeline says what a commit has to pass before it lands: the steps,
// what each waits for, and which agent call gives which verdicts. [Defaults] is
// that table, and [Results] is what a commit has passed of it.
package pipeline

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Step is a story's place in its lane.
type Step string

// The steps, in the order in which a story meets them.
const (
	StepDesign    Step = "design"
	StepQueued    Step = "queued"
	StepImplement Step = "implement"
	StepCheck     Step = "checks"
	StepProve     Step = "proof"
	StepVerify    Step = "verifier"
	StepCritique  Step = "critic"
	StepPanel     Step = "panel"
	StepLand      Step = "land"
	StepLanded    Step = "landed"

	// StepRework is a story that was sent back and waits for its next round.
	StepRework Step = "rework"
	// StepRevert is a dropped story whose work is still on the branch.
	StepRevert    Step = "revert"
	StepCancelled Step = "cancelled"

	// These only ever send a story back. StepSteer is a message from the user that came too late for the implementer.
	StepSteer Step = "steer"
	StepPull  Step = "pull-request"
	StepClaim Step = "claim"
	StepAudit Step = "audit"
)

func (s Step) runsChecks() bool { return s == StepCheck || s == StepProve }

// Pipeline is the way from a claim to the merge queue.
type Pipeline struct {
	// Steps come after those that they wait for.
	Steps []StepRule `json:"steps"`
	// Calls lists the roles whose one call gives the verdicts of others. Any
	// other verdict takes a call of its own role.
	Calls map[roles.Role][]roles.Role `json:"calls,omitempty"`
	// Panel is how the verdicts of StepPanel are counted.
	Panel Thresholds `json:"panel,omitzero"`
}

// StepRule is one step of a pipeline.
type StepRule struct {
	Step Step `json:"step"`
	// After are the steps that have to pass first.
	After []Step `json:"after,omitempty"`
	// Verdicts are the roles that have to pass the commit. A step with none is the program's own.
	Verdicts []roles.Role `json:"verdicts,omitempty"`
	// Probe means that the mutation probe runs beside the step.
	Probe bool `json:"probe,omitempty"`
	// Remote means that the checks run only in CI, which stands in for the step.
	Remote bool `json:"remote,omitempty"`
	// Carry says when its verdicts hold for a commit that merges in what landed after them.
	Carry Carry `json:"carry,omitempty"`
}

// Rule returns a step's rule, if the pipeline has that step.
func (p Pipeline) Rule(step Step) (StepRule, bool) {
	i := slices.IndexFunc(p.Steps, func(rule StepRule) bool { return rule.Step == step })
	if i < 0 {
		return StepRule{}, false
	}
	return p.Steps[i], true
}

// Has reports whether the pipeline has the step.
func (p Pipeline) Has(step Step) bool {
	_, found := p.Rule(step)
	return found
}

// StepOf returns the step that needs a role's verdict, or the zero StepRule. A
// step of the program's own gives its verdict under the step's name.
func (p Pipeline) StepOf(role roles.Role) StepRule {
	for _, rule := range p.Steps {
		if slices.Contains(rule.Verdicts, role) || len(rule.Verdicts) == 0 && role == roles.Role(rule.Step) {
			return rule
		}
	}
	return StepRule{}
}

// Voters lists the panel's members.
func (p Pipeline) Voters() []roles.Role {
	rule, _ := p.Rule(StepPanel)
	return rule.Verdicts
}

// Caller returns the role whose call gives a verdict.
func (p Pipeline) Caller(verdict roles.Role) roles.Role {
	for caller, gives := range p.Calls {
		if slices.Contains(gives, verdict) {
			return caller
		}
	}
	return verdict
}

// Callers lists the roles that are called for a commit that passes.
func (p Pipeline) Callers() []roles.Role {
	return Results{Pipeline: p}.CallsFor(p.Steps...)
}

// Track lists the steps that a story passes, from its implementer to the merge queue.
func (p Pipeline) Track() []Step {
	track := []Step{StepImplement}
	for _, rule := range p.Steps {
		track = append(track, rule.Step)
	}
	return append(track, StepLand)
}

// Name says what a pipeline is for. Those for a story's code are named after the values of `review`.
type Name string

// The pipelines.
const (
	Full = Name(config.FullReview)
	Lean = Name(config.LeanReview)
	// Report is for a lane that delivers a report, and no commit.
	Report Name = "report-only"
	// Removal is for a commit that takes a dropped story off the branch.
	Removal Name = "removal"
)

// Set is the pipelines of one sprint.
type Set map[Name]Pipeline

// Depths lists the pipelines for a story's code, the most thorough first.
func Depths() []Name { return []Name{Full, Lean} }

// Callers lists the roles that any of the pipelines calls.
func (s Set) Callers() []roles.Role {
	var callers []roles.Role
	for _, p := range s {
		callers = append(callers, p.Callers()...)
	}
	slices.Sort(callers)
	return slices.Compact(callers)
}

// Remote returns the pipelines of a sprint whose checks run only in CI.
func (s Set) Remote() Set {
	return s.rewrite(func(rule StepRule) (StepRule, bool) {
		rule.Remote = rule.Step.runsChecks()
		rule.Probe = false
		return rule, true
	})
}

// Survey returns the pipelines for someone else's commit, as in scrum check and pr review.
// Every reviewer sees it at once, whatever the others find, and so the probe goes with the
// proof. There is no proof where the checks run only in CI.
func (s Set) Survey() Set {
	return s.rewrite(func(rule StepRule) (StepRule, bool) {
		rule.After = nil
		rule.Probe = rule.Step == StepProve
		return rule, rule.Step != StepProve || !rule.Remote
	})
}

func (s Set) rewrite(change func(StepRule) (_ StepRule, keep bool)) Set {
	changed := Set{}
	for name, p := range s {
		var steps []StepRule
		for _, rule := range p.Steps {
			if rule, keep := change(rule); keep {
				steps = append(steps, rule)
			}
		}
		p.Steps = steps
		changed[name] = p
	}
	return changed
}
