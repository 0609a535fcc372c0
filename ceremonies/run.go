package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// RunOptions describe a new sprint.
type RunOptions struct {
	// Goal may be empty if there is a Backlog.
	Goal string
	// Backlog is a Markdown backlog, which takes the product owner's place.
	Backlog []byte
	// Base is the revision to start from, and HEAD if empty.
	Base string
	// FixBase accepts a base whose checks fail, and makes mending it the first story.
	FixBase bool
	// PlanOnly stops after planning, with the sprint prepared.
	PlanOnly bool
	// Flags override the configuration's settings.
	Flags   sprints.Flags
	Watcher Watcher

	// Issue is the number or URL of a GitHub issue that the sprint is for. It
	// gives the goal, where there is none.
	Issue string
	Pull  PullOptions

	// ID names the sprint. Without one, it is numbered.
	ID sprints.ID
	// Name, Context and Features are as in sprints.Charter.
	Name, Context string
	Features      []string
	// Spec is the path of a document that is to govern the sprint.
	Spec string
	// Trust overrides the configuration's, where it is not empty.
	Trust sprints.Trust

	// origin sets what a sprint takes from its init, its fork or its master
	// plan. It returns the facts that follow the backlog.
	origin func(*sprints.Charter) []sprints.Fact
}

// Run opens a sprint and drives it. The error is nil when it closed, or was
// planned for PlanOnly; a *sprints.Stop when it needs the user; and a
// sprints.Refusal when the rules do not let it start. Cancelling ctx ends the
// running jobs and saves their work. The state has no ID if no sprint was
// opened, and then nothing is left behind.
func Run(ctx context.Context, repo *gitops.Repository, opts RunOptions) (sprints.State, error) {
	return withNew(ctx, repo, opts, func(d *driver) (sprints.State, error) { return d.drive(ctx, d.queue.Sync) })
}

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
	id, release, err := claimName(ctx, repo, opts.ID, charter.Base, hub)
	if err != nil {
		return sprints.State{}, err
	}
	defer release()
	charter.ID, charter.Branch = id, id.Branch(charter.Goal)
	charter.Experience = loadExperience(ctx, repo, charter.Config)

	var facts []sprints.Fact
	if delivery.On() {
		delivery.Head = charter.Branch
		facts = append(facts, sprints.Offered{Delivery: delivery})
	}
	if backlog != nil {
		facts = append(facts, sprints.BacklogAccepted{Backlog: *backlog, ByUser: true})
	}
	if opts.origin != nil {
		facts = append(facts, opts.origin(&charter)...)
	}
	charter.Trust = cmp.Or(charter.Trust, sprints.TrustL4)
	d, err := open(ctx, repo, charter, opts, facts...)
	if err != nil {
		if ctx.Err() != nil {
			err = &sprints.Stop{Cause: sprints.CauseInterrupted, Detail: "No sprint was opened."}
		}
		return sprints.State{}, err
	}
	defer d.leave()
	d.watcher, d.planOnly, d.newBacklog = opts.Watcher, opts.PlanOnly, backlog != nil
	d.attach(hub, opts.Pull)
	return do(d)
}

// draftCharter checks all that the user gave, and writes nothing.
func draftCharter(ctx context.Context, repo *gitops.Repository, opts RunOptions) (charter sprints.Charter, _ *sprints.Backlog, err error) {
	switch goal := strings.TrimSpace(opts.Goal); {
	case goal == "" && opts.Backlog == nil && opts.Issue == "":
		return charter, nil, errors.New(`the goal is empty: say what to build, as in scrum "add CSV export"`)
	case len(goal)+len(opts.Name)+len(opts.Context) > sprints.MaxGoal:
		return charter, nil, fmt.Errorf("the goal is over the limit of %d KiB: commit the details as a file, and name it in the goal", sprints.MaxGoal>>10)
	}
	if charter.Features, err = sprints.ParseFeatures(opts.Features); err != nil {
		return charter, nil, err
	}
	if charter.Base, charter.BaseBranch, err = findBase(ctx, repo, opts.Base); err != nil {
		return charter, nil, err
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return charter, nil, err
	}
	if charter.Settings, err = loadSettings(ctx, repo, charter.Base, opts.Flags, opts.Watcher); err != nil {
		return charter, nil, err
	}
	if opts.Spec != "" {
		if charter.Binding, err = bind(ctx, repo, charter.Config, opts.Spec); err != nil {
			return charter, nil, err
		}
	}
	known, err := knownSecrets(ctx, repo, charter.Config)
	if err != nil {
		return charter, nil, err
	}
	charter.Goal, charter.Context = known.Redact(strings.TrimSpace(opts.Goal)), known.Redact(strings.TrimSpace(opts.Context))
	charter.Name = known.Redact(strings.Join(strings.Fields(opts.Name), " "))
	// The configuration is valid, so this fails only where neither names a level.
	charter.Trust, _ = sprints.ParseTrust(string(cmp.Or(opts.Trust, charter.Config.Trust)))
	if opts.Backlog == nil {
		return charter, nil, nil
	}

	backlog, err := usersBacklog(ctx, repo, charter.Config, opts.Backlog, backlogRules{baseRed: opts.FixBase})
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

func findBase(ctx context.Context, repo *gitops.Repository, rev string) (base gitops.Hash, branch string, err error) {
	if rev == "" {
		if base, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, gitops.ErrNotFound) {
			return "", "", errors.New("the repository has no commit yet: commit the project first")
		} else if err != nil {
			return "", "", err
		}
		branch, err = repo.CurrentBranch(ctx)
		return base, branch, err
	}
	if base, err = repo.Resolve(ctx, rev); errors.Is(err, gitops.ErrNotFound) {
		return "", "", fmt.Errorf("the base %q names no commit: give a branch, a tag or a commit id", rev)
	}
	if at, _ := repo.ReadRef(ctx, gitops.BranchRef(rev)); at == base {
		branch = rev
	}
	return base, branch, err
}

// open checks the base, and only then writes the sprint's first events.
func open(ctx context.Context, repo *gitops.Repository, charter sprints.Charter, opts RunOptions, first ...sprints.Fact) (*driver, error) {
	// A sprint whose refs were deleted may have left logs under this name.
	if err := os.RemoveAll(logFolder(repo, charter.ID)); err != nil {
		return nil, err
	}
	shop, err := newWorkshop(ctx, repo, charter.ID, charter.Config, opts.Watcher)
	if err != nil {
		return nil, errors.Join(err, journal.Discard(repo, charter.ID))
	}
	j := journal.New(repo, charter.ID, sprints.Program)
	j.Observe = opts.Watcher.Event

	var facts []sprints.Fact
	if err = shop.ready(ctx); err == nil {
		err = gitops.DespitePrune(func() (err error) {
			facts, err = checkBase(ctx, repo, shop.runner, charter, opts)
			return err
		})
	}
	if err == nil {
		err = j.Record(ctx, append(facts, first...)...)
	}
	if err != nil {
		defer shop.leave()
		return nil, errors.Join(err, shop.dismantle(context.WithoutCancel(ctx)), journal.Discard(repo, charter.ID))
	}
	return newDriver(repo, j, shop)
}

func checkBase(ctx context.Context, repo *gitops.Repository, runner job.Runner, charter sprints.Charter, opts RunOptions) (_ []sprints.Fact, err error) {
	if dirty, _ := repo.Dirty(ctx); dirty && opts.Base == "" && charter.Purpose == sprints.ForSprint {
		opts.Watcher.note("Your uncommitted changes stay as they are, and are no part of the sprint.")
	}
	if charter.Purpose == sprints.ForSprint {
		if err := noteMissingSprint(ctx, repo, charter.Base, opts.Watcher); err != nil {
			return nil, err
		}
	}
	if charter.BaseProduct, err = product.Tree(ctx, repo, charter.Base); err != nil {
		return nil, err
	}
	// Someone's pull request may well be red: that is a reason to review or to fix it.
	if charter.Purpose != sprints.ForSprint || charter.Config.ChecksRemotely() {
		return []sprints.Fact{sprints.Opened{Charter: charter}}, nil
	}
	opts.Watcher.note("Running the checks on the base, %s.", charter.Base.Short())
	check := job.Check{Label: "base", Checks: charter.Config.Checks, Retries: charter.Config.CheckRetries}
	if check.Commit, err = product.Commit(ctx, repo, charter.BaseProduct, charter.Base); err != nil {
		return nil, err
	}
	run, err := runner.Check(ctx, check)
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
	return []sprints.Fact{sprints.Opened{Charter: charter}, sprints.Checked{Product: charter.BaseProduct, Results: run.Checks}}, nil
}
