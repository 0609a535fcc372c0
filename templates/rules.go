package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// Rules names the plain text that is added to each of a role's prompts. None is
// built in, and a role with rules still gets every improvement of its prompt.
func Rules(role sprints.Role) string {
	return "prompts/rules/" + string(role) + ".md"
}

func isRules(name string) bool {
	return slices.ContainsFunc(sprints.Roles(), func(role sprints.Role) bool { return name == Rules(role) })
}

// Rules is the text of the role's rules, if it has any. A lean panel has those of the five voters too.
func (p Prompt) Rules() string {
	rulesOf := func(role sprints.Role) string { return strings.TrimSpace(p.Sprint.Templates[Rules(role)]) }
	text := rulesOf(p.Role)
	for _, voter := range sprints.Panel() {
		if p.Role == sprints.LeanPanel && rulesOf(voter) != "" {
			text += "\n\nOn " + voter.Aspect() + ":\n\n" + rulesOf(voter)
		}
	}
	return strings.TrimSpace(text)
}

// Lessons lists what earlier sprints have to tell the role.
func (p Prompt) Lessons() []sprints.Lesson {
	return p.Sprint.Lessons.For(p.Role)
}

// LearnedInCommon is false for a voter whose panel does not all have the same
// rules and lessons. They then follow the text that the five share.
func (p Prompt) LearnedInCommon() bool {
	return !p.Role.OnPanel() || !slices.ContainsFunc(sprints.Panel(), func(role sprints.Role) bool {
		other := Prompt{Role: role, Sprint: p.Sprint}
		return other.Rules() != p.Rules() || !slices.EqualFunc(other.Lessons(), p.Lessons(), func(a, b sprints.Lesson) bool { return a.Text == b.Text })
	})
}
