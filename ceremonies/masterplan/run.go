package masterplan

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// Run drives a master plan's sprints in order, each from the tag of the one
// before, until all have closed or one stops. Together they keep to the plan's
// budget, which opts.Flags changes for good, as opts.Trust does their level. It
// returns the last sprint as ceremonies.Run does.
func Run(ctx context.Context, repo *gitops.Repository, project sprints.ID, opts ceremonies.RunOptions) (state sprints.State, err error) {
	plan, err := Find(ctx, repo, project)
	if err != nil {
		return state, err
	}
	if plan.Journal.Roadmap == nil {
		return state, sprints.Refusal(fmt.Sprintf("%s has no roadmap yet: `scrum master-plan %[1]s` finishes it", project))
	}
	j, unlock, err := takeOver(ctx, repo, plan.Journal.ID, opts.Trust)
	if err != nil {
		return state, err
	}
	defer unlock()
	if settings := plan.Journal.WithFlags(opts.Flags); settings.Flags != plan.Journal.Flags {
		if err := j.Record(ctx, sprints.Reconfigured{Settings: settings}); err != nil {
			return state, err
		}
	}
	for _, planned := range plan.Planned() {
		if plan, err = Find(ctx, repo, project); err != nil {
			return state, err
		}
		if err := plan.checkReadable(); err != nil {
			return state, err
		}
		if state = plan.Sprint(planned.ID); state.Closed() {
			continue
		}
		if state, err = plan.run(ctx, repo, planned, opts); err != nil {
			return state, err
		}
	}
	return state, nil
}

func (p Plan) run(ctx context.Context, repo *gitops.Repository, planned sprints.PlannedSprint, opts ceremonies.RunOptions) (sprints.State, error) {
	state, spent, budget := p.Sprint(planned.ID), p.Total(planned.ID).Total(), p.Journal.Config.Budget
	flags := p.Journal.Flags
	flags.Budget = config.Budget{USD: budget.USD - spent.USD, Tokens: budget.Tokens - spent.Tokens}
	flags.DefaultUSD = p.Journal.DefaultUSD
	switch {
	case state.Finished():
		return state, sprints.Refusal(fmt.Sprintf("%s was aborted: plan what is left with `scrum master-plan %s --force --features …`", state.ID, p.Journal.Project))
	case flags.Budget.USD < 0.01 || flags.Budget.Tokens < 1:
		detail := fmt.Sprintf("The master plan has spent $%.2f of $%.2f and %d of %d unpriced tokens, which leaves nothing for %s.", spent.USD, budget.USD, spent.Tokens, budget.Tokens, planned.ID)
		return state, &sprints.Stop{Cause: sprints.CauseBudget, Detail: detail}
	case state.ID != "":
		return ceremonies.Resume(ctx, repo, state.ID, ceremonies.ResumeOptions{Flags: flags, Trust: opts.Trust, Watcher: opts.Watcher})
	}
	return ceremonies.Run(ctx, repo, ceremonies.RunOptions{
		ID: planned.ID, Goal: planned.Goal(), Features: planned.Names(), Context: p.brief(planned), Trust: p.Journal.Trust,
		Base: cmp.Or(p.lastTag(), opts.Base, p.Journal.BaseBranch, string(p.Journal.Base)), Flags: flags, Watcher: opts.Watcher,
		Origin: func(params *sprints.Params) []sprints.Fact {
			params.Project, params.BaseBranch = p.Journal.Project, cmp.Or(params.BaseBranch, p.Journal.BaseBranch)
			return nil
		},
	})
}

// brief tells a sprint's agents what the whole is for, and what other sprints see to.
func (p Plan) brief(own sprints.PlannedSprint) string {
	text := fmt.Sprintf("This sprint is one of a master plan, whose goal is: %s\n\n%s\n", p.Journal.Goal, p.Journal.Context)
	label := "Built by an earlier sprint"
	for _, planned := range p.Planned() {
		if planned.ID == own.ID {
			label = "Left to a later sprint"
			continue
		}
		for _, feature := range planned.Features {
			text += fmt.Sprintf("\n- %s: %s. %s", label, feature.Name, templates.Line(feature.Summary))
		}
	}
	return text
}
