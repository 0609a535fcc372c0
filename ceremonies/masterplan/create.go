// Package masterplan splits a large goal into sprints, and runs them in order under one budget.
package masterplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/newsprint"
	"github.com/scrum-cli/scrum/ceremonies/internal/notify"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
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
		plan, err = dryRun(plan, opts)
		return plan, true, err
	default:
		err = start(ctx, repo, plan, opts)
	}
	plan, readErr := Find(context.WithoutCancel(ctx), repo, opts.ID)
	return plan, true, cmp.Or(err, readErr)
}

func dryRun(last Plan, opts Options) (Plan, error) {
	names, err := backlog.ParseFeatures(opts.Features)
	if err != nil {
		return Plan{}, err
	}
	var features []sprints.SizedFeature
	for _, name := range names {
		features = append(features, sprints.SizedFeature{Name: name, Lines: roadmap.DefaultLines})
	}
	packed, err := roadmap.Pack(opts.ID, last.nextNumber(opts.ID), features)
	params := sprints.Params{Project: opts.ID, Name: opts.Name}
	return Plan{Journal: roadmap.State{Params: params, Roadmap: &sprints.RoadmapWritten{Roadmap: packed}}}, err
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
	if err := os.RemoveAll(journal.LogDir(repo, params.ID)); err != nil {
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

// resume continues a plan that has no roadmap yet, with the user's current settings.
func resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts Options) error {
	j, unlock, err := takeOver(ctx, repo, id, opts.Trust)
	if err != nil {
		return err
	}
	defer unlock()
	j.Observe = opts.Event
	state := j.State()
	chosen, err := settings.Load(ctx, repo, state.Base, state.WithFlags(opts.Flags).Flags, opts.Watcher.Note)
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

// planner takes a plan's journal to its roadmap. Whoever makes one has the journal's lock.
type planner struct {
	journal  *journal.Of[roadmap.State]
	jobs     runner.Runner
	renderer *render.Renderer
}

// drive records the first fact once jobs can run, and then writes the roadmap or records why not.
func drive(ctx context.Context, repo *gitops.Repository, j *journal.Of[roadmap.State], params sprints.Params, first sprints.Fact, note func(string)) error {
	set, err := templates.New(params.Templates)
	if err != nil {
		return err
	}
	jobs, err := runner.New(ctx, repo, params.ID, params.Config, note)
	if err != nil {
		return err
	}
	defer jobs.Close()
	if err := jobs.Ready(ctx, []gitops.Range{{To: params.Base}}); err != nil {
		return err
	}
	if err := j.Record(ctx, first); err != nil {
		return err
	}
	p := planner{journal: j, jobs: jobs, renderer: &render.Renderer{Repo: repo, Templates: set}}
	err = p.recordStop(ctx, p.writeRoadmap(ctx))
	notify.Plan(ctx, notify.Notifier{Repo: repo, Secrets: jobs.Secrets, Note: note}, j.State(), err)
	return err
}

func (p planner) writeRoadmap(ctx context.Context) error {
	if err := p.branch().Sync(ctx); err != nil {
		return err
	}
	answer, err := p.ask(ctx)
	if err != nil {
		return err
	}
	state := p.journal.State()
	last, err := Find(ctx, p.renderer.Repo, state.Project)
	if err != nil {
		return err
	}
	features, _ := sizedFeatures(answer.Text, state.Features)
	written := sprints.RoadmapWritten{Report: answer.Prose}
	if written.Roadmap, err = roadmap.Pack(state.Project, last.nextNumber(state.Project), features); err != nil {
		return &sprints.Stop{Cause: sprints.CauseDescope, Detail: fmt.Sprintf("No roadmap was written: %v.", err)}
	}
	if err := gitops.RetryOnPrune(func() error { return p.publish(ctx, written) }); err != nil {
		return err
	}
	return p.jobs.Remove(ctx)
}

// ask returns the master-planner's report, and pays for no call that the journal has or a fleet still runs.
func (p planner) ask(ctx context.Context) (caller.Report, error) {
	state, repo := p.journal.State(), p.renderer.Repo
	question := caller.Question{Assignee: calls.Assignee{Role: roles.MasterPlanner}, Task: templates.MasterPlan}
	question.Lacks = func(answer caller.Report) string {
		_, lack := sizedFeatures(answer.Text, state.Features)
		return lack
	}
	prompt, err := render.Standalone(ctx, repo, state.Params, question.Assignee.Role, question.Task)
	if err != nil {
		return caller.Report{}, err
	}
	branches := job.Branches{Trunk: state.Branch, Tip: state.Tip, BaseBranch: state.BaseBranch, Base: state.Base}
	place := job.Call{Sprint: state.ID, Commit: state.Tip, InstructionBase: state.Base, Branches: branches}

	agent := caller.New(repo, caller.NewMemory(state.Budget(), p.journal.Record), p.renderer.Templates, p.jobs)
	if err := agent.Recover(context.WithoutCancel(ctx), p.jobs.Fleet.Running); err != nil {
		return caller.Report{}, err
	}
	if err := agent.Adopt(ctx, func() {})(); err != nil {
		return caller.Report{}, err
	}
	return agent.AskInTime(ctx, sprints.InPlanning, question, caller.Brief{Prompt: prompt, Job: place})
}

// publish commits the roadmap's document. The journal moves first, and the branch follows.
func (p planner) publish(ctx context.Context, written sprints.RoadmapWritten) error {
	state := p.journal.State()
	edits, err := p.renderer.Roadmap(state.Params, written)
	if err != nil {
		return err
	}
	facts, err := p.branch().Document(ctx, "Plan the sprints of "+string(state.Project), edits)
	if err != nil {
		return err
	}
	if err := p.journal.Record(ctx, append(facts, written)...); err != nil {
		return err
	}
	return p.branch().Sync(ctx)
}

func (p planner) branch() mergequeue.Branch {
	return mergequeue.PlanBranch(p.renderer.Repo, p.journal.State())
}

// recordStop returns the error, after recording it if it is a stop.
func (p planner) recordStop(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "The running jobs were ended, and their work was saved."}
	}
	switch stop, stopped := errors.AsType[*sprints.Stop](err); {
	case !stopped:
		return err
	case stop.Halts():
		return cmp.Or(p.journal.Record(ctx, sprints.Halted{Stop: *stop}), err)
	default:
		return cmp.Or(p.journal.Record(ctx, sprints.Blocked{Stop: *stop}), err)
	}
}

// sizedFeatures reads the planner's features, in the user's order and spelling
// where the user named them, and says what keeps them from being packed.
func sizedFeatures(text string, wanted []string) (features []sprints.SizedFeature, lack string) {
	listed := report.Features(text)
	if len(wanted) == 0 {
		for _, feature := range listed {
			wanted = append(wanted, feature.Name)
		}
	}
	wanted, err := backlog.ParseFeatures(wanted)
	if err != nil {
		return nil, err.Error()
	} else if len(wanted) == 0 {
		return nil, "it has no line `- FEATURE: <name> lines=<number> — <summary>`"
	}
	for _, name := range wanted {
		i := slices.IndexFunc(listed, func(f sprints.SizedFeature) bool { return strings.EqualFold(f.Name, name) })
		if i < 0 || listed[i].Lines <= 0 || listed[i].Lines > roadmap.MaxLines {
			return nil, fmt.Sprintf("it has no line `- FEATURE: %s lines=<number> — <summary>` with a size from 1 to %d", name, roadmap.MaxLines)
		}
		feature := listed[i]
		feature.Name = name
		for k, needed := range feature.DependsOn {
			if j := slices.IndexFunc(wanted, func(name string) bool { return strings.EqualFold(name, needed) }); j >= 0 {
				feature.DependsOn[k] = wanted[j]
			}
		}
		features = append(features, feature)
	}
	return features, roadmap.FeatureFault(features)
}
