package estimate

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Phase returns how many agent calls a phase has ahead if no story goes back,
// those that measure its gates included, and their likely cost in dollars.
func Phase(s sprints.State, phase phases.Phase) (count int, usd float64) {
	jobs := immutable.Filter(jobsAhead(s), func(job calls.Assignee) bool { return worksIn(job, phase) })
	judged := immutable.Filter(s.Gates().Of(phase), func(gate gates.Gate) bool { return gate.Enforced && gate.Judged() })
	if len(judged) > 0 {
		jobs = append(jobs, calls.Assignee{Role: roles.GateMeasurer})
	}
	return len(jobs), expectedCost(s, jobs).USD
}

func worksIn(job calls.Assignee, phase phases.Phase) bool {
	switch phase {
	case phases.Design:
		return job.Role == roles.TechLead
	case phases.Do, phases.Iterate:
		return job.Story != ""
	case phases.QA:
		return job.Role == roles.Auditor
	case phases.Report:
		return job.Role == roles.RetroWriter
	default:
		return false
	}
}
