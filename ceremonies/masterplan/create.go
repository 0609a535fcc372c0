// Package masterplan splits a large goal into sprints, and runs them in order under one budget.
package masterplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/newsprint"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roadmap"
)

// Options describe a master plan. Its project is RunOptions.ID.
type Options struct {
	ceremonies.RunOptions
	// Event is as in ceremonies.Watcher, for the plan's own journal.
	Event func(sprints.Event, roadmap.State)
	// Force plans a project again that has a plan.
	Force bool
	// DryRun calls no agent and writes nothing: it packs the features at their default size.
	DryRun bool
}

// Create has a master-planner size the features, packs them into sprints,
// and commits the roadmap. A project that has a plan keeps it, and then fresh
// is false. The error is as that of ceremonies.Run.
func Create(ctx context.Context, repo *gitops.Repository, opts Options) (plan Plan, fresh bool, err error) {
	plan, err = Find(ctx, repo, opts.ID)
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return plan, false, err
	case plan.Journal.Roadmap != nil && !opts.Force:
		return plan, false, nil
	case plan.Journal.ID != "" && !opts.Force && !opts.DryRun:
		err = resume(ctx, repo, plan.Journal.ID, opts)
	case plan.current() != nil:
		return plan, false, sprints.Refusal(fmt.Sprintf("%s of this plan is still open: finish or abort it before you plan again", plan.current().ID))
	case len(opts.Features) == 0 && (opts.DryRun || strings.TrimSpace(opts.Goal) == ""):
		return plan, false, errors.New("there is nothing to plan: name the features, as in --features auth,payment, or give a --goal for the planner to split")
	case opts.DryRun:
		plan, err = sketch(plan, opts)
		return plan, true, err
	default:
		err = start(ctx, repo, plan, opts)
	}
	plan, readErr := Find(context.WithoutCancel(ctx), repo, opts.ID)
	return plan, true, cmp.Or(err, readErr)
}

func sketch(last Plan, opts Options) (Plan, error) {
	names, err := backlog.ParseFeatures(opts.Features)
	if err != nil {
		return Plan{}, err
	}
	var features []sprints.SizedFeature
	for _, name := range names {
		features = append(features, sprints.SizedFeature{Name: name, Lines: roadmap.DefaultLines})
	}
	packed, err := roadmap.Pack(opts.ID, last.nextNumber(opts.ID), features)
	var plan Plan
	plan.Journal.Project, plan.Journal.Name, plan.Journal.Roadmap = opts.ID, opts.Name, &sprints.RoadmapWritten{Roadmap: packed}
	return plan, err
}

// start opens the journal of a plan's next version, and plans.
func start(ctx context.Context, repo *gitops.Repository, last Plan, opts Options) error {
	params, _, err := newsprint.Check(ctx, repo, newsprint.Input{
		Goal: cmp.Or(strings.TrimSpace(opts.Goal), strings.TrimSpace(opts.Name), string(opts.ID)),
		Name: opts.Name, Context: opts.Context, Features: opts.Features, Spec: opts.Spec,
		Base: cmp.Or(opts.Base, last.lastTag()), Flags: opts.Flags, Trust: opts.Trust, Note: opts.Watcher.Note,
	})
	if err != nil {
		return err
	}
	params.ID, params.Project = opts.ID.PlanJournal(last.Version+1), opts.ID
	params.Branch = "master-plan-" + string(opts.ID)
	if last.Version > 0 {
		params.Branch += fmt.Sprintf("-v%d", last.Version+1)
	}
	if at, err := repo.ReadRef(ctx, gitops.BranchRef(params.Branch)); err != nil || at != "" {
		return cmp.Or(err, error(sprints.Refusal("the branch "+params.Branch+" exists already: rename it, or choose another project")))
	}
	unlock, err := journal.Lock(ctx, repo, params.ID)
	if errors.Is(err, journal.ErrDriven) {
		return fmt.Errorf("%w: %w", sprints.Refusal(opts.ID+" is being planned"), err)
	} else if err != nil {
		return err
	}
	defer unlock()
	// A plan whose refs were deleted may have left logs under this name.
	if err := os.RemoveAll(journal.LogFolder(repo, params.ID)); err != nil {
		return err
	}
	j := journal.New[roadmap.State](repo, params.ID)
	j.Observe = opts.Event
	err = drive(ctx, repo, j, params, roadmap.Open(params), opts.Watcher.Note)
	if j.State().ID == "" {
		return errors.Join(err, journal.Discard(repo, params.ID))
	}
	return err
}

// resume carries on a plan that has no roadmap yet, under the user's present settings.
func resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts Options) error {
	j, unlock, err := takeOver(ctx, repo, id, opts.Trust)
	if err != nil {
		return err
	}
	defer unlock()
	j.Observe = opts.Event
	state := j.State()
	chosen, err := settings.Settings(ctx, repo, state.Base, state.WithFlags(opts.Flags).Flags, opts.Watcher.Note)
	if err != nil {
		return err
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return err
	}
	if err := j.Record(ctx, sprints.Reconfigured{Settings: chosen}); err != nil {
		return err
	}
	return drive(ctx, repo, j, j.State().Params, sprints.Resumed{}, opts.Watcher.Note)
}

// takeOver locks a plan's journal, and records the trust level that the user gave, if any.
func takeOver(ctx context.Context, repo *gitops.Repository, id sprints.ID, trust phases.Trust) (*journal.Of[roadmap.State], func(), error) {
	j, unlock, err := session.Lock[roadmap.State](ctx, repo, id)
	if err != nil || trust == "" || trust == j.State().Trust {
		return j, unlock, err
	}
	if err = jobmark.RequireUser(repo); err == nil {
		err = j.DecideAs(ctx, sprints.User, func(state roadmap.State) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.TrustChanged{From: state.Trust, To: trust, Reason: "Given with --trust."}}, nil
		})
	}
	if err != nil {
		unlock()
	}
	return j, unlock, err
}
