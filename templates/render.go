package templates

import (
	"strings"

	"github.com/scrum-cli/scrum/templates/data"
)

func (p Prompt) body() string {
	if p.Task == Vote {
		return "prompts/" + string(p.Role) + ".md"
	}
	return "prompts/" + string(p.Task) + ".md"
}

// format is a template apart, so that a user's prompt need not repeat what the program reads.
func (p Prompt) format() string {
	if p.Task == Remove {
		p.Task = Implement
	}
	return "prompts/formats/" + string(p.Task) + ".md"
}

// These are templates apart, so that a user's prompt gets the rules, the lessons and the messages too.
const (
	learned = "prompts/parts/learned.md"
	inbox   = "prompts/parts/inbox.md"
)

// Prompt renders a role's prompt. A provider can cache only the start of one,
// so the built-in prompts go from what the role's calls share in a sprint, to
// the story, to the round. The format of the report is last all the same: an
// echo of the prompt must end in its placeholder, not in a quoted verdict.
func (s *Set) Prompt(p Prompt) (string, error) {
	return s.renderTask(p.data(), p.body(), inbox, p.format())
}

// renderTask adds the rules and the lessons to a body that has not placed them itself.
func (s *Set) renderTask(dot any, body string, rest ...string) (string, error) {
	task, err := s.render(dot, body)
	if err != nil {
		return "", err
	}
	told, err := s.render(dot, learned)
	if err != nil {
		return "", err
	}
	if !strings.Contains(task, told) {
		task += "\n" + told
	}
	end, err := s.render(dot, rest...)
	return task + "\n" + end, err
}

// Answered renders the prompt that resumes an implementer's conversation once its question has a reply.
func (s *Set) Answered(p Prompt) (string, error) {
	return s.render(p.data(), "prompts/answered.md", inbox, p.format())
}

// Continue renders the prompt that resumes a conversation which the budget cut off.
func (s *Set) Continue(p Prompt) (string, error) {
	return s.render(p.data(), "prompts/continue.md", inbox, p.format())
}

// Nudge asks again for what a report lacks.
type Nudge struct {
	Prompt
	Lack string
	// Fresh means that the agent does not have the earlier conversation, and
	// so is given its task and its Report again.
	Fresh  bool
	Report string
}

// Nudge renders the prompt that asks for a missing verdict.
func (s *Set) Nudge(n Nudge) (string, error) {
	nudge := data.Nudge{Prompt: n.data(), Lack: n.Lack, Fresh: n.Fresh, Report: n.Report}
	if n.Fresh {
		return s.renderTask(nudge, n.body(), inbox, "prompts/nudge.md", n.format())
	}
	return s.render(nudge, "prompts/nudge.md", n.format())
}

// render joins the named templates, with a blank line between them.
func (s *Set) render(dot any, names ...string) (string, error) {
	var text strings.Builder
	for _, name := range names {
		if err := s.root.ExecuteTemplate(&text, name, dot); err != nil {
			return "", faulty(err)
		}
		text.WriteString("\n\n")
	}
	return tidy(text.String()), nil
}

// tidy leaves one blank line wherever a template's conditions left several.
// Fenced text is someone else's, and stays as it is.
func tidy(text string) string {
	var out strings.Builder
	fence, blank := "", true
	for line := range strings.Lines(text) {
		empty := strings.TrimSpace(line) == ""
		if fence == "" && empty && blank {
			continue
		}
		if fence == "" && strings.HasPrefix(line, "```") {
			fence = line[:len(line)-len(strings.TrimLeft(line, "`"))]
		} else if strings.TrimSpace(line) == fence {
			fence = ""
		}
		blank = empty
		out.WriteString(line)
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}
