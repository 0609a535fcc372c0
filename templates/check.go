package templates

import (
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/templates/data"
)

// Check renders every prompt and document with the overrides, on an example
// sprint, so that a mistake in one shows before any money is spent.
func Check(overrides map[string]string) error {
	if len(overrides) == 0 {
		return nil
	}
	set, err := New(overrides)
	if err != nil {
		return err
	}
	state := example()
	for _, prompt := range examplePrompts(state) {
		if _, err := set.Nudge(data.Nudge{Prompt: prompt, Fresh: true}); err != nil {
			return err
		}
		if _, err := set.Answered(prompt); err != nil {
			return err
		}
		if _, err := set.Continue(prompt); err != nil {
			return err
		}
	}
	sprint, story, retrospect := data.NewSprint(state), data.NewStory(state.Stories[0]), NewRetrospect(state).Data()
	for _, document := range []Document{StoriesDocument, DesignDocument, PlanDocument, EvidenceDocument, ReportEvidenceDocument, ReviewDocument, AuditDocument, RetroDocument, GatesDocument, RoadmapDocument, PullDocument, PullReviewDocument} {
		page := data.Page{Sprint: sprint, Round: story.Round, Retrospect: retrospect}
		if document == DesignDocument || document == EvidenceDocument || document == ReportEvidenceDocument {
			page.Story = story
		}
		if _, err := set.Document(document, page); err != nil {
			return err
		}
	}
	return nil
}

// ExamplePrompt renders a role's usual prompt, with placeholders for a sprint's own words.
// It is empty for a role that has none.
func ExamplePrompt(role roles.Role, settings config.Settings) (string, error) {
	s, err := New(settings.Templates)
	if err != nil {
		return "", err
	}
	state := example()
	state.Settings = settings
	state.Stories[0].Kind = "<kind>"
	for _, prompt := range examplePrompts(state) {
		if prompt.Role == data.Role(role) {
			text, err := s.Prompt(prompt)
			return strings.TrimSpace(text), err
		}
	}
	return "", nil
}

// examplePrompts has every task, and each role's usual one first.
func examplePrompts(state sprints.State) []data.Prompt {
	story := state.Stories[0]
	retro := NewPrompt(state, nil, roles.RetroWriter, Retro)
	retro.Retrospect = NewRetrospect(state).Data()
	retroOfSeveral := retro
	retroOfSeveral.Retrospect = Retrospect{Series: make(stats.Series, 2)}.Data()
	measure := NewPrompt(state, nil, roles.GateMeasurer, Measure)
	measure.Gauging = data.NewGauging(state.Gates().All, "")
	prompts := []data.Prompt{
		NewPrompt(state, nil, roles.ProductOwner, WriteBacklog),
		NewPrompt(state, nil, roles.ProductOwner, SignOff),
		NewPrompt(state, nil, roles.Auditor, Audit),
		NewPrompt(state, nil, roles.Triager, Triage),
		retro,
		retroOfSeveral,
		NewPrompt(state, nil, roles.Tuner, Tune),
		NewPrompt(state, nil, roles.Onboarder, Onboard),
		measure,
		NewPrompt(state, nil, roles.MasterPlanner, MasterPlan),
		NewPrompt(state, story, roles.TechLead, Design),
		NewPrompt(state, story, roles.TechLead, Declare),
		NewPrompt(state, story, roles.TechLead, Consult),
		NewPrompt(state, story, roles.Implementer, Implement),
		NewPrompt(state, story, roles.Implementer, Remove),
		NewPrompt(state, story, roles.Implementer, Investigate),
	}
	for _, role := range roles.All() {
		if format := role.Profile().Review; format != "" {
			prompts = append(prompts, NewPrompt(state, story, role, Task(format)))
		}
	}
	return prompts
}

// example is a sprint of one story that has landed.
func example() sprints.State {
	rules := sprints.DefaultRules()
	round := sprints.Round{Attempted: true, Claim: &pipeline.Claim{}, Landing: "0"}
	round.Results = pipeline.Results{
		Pipeline: rules.Pipelines[pipeline.Full], Checks: pipeline.CheckResults{{}}, Proof: &pipeline.Proof{}, Probe: &pipeline.Probe{},
		Reviews: []pipeline.Review{{Role: roles.Verifier}, {Role: roles.Critic}}, Panel: &pipeline.Tally{},
	}
	story := &sprints.Story{
		Spec:   backlog.Spec{ID: "US-1", Title: "<title>", Text: "<the story>", Criteria: []backlog.Criterion{{ID: "AC-1.1", Text: "<criterion>"}}},
		Design: &sprints.Design{Report: "<the design>"}, Rounds: []sprints.Round{round},
	}
	params := sprints.Params{ID: "sprint-1", Goal: "<the goal>", Branch: "<the sprint branch>"}
	return sprints.State{Params: params, Rules: rules, Stories: []*sprints.Story{story}, Closing: sprints.Closing{Audits: []sprints.Audit{{}}, Retro: &sprints.RetroWritten{}}}
}
