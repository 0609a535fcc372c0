package ceremonies

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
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

// ResumeOptions change a sprint as it is resumed.
type ResumeOptions struct {
	// Flags override the sprint's settings.
	Flags config.Flags
	// ReloadConfig reads the configuration and the templates again.
	ReloadConfig bool
	Remedy       BranchRemedy
	// Target says how far it is to go.
	Target  sprints.Target
	Watcher Watcher
	// Pull changes how the sprint is delivered. It can reopen a closed sprint.
	Pull sprints.PullOptions

	// Reason is recorded in the journal.
	Reason string
	// Trust changes the sprint's level permanently, unless it is empty.
	Trust phases.Trust
}

// Resume continues a stopped or crashed sprint. It returns as Run does.
func Resume(ctx context.Context, repo *gitops.Repository, id sprints.ID, opts ResumeOptions) (sprints.State, error) {
	// Taking over is brief, and a signal meanwhile stops the sprint like any later one.
	working, ctx := ctx, context.WithoutCancel(ctx)
	s, err := session.Open(ctx, repo, id, opts.Watcher.Note)
	if err != nil {
		return sprints.State{}, err
	}
	defer s.Close()
	j := s.Journal
	if err := applyTrust(ctx, repo, j, opts.Trust); err != nil {
		return j.State(), err
	}
	hub, err := pullrequest.Rejoin(ctx, s, opts.Pull)
	if err != nil {
		return j.State(), err
	}
	j.Observe = opts.Watcher.Event
	var users []gitops.Range
	if !j.State().Closed() {
		if err := reconfigure(ctx, s, opts); err != nil {
			return j.State(), err
		}
		if users, err = usersCommits(ctx, repo, j.State(), opts.Remedy); err != nil {
			return j.State(), err
		}
	}
	if err := s.Start(working, users...); err != nil {
		return j.State(), err
	}
	d := newDriver(s, hub, opts.Pull, opts.Watcher)
	d.target = opts.Target
	if j.State().Closed() {
		defer d.pushJournal(ctx)
		return j.State(), d.finish(ctx, nil)
	}
	return d.resume(working, opts)
}

// resume records that a driver has taken over, and drives the sprint.
func (d *driver) resume(working context.Context, opts ResumeOptions) (sprints.State, error) {
	ctx, j := context.WithoutCancel(working), d.Journal
	running := immutable.Map(j.State().Calls.Running, func(call calls.Call) calls.ID { return call.ID })
	resumed := sprints.Resumed{Reason: d.Secrets.Redact(templates.Line(opts.Reason)), Running: running}
	if err := j.Record(ctx, resumed); err != nil {
		return j.State(), err
	}
	d.noteMissingCommits(ctx)
	switch opts.Remedy {
	case RestoreBranch:
		return d.drive(working, d.queue.Restore)
	case AdoptBranch:
		return d.drive(working, d.queue.Adopt)
	default:
		return d.drive(working, d.queue.Sync)
	}
}

// usersCommits returns the user's commits that the sprint has, or is about to adopt.
func usersCommits(ctx context.Context, repo *gitops.Repository, state sprints.State, remedy BranchRemedy) ([]gitops.Range, error) {
	users := runner.UserCommits(state)
	if remedy != AdoptBranch {
		return users, nil
	}
	found, err := repo.ReadRef(ctx, gitops.BranchRef(state.Branch))
	if found != "" {
		users = append(users, gitops.Range{From: state.Tip, To: found})
	}
	return users, err
}

// reconfigure checks and records the settings to resume with.
func reconfigure(ctx context.Context, s *session.Sprint, opts ResumeOptions) error {
	state := s.Journal.State()
	if _, err := state.Apply(sprints.Event{Fact: sprints.Reconfigured{Settings: state.Settings}}); err != nil {
		return err
	}
	facts, err := newSettings(ctx, s, opts)
	if err != nil {
		return err
	}
	return s.Journal.Record(ctx, facts...)
}

// newSettings checks the settings to go on with, and returns the fact that records them if they differ.
func newSettings(ctx context.Context, s *session.Sprint, opts ResumeOptions) (_ []sprints.Fact, err error) {
	repo, state := s.Repo, s.Journal.State()
	chosen := state.WithFlags(opts.Flags)
	if opts.ReloadConfig {
		chosen, err = reloadSettings(ctx, repo, state, chosen.Flags, opts.Watcher.Note)
	} else if err = settings.Validate(chosen.Config, repo.Root); err == nil {
		chosen.FlatRateAgents = settings.FlatRateAgents(ctx, chosen, opts.Watcher.Note)
		err = settings.Announce(ctx, chosen.Config, opts.Watcher.Note)
	}
	if err != nil {
		return nil, err
	}
	if state.Config.Fleet.On() && !chosen.Config.Fleet.On() && len(state.Calls.Running) > 0 {
		s.Note.Printf("The calls that were left on the fleet are given up, and what they cost is not counted.")
	}
	if err := settings.CheckReroutes(chosen.Config, state.Calls.Reroutes, repo.Root); err != nil {
		return nil, fmt.Errorf("a route that `scrum reroute` set cannot work: %w", err)
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return nil, err
	}
	if trust, err := phases.ParseTrust(string(chosen.Config.Trust)); err == nil && chosen.Config.Trust != state.Config.Trust && trust != state.Trust {
		s.Note.Printf("The sprint keeps its trust, %s: `scrum trust --to %s` changes it.", state.Trust, trust)
	}
	if !opts.ReloadConfig && chosen.Flags == state.Flags && slices.Equal(chosen.FlatRateAgents, state.FlatRateAgents) {
		return nil, nil
	}
	return []sprints.Fact{sprints.Reconfigured{Settings: chosen}}, nil
}

// reloadSettings reads the settings again. The base is not checked again, so the sprint
// keeps what it learned there: which optional checks pass, and an onboarder's proposal.
func reloadSettings(ctx context.Context, repo *gitops.Repository, state sprints.State, flags config.Flags, note func(string)) (config.Settings, error) {
	loaded, detected, err := settings.Load(ctx, repo, state.Base, flags, note)
	if err != nil {
		return loaded, err
	}
	c, before := &loaded.Config, state.Config
	if !c.HasTests() {
		own := ecosystem.Project{Name: "what the sprint has", Checks: before.Checks, Tests: before.Tests, Setup: before.Workspace.Setup, Keep: before.Workspace.Keep}
		detected = settings.UseProject(c, own, note)
	}
	passed := immutable.Filter(detected.Optional, func(check config.Check) bool { return slices.Contains(before.Checks, check) })
	c.Checks = c.Checks.With(passed...)
	return loaded, settings.RequireTests(*c)
}

// noteMissingCommits names the stories whose commits another clone did not push.
func (d *driver) noteMissingCommits(ctx context.Context) {
	for _, story := range d.Journal.State().Stories {
		if !story.Unfinished() || len(story.Rounds) == 0 {
			continue
		}
		if _, err := d.Repo.Resolve(ctx, string(story.Round().Head)); errors.Is(err, gitops.ErrNotFound) {
			d.Note.Printf("The commits of %s are not in this clone, as happens when they hold a secret. It starts again from the sprint branch.", story.ID)
		}
	}
}

// applyTrust sets the level that was given with --trust, if any.
func applyTrust(ctx context.Context, repo *gitops.Repository, j *journal.Journal, to phases.Trust) error {
	if to == "" || to == j.State().Trust {
		return nil
	}
	if _, err := steer.SetTrust(ctx, repo, j.State().ID, to, "Given with --trust.", false); err != nil {
		return err
	}
	return j.Refresh(ctx)
}
