// Package masterplan splits a large goal into sprints, and runs them in order under one budget.
package masterplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/newsprint"
	"github.com/scrum-cli/scrum/ceremonies/internal/notify"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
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
		return plan, false, sprints.Refuse("%s of this plan is still open: finish or abort it before you plan again", plan.current().ID)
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
	checked, err := newsprint.Check(ctx, repo, newsprint.Input{
		Goal: cmp.Or(strings.TrimSpace(opts.Goal), strings.TrimSpace(opts.Name), string(opts.ID)),
		Name: opts.Name, Context: opts.Context, Features: opts.Features, Spec: opts.Spec,
		Base: cmp.Or(opts.Base, last.lastTag()), Flags: opts.Flags, Trust: opts.Trust, Note: opts.Watcher.Note,
	})
	if err != nil {
		return err
	}
	params := checked.Params
	params.ID, params.Project = opts.ID.PlanJournal(last.Version+1), opts.ID
	params.Branch = "master-plan-" + string(opts.ID)
	if last.Version > 0 {
		params.Branch += fmt.Sprintf("-v%d", last.Version+1)
	}
	if at, err := repo.ReadRef(ctx, gitops.BranchRef(params.Branch)); err != nil || at != "" {
		return cmp.Or(err, error(sprints.Refusal("the branch "+params.Branch+" exists already: rename it, or choose another project")))
	}
	s, err := session.CreateOf(ctx, repo, session.CreateOptions[roadmap.State]{
		Params: params, Note: opts.Watcher.Note, Observe: opts.Event,
		First: func(_ job.Runner, params sprints.Params) ([]sprints.Fact, error) {
			return []sprints.Fact{roadmap.Open(params)}, nil
		},
	})
	if err != nil {
		return err
	}
	defer s.Close()
	return planner{s}.drive(ctx)
}

// resume continues a plan that has no roadmap yet, with the user's current settings.
func resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts Options) error {
	s, err := session.OpenOf[roadmap.State](ctx, repo, id, opts.Watcher.Note)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := setTrust(ctx, s.Journal, opts.Trust); err != nil {
		return err
	}
	s.Journal.Observe = opts.Event
	state := s.Journal.State()
	chosen, _, err := settings.Load(ctx, repo, state.Base, state.WithFlags(opts.Flags).Flags, s.Note)
	if err != nil {
		return err
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return err
	}
	if err := s.Configure(ctx, chosen); err != nil {
		return err
	}
	if err := s.Runner.Ready(ctx, []gitops.Range{{To: state.Base}}); err != nil {
		return err
	}
	if err := s.Journal.Record(ctx, sprints.Reconfigured{Settings: chosen}, sprints.Resumed{}); err != nil {
		return err
	}
	return planner{s}.drive(ctx)
}

// setTrust records the level that the user gave, if any. The plan's lock has refused a job.
func setTrust(ctx context.Context, j *journal.Of[roadmap.State], trust phases.Trust) error {
	return j.DecideAs(ctx, sprints.User, func(state roadmap.State) ([]sprints.Fact, error) {
		if trust == "" || trust == state.Trust {
			return nil, nil
		}
		return []sprints.Fact{sprints.TrustChanged{From: state.Trust, To: trust, Reason: "Given with --trust."}}, nil
	})
}

// planner takes a plan's journal to its roadmap.
type planner struct{ *session.Of[roadmap.State] }

// drive writes the roadmap, or records why not.
func (p planner) drive(ctx context.Context) error {
	err := p.recordStop(ctx, p.writeRoadmap(ctx))
	notify.Plan(ctx, p.Of, err)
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
	state := p.Journal.State()
	last, err := Find(ctx, p.Repo, state.Project)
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
	return p.Runner.Remove(ctx)
}

// ask returns the master-planner's report, and pays for no call that the journal has or a fleet still runs.
func (p planner) ask(ctx context.Context) (caller.Report, error) {
	state, repo := p.Journal.State(), p.Repo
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

	agent := caller.New(repo, caller.NewMemory(state.Budget(), p.Journal.Record), p.Renderer.Templates, p.Runner)
	if err := agent.Recover(context.WithoutCancel(ctx), p.Runner.Fleet.Running); err != nil {
		return caller.Report{}, err
	}
	if err := agent.Adopt(ctx, func() {})(); err != nil {
		return caller.Report{}, err
	}
	return agent.AskInTime(ctx, sprints.InPlanning, question, caller.Brief{Prompt: prompt, Job: place})
}

// publish commits the roadmap's document. The journal moves first, and the branch follows.
func (p planner) publish(ctx context.Context, written sprints.RoadmapWritten) error {
	state := p.Journal.State()
	edits, err := p.Renderer.Roadmap(state.Params, written)
	if err != nil {
		return err
	}
	facts, err := p.branch().Document(ctx, "Plan the sprints of "+string(state.Project), edits)
	if err != nil {
		return err
	}
	if err := p.Journal.Record(ctx, append(facts, written)...); err != nil {
		return err
	}
	return p.branch().Sync(ctx)
}

func (p planner) branch() mergequeue.Branch {
	return mergequeue.PlanBranch(p.Repo, p.Journal.State())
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
		return cmp.Or(p.Journal.Record(ctx, sprints.Halted{Stop: *stop}), err)
	default:
		return cmp.Or(p.Journal.Record(ctx, sprints.Blocked{Stop: *stop}), err)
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
