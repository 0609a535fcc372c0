package templates

import "github.com/scrum-cli/scrum/sprints"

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
		if _, err := set.Nudge(Nudge{Prompt: prompt, Fresh: true}); err != nil {
			return err
		}
		if _, err := set.Answered(prompt); err != nil {
			return err
		}
	}
	for _, document := range []Document{StoriesDocument, DesignDocument, PlanDocument, EvidenceDocument, ReportEvidenceDocument, ReviewDocument, AuditDocument, RetroDocument, GatesDocument, RoadmapDocument, PullDocument, PullReviewDocument} {
		page := Page{Sprint: state, Round: state.Stories[0].Round(), Retrospect: LookBack(state)}
		if document == DesignDocument || document == EvidenceDocument || document == ReportEvidenceDocument {
			page.Story = state.Stories[0]
		}
		if _, err := set.Document(document, page); err != nil {
			return err
		}
	}
	return nil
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
