// Package newsprint checks what a user asks of a new sprint, and its base, and creates it.
package newsprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

// Input is what the user gave. Its fields are as in ceremonies.RunOptions.
type Input struct {
	ID                  sprints.ID
	Goal, Name, Context string
	Features            []string
	Backlog             []byte
	Base, Spec, Issue   string
	FixBase             bool
	Dismiss             []string
	Flags               config.Flags
	Trust               phases.Trust
	Pull                sprints.PullOptions
	Origin              func(*sprints.Params) []sprints.Fact

	Note    progress.Note
	Observe func(sprints.Event, sprints.State)
	// AskBase is as ceremonies.Watcher's Base.
	AskBase func(ctx context.Context, unmerged sprints.ID, goal string) (onTop bool)

	// baseChosen means that the user was asked.
	baseChosen bool
}

// Create creates a sprint, or leaves nothing behind. The hub is nil if it is to have no pull request.
func Create(ctx context.Context, repo *gitops.Repository, in Input) (*session.Sprint, *pullrequest.Hub, error) {
	lookup := startLookup(ctx, repo, in)
	defer lookup.stop()
	if err := chooseBase(ctx, repo, &in); err != nil {
		return nil, nil, unlessInterrupted(ctx, err)
	}
	params, backlog, err := Check(ctx, repo, in)
	if err != nil {
		return nil, nil, err
	}
	// The first signed commit is a landing, and by then the story is paid for.
	if err := repo.CheckSigning(ctx, params.Base); err != nil {
		return nil, nil, err
	}
	if params.Handover, err = history.Handover(ctx, repo, in.Dismiss); err != nil {
		return nil, nil, unlessInterrupted(ctx, err)
	}
	params.Experience = history.Experience(ctx, repo, params.Config)
	hub, delivery, err := pullrequest.PlanDelivery(ctx, repo, &params, in.Pull, in.Issue, in.Note)
	if err != nil {
		return nil, nil, err
	}
	create := session.CreateOptions[sprints.State]{Params: params, Note: in.Note, Observe: in.Observe}
	create.Params.ID = in.ID
	if create.RemoteRefs, err = lookup.refs(ctx, hub); err != nil {
		return nil, nil, unlessInterrupted(ctx, err)
	}
	create.First = func(jobs job.Runner, params sprints.Params) ([]sprints.Fact, error) {
		if err := tags.RequireFree(ctx, repo, params.Config.Tag.Name(params.ID.Label(), 1)); err != nil {
			return nil, err
		}
		var facts []sprints.Fact
		if delivery.On() {
			delivery.Head = params.Branch
			facts = append(facts, sprints.DeliveryChosen{Delivery: delivery})
		}
		if backlog != nil {
			facts = append(facts, sprints.BacklogAccepted{Backlog: *backlog, ByUser: true})
		}
		if in.Origin != nil {
			facts = append(facts, in.Origin(&params)...)
		}
		params.Trust = cmp.Or(params.Trust, phases.TrustL4)
		opening, err := checkBase(ctx, repo, jobs, params, in)
		return append(opening, facts...), err
	}
	s, err := session.Create(ctx, repo, create)
	if err != nil {
		return nil, nil, unlessInterrupted(ctx, err)
	}
	return s, hub, nil
}

// unlessInterrupted returns a stop in place of an error that a signal may have caused.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "No sprint was opened."}
	}
	return err
}

func checkGoal(in Input) error {
	switch goal := strings.TrimSpace(in.Goal); {
	case goal == "" && in.Backlog == nil && in.Issue == "":
		return errors.New(`the goal is empty: say what to build, as in scrum "add CSV export"`)
	case len(goal)+len(in.Name)+len(in.Context) > sprints.MaxGoal:
		return fmt.Errorf("the goal is over the limit of %d KiB: commit the details as a file, and name it in the goal", sprints.MaxGoal>>10)
	default:
		return nil
	}
}

// Check checks all that the user gave, and writes nothing.
func Check(ctx context.Context, repo *gitops.Repository, in Input) (params sprints.Params, _ *backlog.Backlog, err error) {
	if err := checkGoal(in); err != nil {
		return params, nil, err
	}
	if params.Features, err = backlog.ParseFeatures(in.Features); err != nil {
		return params, nil, err
	}
	if params.Base, params.BaseBranch, err = settings.Base(ctx, repo, in.Base); err != nil {
		return params, nil, err
	}
	if params.Base, err = tags.ProductCommit(ctx, repo, params.Base); err != nil {
		return params, nil, err
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return params, nil, err
	}
	if params.Settings, err = settings.Load(ctx, repo, params.Base, in.Flags, in.Note); err != nil {
		return params, nil, err
	}
	if in.Spec != "" {
		if params.Binding, err = settings.BindSpec(ctx, repo, params.Config, in.Spec); err != nil {
			return params, nil, err
		}
	}
	known, err := secrets.Known(ctx, repo, params.Config)
	if err != nil {
		return params, nil, err
	}
	params.Goal, params.Context = known.Redact(strings.TrimSpace(in.Goal)), known.Redact(strings.TrimSpace(in.Context))
	params.Name = known.Redact(strings.Join(strings.Fields(in.Name), " "))
	// The configuration is valid, so this fails only where neither names a level.
	params.Trust, _ = phases.ParseTrust(string(cmp.Or(in.Trust, params.Config.Trust)))
	if in.Backlog == nil {
		return params, nil, nil
	}

	parsed, err := settings.UserBacklog(ctx, repo, params.Config, in.Backlog, settings.BacklogRules{BaseRed: in.FixBase})
	if err != nil {
		return params, nil, err
	}
	if params.Goal == "" {
		params.Goal = parsed.Stories[0].Title
		if more := len(parsed.Stories) - 1; more > 0 {
			params.Goal += fmt.Sprintf(", and %d more", more)
		}
	}
	return params, &parsed, nil
}

// checkBase returns the facts that open a sprint, or a stop where the base's checks fail.
func checkBase(ctx context.Context, repo *gitops.Repository, jobs job.Runner, params sprints.Params, in Input) ([]sprints.Fact, error) {
	if dirty, _ := repo.Dirty(ctx); dirty && in.Base == "" {
		in.Note.Printf("Your uncommitted changes stay as they are, and are not part of the sprint. The settings in .scrum count, committed or not.")
	}
	if err := noteUnmerged(ctx, repo, params, in); err != nil {
		return nil, err
	}
	if err := history.NoteWaitingSprints(ctx, repo, params.ForkOf, in.Note); err != nil {
		return nil, err
	}
	// A fork has taken what it wants of its parent's work as stories.
	if params.ForkOf != "" {
		params.Handover = sprints.Handover{}
	}
	if params.Config.ChecksRemotely() {
		return []sprints.Fact{sprints.Open(params)}, nil
	}
	in.Note.Printf("Running the checks on the base, %s.", params.Base.Short())
	check := job.Check{Label: "base", Commit: params.Base, Checks: params.Config.Checks, Retries: params.Config.CheckRetries}
	run, err := setupwait.Check(ctx, setupwait.WithNotes(in.Note), func() (job.CheckResult, error) { return jobs.Check(ctx, check) })
	if err != nil {
		return nil, fmt.Errorf("check the base: %w", err)
	}
	if failure, failed := run.Checks.Failure(); failed && in.FixBase {
		params.BaseFailure = &failure
	} else if failed {
		failure.Log = ""
		detail := fmt.Sprintf("No sprint was opened, and nothing was spent: on a clean checkout of %s, %s", params.Base.Short(), templates.CheckFailure(failure))
		return nil, &sprints.Stop{Cause: sprints.CauseBaseRed, Detail: detail}
	}
	return []sprints.Fact{sprints.Open(params), sprints.Checked{Product: params.BaseProduct, Results: run.Checks}}, nil
}
