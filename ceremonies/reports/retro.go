package reports

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/consult"
	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// RetroOptions select the sprints of a retro.
type RetroOptions struct {
	// Name is a sprint or a close tag. With Since it is the last of several.
	Name string
	// Since is a sprint, a close tag, a date or an age.
	Since   string
	NoAgent bool
	Flags   config.Flags
	// Note, which may be nil, receives progress messages.
	Note func(string)
}

// Retrospective is a retro that was written afterwards.
type Retrospective struct {
	templates.Retrospect
	// Document is the retro as Markdown, and Kept the revision at which git shows it, if an agent wrote one.
	Document, Kept string
	// Spent is the cost of this retro, which is charged to no sprint.
	Spent calls.Spend
}

// Retro writes a retro of a sprint, or of several, and moves no branch or tag.
// A failing agent is not an error: the figures are returned, and Reading.Gap says why.
func Retro(ctx context.Context, repo *gitops.Repository, opts RetroOptions) (result Retrospective, err error) {
	all, err := selectSprints(ctx, repo, opts)
	if err != nil {
		return result, err
	}
	last := all[len(all)-1]
	if last.Status == sprints.StatusRunning && !opts.NoAgent {
		return result, sprints.Refuse("%s is running, and writes its own retro before it closes: --no-agent gives the figures so far", last.Sprint)
	}
	if err := findFailures(ctx, repo, all); err != nil {
		return result, err
	}
	result.Retrospect = templates.Retrospect{Series: seriesOf(all), Audit: last.Journal.Audit()}
	if last.Status == sprints.StatusPaused || last.Status == sprints.StatusAborted {
		result.Stop = last.Journal.Standstill()
	}
	if !opts.NoAgent {
		if err := result.consult(ctx, repo, last, opts); err != nil {
			return result, err
		}
	}
	if result.Document, err = renderRetro(ctx, repo, result.Retrospect); err != nil || opts.NoAgent || result.Reading.Gap != "" {
		return result, err
	}
	result.Kept, err = history.SaveRetro(ctx, repo, pool.Paths(repo, last.Journal.Config), result.Retrospect, result.Document)
	return result, err
}

func selectSprints(ctx context.Context, repo *gitops.Repository, opts RetroOptions) ([]Past, error) {
	last, err := Report(ctx, repo, opts.Name)
	if err != nil || opts.Since == "" {
		return []Past{last}, err
	}
	all, err := allPast(ctx, repo)
	if err != nil {
		return nil, err
	}
	if all, err = since(ctx, repo, all, opts.Since); err != nil {
		return nil, err
	}
	// An unfinished sprint would distort the trends.
	all = slices.DeleteFunc(all, func(p Past) bool {
		return p.Status == sprints.StatusRunning || p.Status == sprints.StatusPrepared || opts.Name != "" && p.Began.After(last.Began)
	})
	if len(all) == 0 {
		return nil, sprints.Refuse("no sprint from %s to %s has closed or stopped: give an earlier --since", templates.Line(opts.Since), last.Sprint)
	}
	return all, nil
}

// findFailures searches the transcripts of the sprints that had no retro of their own to do so.
func findFailures(ctx context.Context, repo *gitops.Repository, all []Past) error {
	for i, past := range all {
		if past.Journal.ID == "" || past.Journal.Retro != nil {
			continue
		}
		known, err := secrets.Known(ctx, repo, past.Journal.Config)
		if err != nil {
			return err
		}
		all[i].Mined = history.RepeatedFailures(repo, past.Journal, known.Redact)
	}
	return nil
}

func (r *Retrospective) consult(ctx context.Context, repo *gitops.Repository, last Past, opts RetroOptions) error {
	settings, err := settings.LoadForAgents(ctx, repo, opts.Flags, opts.Note)
	if err != nil {
		return fmt.Errorf("%w; --no-agent gives the figures alone", err)
	}
	answer, spent, err := last.consultation(settings, history.RetroQuestion(r.Retrospect), opts.Note).Ask(ctx, repo)
	reading := history.ParseRetro(last.Sprint, answer)
	reading.Lessons = settings.Lessons.Fresh(reading.Lessons)
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		reading, err = sprints.RetroWritten{Gap: stop.Detail}, nil
	}
	r.Reading, r.Spent = &reading, spent
	return err
}

// consultation asks about a past sprint, in a worktree that has its documents.
func (p Past) consultation(settings config.Settings, question caller.Question, note progress.Note) consult.Consultation {
	return consult.Consultation{About: sprints.Params{ID: p.Sprint, Base: p.commit, Settings: settings}, Question: question, Note: note}
}

func renderRetro(ctx context.Context, repo *gitops.Repository, retrospect templates.Retrospect) (string, error) {
	overrides, err := settings.Templates(settings.Files(ctx, repo))
	if err != nil {
		return "", err
	}
	set, err := templates.New(overrides)
	if err != nil {
		return "", err
	}
	return set.Document(templates.RetroDocument, data.Page{Sprint: data.FromParams(sprints.Params{}), Retrospect: retrospect.Data()})
}
