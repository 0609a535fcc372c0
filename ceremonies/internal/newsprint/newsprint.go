// Package newsprint checks what a user asks of a new sprint, and its base, and creates it.
package newsprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/pullrequest"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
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
	checked, err := Check(ctx, repo, in)
	if err != nil {
		return nil, nil, err
	}
	params := checked.Params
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
	params.ID = in.ID
	opening := &opening{repo: repo, in: in, backlog: checked.backlog, detected: checked.detected, delivery: delivery, lookup: lookup}
	if err := opening.onboard(ctx, &params); err != nil {
		return nil, nil, unlessInterrupted(ctx, err)
	}
	for {
		create := session.CreateOptions[sprints.State]{Params: params, Note: in.Note, Observe: in.Observe}
		create.First = func(jobs job.Runner, params sprints.Params) ([]sprints.Fact, error) {
			return opening.facts(ctx, jobs, params)
		}
		if create.RemoteRefs, err = lookup.refs(ctx, hub); err != nil {
			return nil, nil, unlessInterrupted(ctx, err)
		}
		s, err := session.Create(ctx, repo, create)
		if err == nil {
			return s, hub, nil
		} else if !errors.Is(err, errNumberTaken) || ctx.Err() != nil {
			return nil, nil, unlessInterrupted(ctx, err)
		}
		in.Note.Printf("%s has later sprints than this clone, so this one starts again with the next free number.", params.Config.PR.Remote)
	}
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
	case goal == "" && in.Backlog == nil && in.Issue == "" && in.Spec == "":
		return errors.New(`the goal is empty: say what to build, as in scrum "add CSV export"`)
	case len(goal)+len(in.Name)+len(in.Context) > sprints.MaxGoal:
		return fmt.Errorf("the goal is over the limit of %d KiB: commit the details as a file, and name it in the goal", sprints.MaxGoal>>10)
	default:
		return nil
	}
}

// Checked is an Input that holds.
type Checked struct {
	// Params lack a test check where none is set or detected.
	Params   sprints.Params
	backlog  *backlog.Backlog
	detected settings.Detection
}

// Check checks all that the user gave, and writes nothing.
func Check(ctx context.Context, repo *gitops.Repository, in Input) (checked Checked, err error) {
	params := &checked.Params
	if err := checkGoal(in); err != nil {
		return checked, err
	}
	if params.Features, err = backlog.ParseFeatures(in.Features); err != nil {
		return checked, err
	}
	if params.Base, params.BaseBranch, err = settings.Base(ctx, repo, in.Base); err != nil {
		return checked, err
	}
	if params.Base, err = tags.ProductCommit(ctx, repo, params.Base); err != nil {
		return checked, err
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return checked, err
	}
	if params.Settings, checked.detected, err = settings.Load(ctx, repo, params.Base, in.Flags, in.Note); err != nil {
		return checked, err
	}
	if in.Spec != "" {
		if params.Binding, err = settings.BindSpec(ctx, repo, params.Config, in.Spec); err != nil {
			return checked, err
		}
	}
	known, err := secrets.Known(ctx, repo, params.Config)
	if err != nil {
		return checked, err
	}
	params.Goal, params.Context = known.Redact(strings.TrimSpace(in.Goal)), known.Redact(strings.TrimSpace(in.Context))
	params.Name = known.Redact(strings.Join(strings.Fields(in.Name), " "))
	// The configuration is valid, so this fails only where neither names a level.
	params.Trust, _ = phases.ParseTrust(string(cmp.Or(in.Trust, params.Config.Trust)))
	if in.Backlog == nil {
		if params.Goal == "" && in.Issue == "" {
			takeGoalFromSpec(params)
		}
		return checked, nil
	}

	parsed, err := settings.FirstBacklog(ctx, repo, params.Config, in.Backlog, settings.BacklogRules{BaseRed: in.FixBase}, in.Note)
	if err != nil {
		return checked, err
	}
	if params.Goal == "" {
		params.Goal = parsed.Stories[0].Title
		if more := len(parsed.Stories) - 1; more > 0 {
			params.Goal += fmt.Sprintf(", and %d more", more)
		}
	}
	checked.backlog = &parsed
	return checked, nil
}

// takeGoalFromSpec names the goal after the spec, and tells every agent that the spec is all of it.
func takeGoalFromSpec(params *sprints.Params) {
	file := filepath.Base(params.Binding.Path)
	params.Goal = cmp.Or(backlog.DocumentTitle(params.Binding.Text), file)
	scope := fmt.Sprintf("The spec %s is the goal: all that it asks for, except what it marks as done.", file)
	params.Context = strings.TrimSpace(scope + "\n\n" + params.Context)
}
