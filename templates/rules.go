package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Rules names the plain text that is added to each of a role's prompts. None is
// built in, and a role with rules still gets every improvement of its prompt.
func Rules(role roles.Role) string {
	return "prompts/rules/" + string(role) + ".md"
}

func isRules(name string) bool {
	return slices.ContainsFunc(roles.All(), func(role roles.Role) bool { return name == Rules(role) })
}

// Rules is the text of the role's rules, if it has any. A lean panel has those of the five voters too.
func (p Prompt) Rules() string {
	rulesOf := func(role roles.Role) string { return strings.TrimSpace(p.Sprint.Templates[Rules(role)]) }
	text := rulesOf(p.Role)
	for _, voter := range roles.Panel() {
		if p.Role == roles.LeanPanel && rulesOf(voter) != "" {
			text += "\n\nOn " + voter.Aspect() + ":\n\n" + rulesOf(voter)
		}
	}
	return strings.TrimSpace(text)
}

// Lessons lists what earlier sprints have to tell the role.
func (p Prompt) Lessons() []lessons.Lesson {
	return p.Sprint.Lessons.For(p.Role)
}

// LearnedInCommon is false for a voter whose panel does not all have the same
// rules and lessons. They then follow the text that the five share.
func (p Prompt) LearnedInCommon() bool {
	return !p.Role.OnPanel() || !slices.ContainsFunc(roles.Panel(), func(role roles.Role) bool {
		other := Prompt{Role: role, Sprint: p.Sprint}
		return other.Rules() != p.Rules() || !slices.EqualFunc(other.Lessons(), p.Lessons(), func(a, b lessons.Lesson) bool { return a.Text == b.Text })
	})
}
