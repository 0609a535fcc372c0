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

// rules is the text of the role's rules, if it has any. A lean panel has those of the five voters too.
func (p Prompt) rules() string {
	rulesOf := func(role roles.Role) string { return strings.TrimSpace(p.Sprint.Templates[Rules(role)]) }
	text := rulesOf(p.Role)
	for _, voter := range roles.Panel() {
		if p.Role == roles.LeanPanel && rulesOf(voter) != "" {
			text += "\n\nOn " + voter.Aspect() + ":\n\n" + rulesOf(voter)
		}
	}
	return strings.TrimSpace(text)
}

// learnedInCommon is false for a voter whose panel does not all have the same
// rules and lessons. They then follow the text that the five share.
func (p Prompt) learnedInCommon() bool {
	return !p.Role.OnPanel() || !slices.ContainsFunc(roles.Panel(), func(role roles.Role) bool {
		other := Prompt{Role: role, Sprint: p.Sprint}
		sameText := func(a, b lessons.Lesson) bool { return a.Text == b.Text }
		return other.rules() != p.rules() || !slices.EqualFunc(p.Sprint.Lessons.For(role), p.Sprint.Lessons.For(p.Role), sameText)
	})
}
