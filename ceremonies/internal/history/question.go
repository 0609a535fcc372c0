package history

import (
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// Question asks an agent what the figures mean.
func Question(retrospect templates.Retrospect) caller.Question {
	return caller.Question{
		Assignee: calls.Assignee{Role: roles.RetroWriter}, Task: templates.Retro,
		With: func(p *templates.Prompt) { p.Retrospect = retrospect },
	}
}

// Reading takes the prose and the lessons from the answer.
func Reading(id sprints.ID, answer caller.Report) sprints.RetroWritten {
	return sprints.RetroWritten{Report: answer.Prose, Lessons: lessons.Learned(id.Label(), report.Items(answer.Text, "LESSON"))}
}
