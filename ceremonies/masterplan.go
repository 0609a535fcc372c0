package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/newsprint"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// PlanOptions describe a master plan. Its project is RunOptions.ID.
type PlanOptions struct {
	RunOptions
	// Force plans a project again that has a plan.
	Force bool
	// DryRun calls no agent and writes nothing: it packs the features at their default size.
	DryRun bool
}

// PlanProject has a master-planner size the features, packs them into sprints,
// and commits the roadmap. A project that has a plan keeps it, and then fresh
// is false. It returns as Run does.
func PlanProject(ctx context.Context, repo *gitops.Repository, opts PlanOptions) (plan Plan, fresh bool, err error) {
	plan, err = FindPlan(ctx, repo, opts.ID)
	switch {
	case err != nil && !errors.Is(err, ErrNoPlan):
		return plan, false, err
	case plan.Journal.Roadmap != nil && !opts.Force:
		return plan, false, nil
	case plan.Journal.ID != "" && !opts.Force && !opts.DryRun:
		_, err = Resume(ctx, repo, plan.Journal.ID, ResumeOptions{Flags: opts.Flags, Trust: opts.Trust, ReloadConfig: true, Watcher: opts.Watcher})
	case plan.current() != nil:
		return plan, false, sprints.Refusal(fmt.Sprintf("%s of this plan is still open: finish or abort it before you plan again", plan.current().ID))
	case len(opts.Features) == 0 && (opts.DryRun || strings.TrimSpace(opts.Goal) == ""):
		return plan, false, errors.New("there is nothing to plan: name the features, as in --features auth,payment, or give a --goal for the planner to split")
	case opts.DryRun:
		plan, err = sketch(plan, opts)
		return plan, true, err
	default:
		err = openPlan(ctx, repo, plan, opts.RunOptions)
	}
	plan, readErr := FindPlan(context.WithoutCancel(ctx), repo, opts.ID)
	return plan, true, cmp.Or(err, readErr)
}

func sketch(last Plan, opts PlanOptions) (Plan, error) {
	names, err := backlog.ParseFeatures(opts.Features)
	if err != nil {
		return Plan{}, err
	}
	var features []sprints.SizedFeature
	for _, name := range names {
		features = append(features, sprints.SizedFeature{Name: name, Lines: sprints.DefaultLines})
	}
	roadmap, err := sprints.Pack(opts.ID, last.nextNumber(opts.ID), features)
	var plan Plan
	plan.Journal.Project, plan.Journal.Name, plan.Journal.Roadmap = opts.ID, opts.Name, &sprints.RoadmapWritten{Roadmap: roadmap}
	return plan, err
}

// openPlan starts the journal of a plan's next version, and drives it.
func openPlan(ctx context.Context, repo *gitops.Repository, last Plan, opts RunOptions) error {
	opts.Goal = cmp.Or(strings.TrimSpace(opts.Goal), strings.TrimSpace(opts.Name), string(opts.ID))
	opts.Base = cmp.Or(opts.Base, last.lastTag())
	charter, _, err := newsprint.Check(ctx, repo, opts.input())
	if err != nil {
		return err
	}
	charter.ID, charter.Purpose, charter.Project = opts.ID.PlanJournal(last.Version+1), sprints.ForPlan, opts.ID
	if charter.Branch = "master-plan-" + string(opts.ID); last.Version > 0 {
		charter.Branch += fmt.Sprintf("-v%d", last.Version+1)
	}
	if at, err := repo.ReadRef(ctx, gitops.BranchRef(charter.Branch)); err != nil || at != "" {
		return cmp.Or(err, error(sprints.Refusal("the branch "+charter.Branch+" exists already: rename it, or choose another project")))
	}
	s, err := session.Create(ctx, repo, session.CreateOptions{
		Params: charter, Note: opts.Watcher.Note, Observe: opts.Watcher.Event,
		First: func(_ *session.Sprint, params sprints.Params) ([]sprints.Fact, error) {
			return []sprints.Fact{sprints.Open(params)}, nil
		},
	})
	if errors.Is(err, journal.ErrDriven) {
		return fmt.Errorf("%w: %w", sprints.Refusal(opts.ID+" is being planned"), journal.ErrDriven)
	} else if err != nil {
		return err
	}
	defer s.Close()
	_, err = Drive(ctx, s, nil, sprints.PullOptions{}, opts.Watcher)
	return err
}

// writeRoadmap is all the work of a master plan's journal.
func (d *driver) writeRoadmap(ctx context.Context) error {
	state := d.Journal.State()
	if state.Roadmap != nil {
		return cmp.Or(d.Runner.Remove(ctx), errArrived)
	}
	lacks := func(answer caller.Report) string { _, lack := sizedFeatures(answer.Text, state.Features); return lack }
	answer, err := d.Caller.Ask(ctx, caller.Question{Seat: calls.Assignee{Role: roles.MasterPlanner}, Task: templates.MasterPlan, Lacks: lacks})
	if err != nil {
		return err
	}
	plan, err := FindPlan(ctx, d.Repo, state.Project)
	if err != nil {
		return err
	}
	features, _ := sizedFeatures(answer.Text, state.Features)
	roadmap, err := sprints.Pack(state.Project, plan.nextNumber(state.Project), features)
	if err != nil {
		return &sprints.Stop{Cause: sprints.CauseDescope, Detail: fmt.Sprintf("No roadmap was written: %v.", err)}
	}
	return d.queue.Publish(ctx, "Plan the sprints of "+string(state.Project), d.Renderer.Roadmap, sprints.RoadmapWritten{Roadmap: roadmap, Report: answer.Prose})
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
		if i < 0 || listed[i].Lines <= 0 || listed[i].Lines > sprints.MaxLines {
			return nil, fmt.Sprintf("it has no line `- FEATURE: %s lines=<number> — <summary>` with a size from 1 to %d", name, sprints.MaxLines)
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
	return features, sprints.FeatureFault(features)
}
