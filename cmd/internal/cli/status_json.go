package cli

import (
	"time"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

type sprintStatus struct {
	ID            sprints.ID           `json:"id"`
	State         sprints.Status       `json:"state"`
	Ceremony      sprints.Ceremony     `json:"ceremony"`
	Phase         phases.Phase         `json:"phase"`
	Trust         phases.Trust         `json:"trust"`
	Name          string               `json:"name"`
	Goal          string               `json:"goal"`
	Branch        string               `json:"branch"`
	Base          sprints.Hash         `json:"base"`
	Tip           sprints.Hash         `json:"tip"`
	Tag           string               `json:"tag"`
	PullRequest   string               `json:"pull_request"`
	Audit         verdicts.Verdict     `json:"audit"`
	CostUSD       float64              `json:"cost_usd"`
	EstimatedUSD  float64              `json:"estimated_cost_usd"`
	BudgetUSD     float64              `json:"budget_usd"`
	UnpricedCalls int                  `json:"unpriced_calls"`
	Tokens        int64                `json:"unpriced_tokens"`
	Stories       []storyStatus        `json:"stories"`
	Features      []featureStatus      `json:"features"`
	Gates         []gates.Reading      `json:"gates"`
	Iterations    int                  `json:"iterations"`
	Stops         []sprints.Stop       `json:"stops"`
	Running       []callStatus         `json:"running"`
	RateLimits    map[string]time.Time `json:"rate_limited_until"`
	Outages       []calls.OutageWait   `json:"outages"`
	Worktrees     []string             `json:"worktrees"`
	Spec          *specStatus          `json:"spec"`
	Changes       []sprints.Change     `json:"changes"`
	Notices       []string             `json:"notices"`
}

type specStatus struct {
	Path     string `json:"path"`
	Revision string `json:"revision"`
	Drift    string `json:"drift"`
}

type storyStatus struct {
	ID         backlog.StoryID    `json:"id"`
	Title      string             `json:"title"`
	Kind       backlog.Kind       `json:"kind"`
	State      sprints.LaneState  `json:"state"`
	Output     string             `json:"output"`
	Completion sprints.Completion `json:"completion"`
	Step       pipeline.Step      `json:"step"`
	Attempts   int                `json:"attempts"`
	// Commit is the story's own latest commit, and Landing the merge that landed it.
	Commit       sprints.Hash      `json:"commit"`
	Landing      sprints.Hash      `json:"landing"`
	PullRequest  string            `json:"pull_request"`
	DependsOn    []backlog.StoryID `json:"depends_on"`
	WaitsFor     []backlog.StoryID `json:"waits_for"`
	CostUSD      float64           `json:"cost_usd"`
	EstimatedUSD float64           `json:"estimated_cost_usd"`
	Unpriced     int               `json:"unpriced_calls"`
}

type callStatus struct {
	calls.Assignee
	Agent string    `json:"agent"`
	Since time.Time `json:"since"`
}

func statusOf(s inspect.Standup) sprintStatus {
	spent := s.Calls.Spent()
	status := sprintStatus{
		ID: s.ID, State: s.Status(s.Driven), Ceremony: s.Ceremony(), Goal: s.Goal, Branch: s.Branch, Base: s.Base, Tip: s.Tip,
		Audit: s.Audit().Verdict, CostUSD: spent.USD, EstimatedUSD: spent.Estimated.USD, BudgetUSD: s.Config.Budget.USD, UnpricedCalls: spent.Unpriced, Tokens: spent.Tokens,
		Phase: s.Phase, Trust: s.Trust, Name: s.Name, Features: featuresOf(s.State), Gates: orEmpty(s.Readings()), Iterations: s.Iterations(),
		Stories: []storyStatus{}, Stops: []sprints.Stop{}, Running: []callStatus{},
		PullRequest: s.Pull("").URL, RateLimits: limited(s), Outages: orEmpty(s.Outages(time.Now())),
		Worktrees: orEmpty(s.Worktrees), Notices: orEmpty(s.Notices),
	}
	if status.Changes = orEmpty(s.Changes); s.Binding.Revision != "" {
		status.Spec = &specStatus{s.Binding.Path, s.Binding.Revision, s.Drift}
	}
	if s.Tag != "" {
		status.Tag = s.ID.Tag()
	}
	if s.Halt != nil {
		status.Stops = append(status.Stops, *s.Halt)
	}
	if !s.Finished() {
		status.Stops = append(status.Stops, s.Questions()...)
	}
	for _, call := range view.Running(s) {
		status.Running = append(status.Running, callStatus{call.Assignee, call.Agent, call.Began})
	}
	for _, story := range s.Stories {
		status.Stories = append(status.Stories, storyStatusOf(s, story))
	}
	return status
}

func storyStatusOf(s inspect.Standup, story *sprints.Story) storyStatus {
	status := storyStatus{
		ID: story.ID, Title: story.Title, Kind: story.Kind, State: s.Lane(story), Step: story.Step(), Attempts: view.Attempts(s, story),
		Output: story.Output.String(), Completion: story.Completion(),
		DependsOn: orEmpty(story.Dependencies()), WaitsFor: []backlog.StoryID{}, CostUSD: story.Spend.USD, Unpriced: story.Spend.Unpriced,
		EstimatedUSD: story.Spend.Estimated.USD, PullRequest: s.Pull(story.ID).URL,
	}
	if story.Unfinished() {
		status.WaitsFor = orEmpty(s.Awaited(story))
	}
	for _, round := range story.Rounds {
		if round.Claim != nil && round.Claim.Commit != round.Claim.Base && !round.Removal && !round.Recalled {
			status.Commit = round.Claim.Commit
		}
	}
	for _, round := range story.Landings() {
		status.Landing = round.Landing
	}
	return status
}
