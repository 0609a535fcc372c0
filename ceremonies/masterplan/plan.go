package masterplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/templates"
)

// ErrNotFound means that a project has no master plan.
var ErrNotFound = errors.New("there is no such master plan")

// Plan is the latest version of a project's master plan.
type Plan struct {
	// Journal is the state of the plan's own journal. Its Roadmap is nil until the planner has answered.
	Journal roadmap.State
	Version int
	// Opened are the project's sprints that exist, oldest first, those of earlier versions too.
	Opened []sprints.State
	// Unreadable says why, for each of this version's sprints that has run and cannot
	// be read. What those have spent is unknown.
	Unreadable map[sprints.ID]error

	// taken are the ids of all the repository's sprints.
	taken []sprints.ID
}

// All reads the repository's master plans, and leaves out those that cannot be read.
func All(ctx context.Context, repo *gitops.Repository) ([]Plan, error) {
	journals, err := journal.Plans(ctx, repo)
	if err != nil {
		return nil, err
	}
	states, _ := readJournals(ctx, repo, journals)
	return latestPlans(ctx, repo, states)
}

// readJournals returns the states that can be read, oldest first. The error is that of a journal
// from a newer release, or of the last one: an earlier version has other sprints, and another budget.
func readJournals(ctx context.Context, repo *gitops.Repository, ids []sprints.ID) (states []roadmap.State, failure error) {
	for i, id := range ids {
		j, err := journal.OpenOf[roadmap.State](ctx, repo, id)
		if err == nil {
			states = append(states, j.State())
		} else if _, newer := errors.AsType[*format.NewerError](err); newer || i == len(ids)-1 {
			failure = cmp.Or(failure, err)
		}
	}
	slices.SortStableFunc(states, func(a, b roadmap.State) int { return a.Began.Compare(b.Began) })
	return states, failure
}

// latestPlans makes a Plan of each project's last journal. The journals are oldest first.
func latestPlans(ctx context.Context, repo *gitops.Repository, journals []roadmap.State) ([]Plan, error) {
	if len(journals) == 0 {
		return nil, nil
	}
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return nil, err
	}
	readings := journal.ReadAll(ctx, repo, ids)
	all := journal.Readable(readings)
	var plans []Plan
	for _, state := range journals {
		plan := Plan{Journal: state, Version: 1, taken: ids}
		plan.Opened = immutable.Filter(all, func(s sprints.State) bool { return s.Project == state.Project })
		if i := slices.IndexFunc(plans, func(p Plan) bool { return p.Journal.Project == state.Project }); i >= 0 {
			plan.Version = plans[i].Version + 1
			plans = slices.Delete(plans, i, i+1)
		}
		if plan.Unreadable, err = plan.findUnreadable(ctx, repo, readings); err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

// findUnreadable is given a reading for each id that is taken.
func (p Plan) findUnreadable(ctx context.Context, repo *gitops.Repository, readings []journal.Reading) (map[sprints.ID]error, error) {
	tagged, err := tags.TaggedCommits(ctx, repo)
	if err != nil {
		return nil, err
	}
	unreadable := map[sprints.ID]error{}
	for _, planned := range p.Planned() {
		if i := slices.Index(p.taken, planned.ID); i >= 0 {
			if readings[i].Err != nil {
				unreadable[planned.ID] = readings[i].Err
			}
			continue
		}
		if tagged[planned.ID] != "" {
			unreadable[planned.ID] = errors.New("it has a close tag, and its journal is not in this clone: `scrum sync` fetches it")
		}
	}
	return unreadable, nil
}

// checkReadable refuses a plan of which it is not known how much budget is left.
func (p Plan) checkReadable() error {
	for _, planned := range p.Planned() {
		if err := p.Unreadable[planned.ID]; err != nil {
			return fmt.Errorf("cannot tell what %s has spent of the master plan's budget: %w\nRestore it, or plan what is left with a new budget: `scrum master-plan %s --force --features …`",
				planned.ID, err, p.Journal.Project)
		}
	}
	return nil
}

// Find reads one project's master plan. The error is ErrNotFound where it has
// none, and a *format.NewerError where a newer release wrote it.
func Find(ctx context.Context, repo *gitops.Repository, project sprints.ID) (Plan, error) {
	journals, err := journal.Plans(ctx, repo)
	if err != nil {
		return Plan{}, err
	}
	// The ids of a project's journals differ only in the version that they end with.
	unversioned := func(id sprints.ID) string { return strings.TrimRight(string(id), "0123456789") }
	journals = slices.DeleteFunc(journals, func(id sprints.ID) bool { return unversioned(id) != unversioned(project.PlanJournal(1)) })
	states, err := readJournals(ctx, repo, journals)
	if err != nil {
		return Plan{}, err
	}
	plans, err := latestPlans(ctx, repo, states)
	if err != nil || len(plans) == 0 {
		return Plan{}, cmp.Or(err, fmt.Errorf("%w as %s: `scrum master-plan %[2]s --features a,b` makes it", ErrNotFound, project))
	}
	return plans[0], nil
}

// Sprint returns the state of one of the plan's sprints, whose ID is empty until it has opened.
func (p Plan) Sprint(id sprints.ID) sprints.State {
	if i := slices.IndexFunc(p.Opened, func(s sprints.State) bool { return s.ID == id }); i >= 0 {
		return p.Opened[i]
	}
	return sprints.State{}
}

// Planned lists this version's sprints, in order.
func (p Plan) Planned() []sprints.PlannedSprint {
	if p.Journal.Roadmap == nil {
		return nil
	}
	return p.Journal.Roadmap.Roadmap.Sprints
}

// Total is what the planner and this version's sprints have spent, leaving out one of
// those. It lacks the Unreadable ones.
func (p Plan) Total(except sprints.ID) calls.Spend {
	total := p.Journal.Calls.Spent()
	for _, planned := range p.Planned() {
		if planned.ID != except {
			total = total.Join(p.Sprint(planned.ID).Calls.Spent())
		}
	}
	return total
}

// current is the project's sprint that is open, or nil.
func (p Plan) current() *sprints.State {
	if i := slices.IndexFunc(p.Opened, func(s sprints.State) bool { return !s.Finished() }); i >= 0 {
		return &p.Opened[i]
	}
	return nil
}

// lastTag names the close tag of the project's last closed sprint, or is "".
func (p Plan) lastTag() string {
	for _, state := range slices.Backward(p.Opened) {
		if len(state.Tags) > 0 {
			return string(gitops.TagRef(state.Tag().Name))
		}
	}
	return ""
}

// nextNumber is the first number after those of the project's sprints.
func (p Plan) nextNumber(project sprints.ID) int {
	next := 1
	for n := 1; n <= len(p.taken)+roadmap.MaxPlannedSprints; n++ {
		if slices.Contains(p.taken, project.Planned(n)) {
			next = n + 1
		}
	}
	return next
}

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
		return state, sprints.Refuse("%s has no roadmap yet: `scrum master-plan %[1]s` finishes it", project)
	}
	s, err := session.OpenOf[roadmap.State](ctx, repo, plan.Journal.ID, nil)
	if err != nil {
		return state, err
	}
	defer s.Close()
	if err := setTrust(ctx, s.Journal, opts.Trust); err != nil {
		return state, err
	}
	if settings := plan.Journal.WithFlags(opts.Flags); settings.Flags != plan.Journal.Flags {
		if err := s.Journal.Record(ctx, sprints.Reconfigured{Settings: settings}); err != nil {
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
		// A sprint whose revision was aborted still has its tag.
		if state = plan.Sprint(planned.ID); state.Finished() && len(state.Tags) > 0 {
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
		return state, sprints.Refuse("%s was aborted: plan what is left with `scrum master-plan %s --force --features …`", state.ID, p.Journal.Project)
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

// brief tells a sprint's agents what the whole is for, and what other sprints build.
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
