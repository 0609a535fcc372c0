package sprinttest

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func (p *player) askOwner() {
	switch {
	case p.state.Calls.Count == 0 && len(p.state.Stories) == 0 && p.chance(0.3):
		p.record(sprints.BacklogAccepted{Backlog: p.backlog(), ByUser: true})
	case !p.ask(roles.ProductOwner, ""):
	case p.unlucky(0.15):
		p.block(oneOf(p, sprints.CauseClarification, sprints.CauseDescope), roles.ProductOwner, "")
	case p.unlucky(0.3):
		p.record(sprints.BacklogReturned{Text: "### US-1", Faults: []string{"US-1 has no criterion."}})
	default:
		p.record(sprints.BacklogAccepted{Backlog: p.backlog()})
	}
}

func (p *player) design(story *sprints.Story) {
	switch {
	case !p.ask(roles.TechLead, story.ID):
	case !p.unlucky(0.1):
		p.decided(sprints.HandInDesign(p.state, story, p.newDesign(), p.unlucky(0.1)))
	case p.state.Refinable():
		p.record(sprints.RefinementAsked{Story: story.ID, Request: prose(string(roles.TechLead), verdicts.NeedsRefinement)})
	default:
		p.block(sprints.CauseClarification, roles.TechLead, story.ID)
	}
}

var files = []string{"a.go", "b.go", "c.go", "d.go", "e.go", "lib/f.go", "lib/g.go", "lib/**", "docs/*.md"}

func (p *player) params() sprints.Params {
	params := sprints.Params{ID: "sprint-1", Goal: "add export", Branch: "sprint-1-add-export", BaseBranch: "main", Base: p.hash(), BaseProduct: p.hash()}
	agent := config.Agent{Command: []string{"agent"}}
	if p.spending == WithinLimit {
		agent = config.Agent{CLI: config.Claude}
	}
	params.Config = config.Config{
		Layout: config.DefaultLayout(),
		Agent:  "agent", Agents: map[string]config.Agent{"agent": agent},
		Checks:   config.Checks{{Name: "build", Command: "make"}, {Name: config.TestCheck, Command: "make test"}},
		Tests:    []string{"**/*_test.go"},
		Parallel: 1 + p.IntN(4), MaxJobs: 8, MaxAttempts: 1 + p.IntN(5), Review: p.reviewMode(),
		PR:     config.PullConfig{Checks: config.LocalChecks, MaxRounds: 1 + p.IntN(3)},
		Budget: config.Budget{USD: oneOf(p, 1.0, 6, 20, 20, 500), Tokens: oneOf[int64](p, 50_000, 5_000_000)},
	}
	if p.chance(0.4) {
		params.Trust, params.AllGates = oneOf(p, phases.TrustLevels()...), p.chance(0.6)
	}
	if p.unlucky(0.1) {
		params.BaseFailure = &pipeline.CheckResult{Check: params.Config.Checks[1], Exit: 1, Output: "FAIL"}
	}
	return params
}

// backlog returns stories whose dependencies point both up and down the list,
// and form no cycle. A rewrite keeps some of the last one's stories as they were.
func (p *player) backlog() backlog.Backlog {
	var stories backlog.Backlog
	// The first story comes first in the order too, as one that fixes the base must.
	order := []int{0}
	for _, n := range p.Perm(p.IntN(7)) {
		order = append(order, n+1)
	}
	for n := range order {
		spec := backlog.Spec{ID: storyID(n), Title: "Export | `all`", Kind: oneOf(p, backlog.Feature, backlog.Fix, backlog.Docs)}
		for _, earlier := range order[:slices.Index(order, n)] {
			if p.chance(0.25) {
				spec.DependsOn = append(spec.DependsOn, storyID(earlier))
			}
		}
		for k := range 1 + p.IntN(2) {
			spec.Criteria = append(spec.Criteria, backlog.Criterion{ID: backlog.CriterionID(fmt.Sprintf("AC-%d.%d", n+1, k+1)), Text: "It works."})
		}
		spec.Text = fmt.Sprintf("### %s: version %d", spec.ID, p.IntN(2))
		stories.Stories = append(stories.Stories, spec)
		stories.Text += spec.Text + "\n"
	}
	return stories
}

func storyID(n int) backlog.StoryID { return backlog.StoryID(fmt.Sprintf("US-%d", n+1)) }

func (p *player) newDesign() sprints.Design {
	design := sprints.Design{Report: "Add a function."}
	for range oneOf(p, 0, 1, 1, 1, 1, 2, 3) {
		design.Files = append(design.Files, oneOf(p, files...))
	}
	if p.unlucky(0.25) {
		design.DependsOn = []backlog.StoryID{storyID(p.IntN(len(p.state.Stories) + 1))}
	}
	return design
}
