package templates

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// Retrospect is what a retro looks back on, and what came of that.
type Retrospect struct {
	sprints.Series
	// Stop is why the last sprint has not closed, and Audit its latest audit, where its journal is at hand.
	Stop  *sprints.Stop
	Audit sprints.Audit
	// Reading is the agent's part, and nil until one was asked for.
	Reading *sprints.RetroWritten
}

// LookBack returns the retrospect of one sprint, as its journal has it.
func LookBack(state sprints.State) Retrospect {
	return Retrospect{Series: sprints.Series{state.Report(true)}, Stop: state.Standstill(), Audit: state.Audit(), Reading: state.Retro}
}

// Tuning is what a tuner is shown.
type Tuning struct {
	Role sprints.Role
	// Prompt is the role's, as an example sprint would get it.
	Prompt     string
	Candidates []sprints.Candidate
	Evidence   []sprints.Exhibit
}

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

// Specimen renders a role's usual prompt, with placeholders for a sprint's own words.
func Specimen(role sprints.Role, settings sprints.Settings) (string, error) {
	s, err := New(settings.Templates)
	if err != nil {
		return "", err
	}
	state := example()
	state.Settings, state.Stories[0].Kind = settings, "<kind>"
	for _, prompt := range examplePrompts(state) {
		if prompt.Role == role {
			text, err := s.Prompt(prompt)
			return strings.TrimSpace(text), err
		}
	}
	return "", nil
}
