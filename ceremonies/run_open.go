package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

// withNew opens a sprint, and does something with its driver.
func withNew(ctx context.Context, repo *gitops.Repository, opts RunOptions, do func(*driver) (sprints.State, error)) (sprints.State, error) {
	charter, backlog, err := draftCharter(ctx, repo, opts)
	if err != nil {
		return sprints.State{}, err
	}
	hub, delivery, err := planDelivery(ctx, repo, &charter, opts)
	if err != nil {
		return sprints.State{}, err
	}
	create := session.CreateOptions{Params: charter, Note: opts.Watcher.Note, Observe: opts.Watcher.Event}
	create.Params.ID = opts.ID
	if hub != nil {
		create.Remote = hub.Remote
	}
	create.First = func(s *session.Sprint, charter sprints.Params) ([]sprints.Fact, error) {
		charter.Experience = history.Experience(ctx, repo, charter.Config)
		var facts []sprints.Fact
		if delivery.On() {
			delivery.Head = charter.Branch
			facts = append(facts, sprints.DeliveryChosen{Delivery: delivery})
		}
		if backlog != nil {
			facts = append(facts, sprints.BacklogAccepted{Backlog: *backlog, ByUser: true})
		}
		if opts.origin != nil {
			facts = append(facts, opts.origin(&charter)...)
		}
		charter.Trust = cmp.Or(charter.Trust, phases.TrustL4)
		opening, err := checkBase(ctx, repo, s.Runner, charter, opts)
		return append(opening, facts...), err
	}
	s, err := session.Create(ctx, repo, create)
	if err != nil {
		if ctx.Err() != nil {
			err = &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "No sprint was opened."}
		}
		return sprints.State{}, err
	}
	defer s.Close()
	d := newDriver(s, opts.Watcher)
	d.planOnly, d.newBacklog = opts.PlanOnly, backlog != nil
	d.attach(hub, opts.Pull)
	return do(d)
}

// draftCharter checks all that the user gave, and writes nothing.
func draftCharter(ctx context.Context, repo *gitops.Repository, opts RunOptions) (charter sprints.Params, _ *backlog.Backlog, err error) {
	switch goal := strings.TrimSpace(opts.Goal); {
	case goal == "" && opts.Backlog == nil && opts.Issue == "":
		return charter, nil, errors.New(`the goal is empty: say what to build, as in scrum "add CSV export"`)
	case len(goal)+len(opts.Name)+len(opts.Context) > sprints.MaxGoal:
		return charter, nil, fmt.Errorf("the goal is over the limit of %d KiB: commit the details as a file, and name it in the goal", sprints.MaxGoal>>10)
	}
	if charter.Features, err = backlog.ParseFeatures(opts.Features); err != nil {
		return charter, nil, err
	}
	if charter.Base, charter.BaseBranch, err = settings.Base(ctx, repo, opts.Base); err != nil {
		return charter, nil, err
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return charter, nil, err
	}
	if charter.Settings, err = settings.Settings(ctx, repo, charter.Base, opts.Flags, opts.Watcher.Note); err != nil {
		return charter, nil, err
	}
	if opts.Spec != "" {
		if charter.Binding, err = settings.Bind(ctx, repo, charter.Config, opts.Spec); err != nil {
			return charter, nil, err
		}
	}
	known, err := pool.KnownSecrets(ctx, repo, charter.Config)
	if err != nil {
		return charter, nil, err
	}
	charter.Goal, charter.Context = known.Redact(strings.TrimSpace(opts.Goal)), known.Redact(strings.TrimSpace(opts.Context))
	charter.Name = known.Redact(strings.Join(strings.Fields(opts.Name), " "))
	// The configuration is valid, so this fails only where neither names a level.
	charter.Trust, _ = phases.ParseTrust(string(cmp.Or(opts.Trust, charter.Config.Trust)))
	if opts.Backlog == nil {
		return charter, nil, nil
	}

	backlog, err := settings.UsersBacklog(ctx, repo, charter.Config, opts.Backlog, settings.BacklogRules{BaseRed: opts.FixBase})
	if err != nil {
		return charter, nil, err
	}
	if charter.Goal == "" {
		charter.Goal = backlog.Stories[0].Title
		if more := len(backlog.Stories) - 1; more > 0 {
			charter.Goal += fmt.Sprintf(", and %d more", more)
		}
	}
	return charter, &backlog, nil
}

// open creates a journal whose params name its id and its branch.
func open(ctx context.Context, repo *gitops.Repository, charter sprints.Params, opts RunOptions, first ...sprints.Fact) (*driver, error) {
	s, err := session.Create(ctx, repo, session.CreateOptions{
		Params: charter, Note: opts.Watcher.Note, Observe: opts.Watcher.Event,
		First: func(s *session.Sprint, charter sprints.Params) ([]sprints.Fact, error) {
			opening, err := checkBase(ctx, repo, s.Runner, charter, opts)
			return append(opening, first...), err
		},
	})
	if err != nil {
		return nil, err
	}
	return newDriver(s, opts.Watcher), nil
}

// checkBase returns the facts that open a sprint, or a stop where the base's checks fail.
func checkBase(ctx context.Context, repo *gitops.Repository, runner job.Runner, charter sprints.Params, opts RunOptions) (_ []sprints.Fact, err error) {
	if dirty, _ := repo.Dirty(ctx); dirty && opts.Base == "" && charter.Purpose == sprints.ForSprint {
		opts.Watcher.note("Your uncommitted changes stay as they are, and are no part of the sprint. The settings in .scrum count, committed or not.")
	}
	if charter.Purpose == sprints.ForSprint {
		last, err := history.LastClosed(ctx, repo)
		if err != nil {
			return nil, err
		}
		if err := history.NoteMissingSprint(ctx, repo, charter.Base, last, opts.Watcher.Note); err != nil {
			return nil, err
		}
		if err := history.NoteWaitingSprints(ctx, repo, charter.ForkOf, opts.Watcher.Note); err != nil {
			return nil, err
		}
		// A fork has taken what it wants of its parent's work as stories.
		if charter.ForkOf == "" {
			charter.Handover = history.Handover(ctx, repo, last)
		}
	}
	if charter.BaseProduct, err = product.Tree(ctx, repo, charter.Base); err != nil {
		return nil, err
	}
	// Someone's pull request may well be red: that is a reason to review or to fix it.
	if charter.Purpose != sprints.ForSprint || charter.Config.ChecksRemotely() {
		return []sprints.Fact{sprints.Open(charter)}, nil
	}
	opts.Watcher.note("Running the checks on the base, %s.", charter.Base.Short())
	check := job.Check{Label: "base", Checks: charter.Config.Checks, Retries: charter.Config.CheckRetries}
	if check.Commit, err = product.Commit(ctx, repo, charter.BaseProduct, charter.Base); err != nil {
		return nil, err
	}
	run, err := setupwait.Check(ctx, setupwait.Noting(opts.Watcher.Note), func() (job.CheckResult, error) { return runner.Check(ctx, check) })
	if err != nil {
		return nil, fmt.Errorf("check the base: %w", err)
	}
	if failure, failed := run.Checks.Failure(); failed && opts.FixBase {
		charter.BaseFailure = &failure
	} else if failed {
		failure.Log = ""
		detail := fmt.Sprintf("No sprint was opened, and nothing was spent: on a clean checkout of %s, %s", charter.Base.Short(), templates.CheckFailure(failure))
		return nil, &sprints.Stop{Cause: sprints.CauseBaseRed, Detail: detail}
	}
	return []sprints.Fact{sprints.Open(charter), sprints.Checked{Product: charter.BaseProduct, Results: run.Checks}}, nil
}
