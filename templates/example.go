package templates

import (
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// Specimen renders a role's usual prompt, with placeholders for a sprint's own words.
// It is empty for a role that has none.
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

// examplePrompts has every task, and each role's usual one first.
func examplePrompts(state sprints.State) []Prompt {
	story := state.Stories[0]
	prompts := []Prompt{
		{Task: WriteBacklog, Role: sprints.ProductOwner},
		{Task: SignOff, Role: sprints.ProductOwner},
		{Task: Audit, Role: sprints.Auditor},
		{Task: Triage, Role: sprints.Triager},
		{Task: Retro, Role: sprints.RetroWriter, Retrospect: LookBack(state)},
		{Task: Retro, Role: sprints.RetroWriter, Retrospect: Retrospect{Series: make(sprints.Series, 2)}},
		{Task: Tune, Role: sprints.Tuner},
		{Task: Measure, Role: sprints.GateMeasurer, Gauging: Gauging{Gates: state.Gates()}},
		{Task: MasterPlan, Role: sprints.MasterPlanner},
		{Task: Design, Role: sprints.TechLead, Story: story},
		{Task: Declare, Role: sprints.TechLead, Story: story},
		{Task: Consult, Role: sprints.TechLead, Story: story},
		{Task: Implement, Role: sprints.Implementer, Story: story},
		{Task: Remove, Role: sprints.Implementer, Story: story},
		{Task: Investigate, Role: sprints.Implementer, Story: story},
		{Task: Verify, Role: sprints.Verifier, Story: story},
		{Task: Critique, Role: sprints.Critic, Story: story},
		{Task: VoteLean, Role: sprints.LeanPanel, Story: story},
	}
	for _, role := range sprints.Panel() {
		prompts = append(prompts, Prompt{Task: Vote, Role: role, Story: story})
	}
	for i := range prompts {
		prompts[i].Sprint = state
	}
	return prompts
}

// example is a sprint of one story that has landed.
func example() sprints.State {
	round := sprints.Round{
		Attempted: true, Claim: &sprints.Claim{}, Checks: sprints.CheckResults{{}}, Proof: &sprints.Proof{}, Probe: &sprints.Probe{},
		Reviews: []sprints.Review{{Role: sprints.Verifier}, {Role: sprints.Critic}}, Panel: &sprints.Tally{}, Landing: "0",
	}
	story := &sprints.Story{
		Spec:   sprints.Spec{ID: "US-1", Title: "<title>", Text: "<the story>", Criteria: []sprints.Criterion{{ID: "AC-1.1", Text: "<criterion>"}}},
		Design: &sprints.Design{Report: "<the design>"}, Rounds: []sprints.Round{round},
	}
	charter := sprints.Charter{ID: "sprint-1", Goal: "<the goal>", Branch: "<the sprint branch>"}
	return sprints.State{Charter: charter, Stories: []*sprints.Story{story}, Audits: []sprints.Audit{{}}, Retro: &sprints.RetroWritten{}}
}
