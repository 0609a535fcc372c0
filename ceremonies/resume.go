package ceremonies

import (
	"context"
	"errors"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// BranchRemedy says what to do if someone else has moved the sprint branch.
type BranchRemedy string

// The remedies. With neither, the sprint stops.
const (
	// RestoreBranch puts the branch back, and saves what was on it.
	RestoreBranch BranchRemedy = "restore"
	// AdoptBranch takes the new commits through the merge queue and the audit.
	AdoptBranch BranchRemedy = "adopt"
)

// ResumeOptions change a sprint as it is taken up again.
type ResumeOptions struct {
	// Flags override the sprint's settings.
	Flags sprints.Flags
	// ReloadConfig reads the configuration and the templates again.
	ReloadConfig bool
	Remedy       BranchRemedy
	// PlanOnly stops after planning, with the sprint prepared.
	PlanOnly bool
	Watcher  Watcher
	// Pull changes how the sprint is delivered. It takes up a closed sprint too.
	Pull PullOptions

	// Reason says why it goes on, for the record.
	Reason string
	// Trust changes the sprint's level for good, where it is not empty.
	Trust sprints.Trust

	preview func(string)
	course  course
}

// Resume drives a stopped or crashed sprint onward. It returns as Run does.
func Resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ResumeOptions) (sprints.State, error) {
	// Taking over is brief, and a signal meanwhile stops the sprint like any later one.
	working, ctx := ctx, context.WithoutCancel(ctx)
	j, release, err := takeOver(ctx, repo, id)
	if err != nil {
		return sprints.State{}, err
	}
	defer release()
	if err := retrust(ctx, repo, j, opts.Trust); err != nil {
		return j.State(), err
	}
	hub, err := rejoin(ctx, repo, j, opts)
	if err != nil {
		return j.State(), err
	}
	if !j.State().Closed() {
		if err := reconfigure(ctx, repo, j, opts); err != nil {
			return j.State(), err
		}
	}
	d, err := nextDriver(ctx, repo, j, opts.Watcher)
	if err != nil {
		return j.State(), err
	}
	defer d.leave()
	if !j.State().Closed() {
		// A signal stops the sprint as soon as it is driven.
		if err := d.ready(working); err != nil && working.Err() == nil {
			return j.State(), err
		}
	}
	if err := d.team.Recover(ctx, d.stillRunning); err != nil {
		return j.State(), err
	}
	d.watcher, d.planOnly, d.preview, d.course = opts.Watcher, opts.PlanOnly, opts.preview, opts.course
	d.attach(hub, opts.Pull)
	if j.State().Closed() {
		defer d.handOver(ctx)
		return j.State(), d.conclude(ctx, nil)
	}
	resumed := sprints.Resumed{Reason: d.secrets.Redact(templates.Line(opts.Reason))}
	for _, call := range j.State().Running {
		resumed.Running = append(resumed.Running, call.ID)
	}
	if err := j.Record(ctx, resumed); err != nil {
		return j.State(), err
	}
	d.tellOfAbsentWork(ctx)
	switch opts.Remedy {
	case RestoreBranch:
		return d.drive(working, d.queue.Restore)
	case AdoptBranch:
		return d.drive(working, d.queue.Adopt)
	default:
		return d.drive(working, d.queue.Sync)
	}
}

// takeOver takes a sprint's lock, and clears the git locks that a dead driver left.
func takeOver(ctx context.Context, repo *gitops.Repository, id sprints.ID) (_ *journal.Journal, release func(), err error) {
	release, err = journal.Lock(ctx, repo, id)
	if errors.Is(err, journal.ErrDriven) {
		return nil, nil, fmt.Errorf("%w: %w", sprints.Refusal(id+" is running"), err)
	} else if err != nil {
		return nil, nil, err
	}
	j, err := journal.Open(ctx, repo, id, sprints.Program)
	if err == nil {
		own := []string{string(journal.Ref(id)), string(gitops.BranchRef(j.State().Branch)), string(gitops.TagRef(id.Tag()))}
		err = errors.Join(repo.ClearLocks(own...), repo.ClearDeletionLock())
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return j, release, nil
}

// reconfigure records the settings to go on with, once it is sure that they can work.
func reconfigure(ctx context.Context, repo *gitops.Repository, j *journal.Journal, opts ResumeOptions) (err error) {
	state := j.State()
	if _, err := state.Apply(sprints.Event{Fact: sprints.Reconfigured{Settings: state.Settings}}); err != nil {
		return err
	}
	settings := state.WithFlags(opts.Flags)
	if opts.ReloadConfig {
		settings, err = loadSettings(ctx, repo, state.Base, settings.Flags, opts.Watcher)
	} else if err = checkSettings(settings.Config, repo.Root); err == nil {
		err = announce(ctx, settings.Config, opts.Watcher)
	}
	if err != nil {
		return err
	}
	if state.Config.Fleet.On() && !settings.Config.Fleet.On() && len(state.Running) > 0 {
		opts.Watcher.note("The calls that were left on the fleet are given up, and what they cost is not counted.")
	}
	if err := checkReroutes(settings.Config, state.Reroutes, repo.Root); err != nil {
		return fmt.Errorf("a route that `scrum reroute` set cannot work: %w", err)
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return err
	}
	if trust, err := sprints.ParseTrust(string(settings.Config.Trust)); err == nil && settings.Config.Trust != state.Config.Trust && trust != state.Trust {
		opts.Watcher.note("The sprint keeps its trust, %s: `scrum trust --to %s` changes it.", state.Trust, trust)
	}
	if !opts.ReloadConfig && settings.Flags == state.Flags {
		return nil
	}
	return j.Record(ctx, sprints.Reconfigured{Settings: settings})
}

// nextDriver makes the driver of a sprint that has had one before.
func nextDriver(ctx context.Context, repo *gitops.Repository, j *journal.Journal, watcher Watcher) (*driver, error) {
	state := j.State()
	shop, err := newWorkshop(ctx, repo, state.ID, state.Config, watcher)
	if err != nil {
		return nil, err
	}
	return newDriver(repo, j, shop)
}

// withDriver does something that needs a sprint's lock, once the last driver's
// calls are recorded. Those that still run on a fleet are left to, unless the sprint is over.
func withDriver(ctx context.Context, repo *gitops.Repository, id sprints.ID, do func(*driver) error) error {
	j, release, err := takeOver(ctx, repo, id)
	if err != nil {
		return err
	}
	defer release()
	d, err := nextDriver(ctx, repo, j, Watcher{})
	if err != nil {
		return err
	}
	defer d.leave()
	if err := d.team.Recover(context.WithoutCancel(ctx), d.stillRunning); err != nil {
		return err
	}
	if j.State().Finished() {
		if err := d.team.Dismiss(ctx); err != nil {
			return err
		}
	}
	return do(d)
}

// collect records what a dead driver's calls came to, and saves their work.
func collect(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	return withDriver(ctx, repo, id, func(*driver) error { return nil })
}
