package templates

import "github.com/scrum-cli/scrum/sprints"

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
	Verify       Task = "verifier"
	Critique     Task = "critic"
	Vote         Task = "panel"
	VoteLean     Task = "lean-panel"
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
func (t Task) Verdicts() []sprints.Verdict {
	return map[Task][]sprints.Verdict{
		WriteBacklog: {sprints.Ready, sprints.NeedsClarification, sprints.NeedsDescope},
		Design:       {sprints.DesignReady, sprints.NeedsRefinement, sprints.BlockedHighRisk},
		Implement:    {sprints.Done, sprints.Partial, sprints.Stuck},
		Remove:       {sprints.Done, sprints.Partial, sprints.Stuck},
		Investigate:  {sprints.Done, sprints.Partial, sprints.Stuck},
		Consult:      {sprints.DesignReady, sprints.NeedsRefinement, sprints.BlockedHighRisk, sprints.Ready, sprints.NeedsClarification, sprints.NeedsDescope},
		Declare:      {sprints.DesignReady},
		Verify:       {sprints.Pass, sprints.Fail, sprints.Inconclusive},
		Critique:     {sprints.Clean, sprints.HasFindings},
		Vote:         {sprints.Pass, sprints.Fail},
		VoteLean:     {sprints.Done},
		Audit:        {sprints.Pass, sprints.PassWithNotes, sprints.Fail, sprints.Inconclusive},
		SignOff:      {sprints.Approved, sprints.Rejected},
		Retro:        {sprints.Done},
		Tune:         {sprints.Proposed, sprints.NoChange},
		Triage:       {sprints.Done},
		Measure:      {sprints.WasMeasured, sprints.NotMeasured},
		MasterPlan:   {sprints.Ready},
	}[t]
}
