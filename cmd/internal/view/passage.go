package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/templates"
)

// briefLines is how much of a tool's input or output is shown, unless all is asked for.
const briefLines = 6

// Passage is what is new of one call, with its secrets taken out. The call has
// a Result in its last passage only.
type Passage struct {
	Call    calls.Call
	Entries []transcript.Entry
}

// Heading names the passage's call.
func (p Passage) Heading() Line {
	who := fmt.Sprint(p.Call.Assignee)
	if p.Call.Nudge {
		who += ", asked again for its verdict"
	}
	return Line{Heading, templates.Line(Visible(fmt.Sprintf("── %s · %s · %s", who, p.Call.Agent, p.Call.Began.Local().Format(time.TimeOnly))))}
}

// Lines is the passage for people to read. Unless full, what tools were given and gave is cut short.
func (p Passage) Lines(full bool) []Line {
	var lines []Line
	for _, entry := range p.Entries {
		switch entry.Kind {
		case transcript.ToolCall:
			did := Lines(Action, "  ", strings.TrimSpace(entry.Tool+" "+entry.Text))
			if len(did) > 0 {
				did[0].Text = "▸" + did[0].Text[1:]
			}
			lines = append(lines, brief(did, full)...)
		case transcript.ToolResult:
			lines = append(lines, brief(Lines(Faint, "  │ ", entry.Text), full)...)
		case transcript.Error:
			lines = append(lines, brief(Lines(Bad, "  ! ", entry.Text), full)...)
		default:
			lines = append(lines, Lines(Plain, "", entry.Text)...)
		}
	}
	return append(lines, ending(p.Call.Result)...)
}

// brief keeps both ends: a command's output says how it went at its end.
func brief(lines []Line, full bool) []Line {
	if full {
		return lines
	}
	if cut := len(lines) - briefLines; cut > 1 {
		lines = slices.Replace(lines, briefLines/2, briefLines/2+cut, Line{Faint, fmt.Sprintf("  ┆ %d more lines", cut)})
	}
	for i, line := range lines {
		lines[i].Text = text.Truncate(line.Text, 400, "…")
	}
	return lines
}

func ending(result calls.Result) []Line {
	took := fmt.Sprintf("%s after %s, %s", result.Outcome, result.Elapsed, calls.Spend{}.Add(result.Reply))
	switch result.Outcome {
	case "":
		return nil
	case calls.Replied:
		return []Line{{Good, "✓ " + took}}
	default:
		return append(Lines(Bad, "✗ ", took), Lines(Bad, "  ", result.Detail)...)
	}
}
