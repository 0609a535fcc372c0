package sprinttest

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

var files = []string{"a.go", "b.go", "c.go", "d.go", "e.go", "lib/f.go", "lib/g.go", "lib/**", "docs/*.md"}

func (p *player) charter() sprints.Charter {
	charter := sprints.Charter{ID: "sprint-1", Goal: "add export", Branch: "sprint-1-add-export", Base: p.hash(), BaseProduct: p.hash()}
	agent := sprints.Agent{Command: []string{"agent"}}
	if p.spending == WithinLimit {
		agent = sprints.Agent{CLI: sprints.Claude}
	}
	charter.Config = sprints.Config{
		Agent: "agent", Agents: map[string]sprints.Agent{"agent": agent},
		Checks:   sprints.Checks{{Name: "build", Command: "make"}, {Name: sprints.TestCheck, Command: "make test"}},
		Tests:    []string{"**/*_test.go"},
		Parallel: 1 + p.IntN(4), MaxJobs: 8, MaxAttempts: 1 + p.IntN(5), Review: p.reviewMode(),
		PR:     sprints.PullConfig{Checks: sprints.LocalChecks, MaxRounds: 1 + p.IntN(3)},
		Budget: sprints.Budget{USD: oneOf(p, 1.0, 6, 20, 20, 500), Tokens: oneOf[int64](p, 50_000, 5_000_000)},
	}
	if p.chance(0.4) {
		charter.Trust, charter.AllGates = oneOf(p, sprints.TrustLevels()...), p.chance(0.6)
	}
	if p.unlucky(0.1) {
		charter.BaseFailure = &sprints.CheckResult{Check: charter.Config.Checks[1], Exit: 1, Output: "FAIL"}
	}
	return charter
}

// backlog returns stories whose dependencies point both up and down the list,
// and form no cycle. A rewrite keeps some of the last one's stories as they were.
func (p *player) backlog() sprints.Backlog {
	var backlog sprints.Backlog
	// The first story comes first in the order too, as one that mends the base must.
	order := []int{0}
	for _, n := range p.Perm(p.IntN(7)) {
		order = append(order, n+1)
	}
	for n := range order {
		spec := sprints.Spec{ID: storyID(n), Title: "Export | `all`", Kind: oneOf(p, sprints.Feature, sprints.Fix, sprints.Docs)}
		for _, earlier := range order[:slices.Index(order, n)] {
			if p.chance(0.25) {
				spec.DependsOn = append(spec.DependsOn, storyID(earlier))
			}
		}
		for k := range 1 + p.IntN(2) {
			spec.Criteria = append(spec.Criteria, sprints.Criterion{ID: sprints.CriterionID(fmt.Sprintf("AC-%d.%d", n+1, k+1)), Text: "It works."})
		}
		spec.Text = fmt.Sprintf("### %s: version %d", spec.ID, p.IntN(2))
		backlog.Stories, backlog.Text = append(backlog.Stories, spec), backlog.Text+spec.Text+"\n"
	}
	return backlog
}

func storyID(n int) sprints.StoryID { return sprints.StoryID(fmt.Sprintf("US-%d", n+1)) }

func (p *player) newDesign() sprints.Design {
	design := sprints.Design{Report: "Add a function."}
	for range oneOf(p, 0, 1, 1, 1, 1, 2, 3) {
		design.Files = append(design.Files, oneOf(p, files...))
	}
	if p.unlucky(0.25) {
		design.DependsOn = []sprints.StoryID{storyID(p.IntN(len(p.state.Stories) + 1))}
	}
	return design
}
