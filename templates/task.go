package templates

import (
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Task is a question that a role is asked. It names the prompt, and the format of the report.
type Task string

// The tasks.
const (
	WriteBacklog Task = "product-owner"
	Design       Task = "tech-lead"
	Implement    Task = "implementer"
	Remove       Task = "removal"
	Investigate  Task = "investigation"
	Consult      Task = "consultation"
	Declare      Task = "declaration"
	Verify            = Task(roles.Rulings)
	Critique          = Task(roles.Findings)
	Vote              = Task(roles.Vote)
	VoteLean          = Task(roles.Votes)
	Audit        Task = "sprint-auditor"
	SignOff      Task = "sign-off"
	Retro        Task = "retro"
	Triage       Task = "pr-triage"
	Measure      Task = "gate-measurer"
	MasterPlan   Task = "master-planner"
	Tune         Task = "tuner"
)

// Verdicts lists the closing verdicts that answer the task. Another task of the
// same role may have others.
func (t Task) Verdicts() []verdicts.Verdict {
	return map[Task][]verdicts.Verdict{
		WriteBacklog: {verdicts.Ready, verdicts.NeedsClarification, verdicts.NeedsDescope},
		Design:       {verdicts.DesignReady, verdicts.NeedsRefinement, verdicts.BlockedHighRisk},
		Implement:    {verdicts.Done, verdicts.Partial, verdicts.Stuck},
		Remove:       {verdicts.Done, verdicts.Partial, verdicts.Stuck},
		Investigate:  {verdicts.Done, verdicts.Partial, verdicts.Stuck},
		Consult:      {verdicts.DesignReady, verdicts.NeedsRefinement, verdicts.BlockedHighRisk, verdicts.Ready, verdicts.NeedsClarification, verdicts.NeedsDescope},
		Declare:      {verdicts.DesignReady},
		Verify:       {verdicts.Pass, verdicts.Fail, verdicts.Inconclusive},
		Critique:     {verdicts.Clean, verdicts.HasFindings},
		Vote:         {verdicts.Pass, verdicts.Fail},
		VoteLean:     {verdicts.Done},
		Audit:        {verdicts.Pass, verdicts.PassWithNotes, verdicts.Fail, verdicts.Inconclusive},
		SignOff:      {verdicts.Approved, verdicts.Rejected},
		Retro:        {verdicts.Done},
		Tune:         {verdicts.Proposed, verdicts.NoChange},
		Triage:       {verdicts.Done},
		Measure:      {verdicts.WasMeasured, verdicts.NotMeasured},
		MasterPlan:   {verdicts.Ready},
	}[t]
}
