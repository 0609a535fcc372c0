package reports

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/summary"
	"github.com/scrum-cli/scrum/templates"
)

// Past is a sprint as this clone knows it: from its journal, or else from its manifest.
type Past struct {
	stats.Report
	// Journal is the zero State where there is only the manifest.
	Journal sprints.State
	// commit holds the sprint's documents.
	commit gitops.Hash
	// stored is the manifest's summary.
	stored summary.Summary
}

// Report reads the sprint or the close tag that the user named, and by default
// the sprint that Find would. It works in a plain clone, and writes nothing.
func Report(ctx context.Context, repo *gitops.Repository, name string) (Past, error) {
	if closed, found, err := earlierClose(ctx, repo, name); err != nil || found {
		return fromManifest(closed), err
	}
	id, err := findJournal(ctx, repo, name)
	if err != nil {
		return Past{}, err
	}
	if id == "" {
		closed, err := findClosed(ctx, repo, name)
		if err != nil {
			return Past{}, err
		}
		return withLaterRetro(ctx, repo, fromManifest(closed))
	}
	summary, err := inspect.Follow(repo, id, nil).Refresh(ctx)
	if err != nil {
		return Past{}, err
	}
	return withLaterRetro(ctx, repo, fromJournal(summary))
}

// earlierClose reads the tag that the user named, if its sprint has closed again since.
func earlierClose(ctx context.Context, repo *gitops.Repository, name string) (_ tags.Closed, found bool, _ error) {
	tag, ok := tags.Named(ctx, repo, name)
	if !ok {
		return tags.Closed{}, false, nil
	}
	latest, err := tags.TaggedCommits(ctx, repo)
	if err != nil || latest[tag.Sprint] == tag.Commit {
		return tags.Closed{}, false, err
	}
	closed, err := tags.At(ctx, repo, tags.Commits{tag.Sprint: tag.Commit})
	if len(closed) == 0 {
		return tags.Closed{}, false, err
	}
	return closed[0], true, nil
}

// idOf reads the name of a sprint, or of a close tag whatever its pattern.
func idOf(ctx context.Context, repo *gitops.Repository, name string) sprints.ID {
	if tag, ok := tags.Named(ctx, repo, name); ok {
		return tag.Sprint
	}
	return sprints.ParseID(name)
}

// findJournal returns the sprint that the user means, or "" if this clone lacks its journal.
func findJournal(ctx context.Context, repo *gitops.Repository, name string) (sprints.ID, error) {
	ids, err := journal.List(ctx, repo)
	if err == nil && name == "" && len(ids) > 0 {
		return inspect.Find(ctx, repo, "")
	}
	if id := idOf(ctx, repo, name); slices.Contains(ids, id) {
		return id, nil
	}
	return "", err
}

// findClosed returns the latest manifest of the sprint that the user named, or of the newest sprint.
func findClosed(ctx context.Context, repo *gitops.Repository, name string) (tags.Closed, error) {
	if named, err := tags.Of(ctx, repo, idOf(ctx, repo, name)); err != nil {
		return tags.Closed{}, err
	} else if len(named) > 0 {
		return named[0], nil
	}
	closed, err := tags.All(ctx, repo)
	if err != nil {
		return tags.Closed{}, err
	}
	for _, sprint := range slices.Backward(closed) {
		if name == "" || sprint.Tag == name {
			return sprint, nil
		}
	}
	if name == "" {
		return tags.Closed{}, errNoSprint
	}
	return tags.Closed{}, errUnknownSprint(name)
}

func errUnknownSprint(name string) error {
	return fmt.Errorf("there is no sprint or close tag %q here: if it closed in another clone, push its tag there and run `git fetch --tags`", templates.Line(name))
}

const errNoSprint = sprints.Refusal("this repository has no sprint yet: start one with scrum \"<goal>\", or run `git fetch --tags` for those of another clone")

func fromJournal(summary overview.Summary) Past {
	return Past{Report: summary.Report(), Journal: summary.State, commit: summary.State.Documents()}
}

func fromManifest(sprint tags.Closed) Past {
	sprint.Report.Status = sprints.StatusClosed
	// The first release stored no title.
	sprint.Report.Title = cmp.Or(sprint.Report.Title, sprints.Params{Goal: sprint.Goal}.Title())
	return Past{Report: sprint.Report, commit: sprint.Commit, stored: sprint.Summary}
}

// allPast reads every sprint that this clone knows, oldest first. Work on
// pull requests alone does not count, and a journal that cannot be read is left out.
func allPast(ctx context.Context, repo *gitops.Repository) ([]Past, error) {
	summaries, _, err := inspect.Sprints(ctx, repo)
	if err != nil {
		return nil, err
	}
	closed, err := tags.All(ctx, repo)
	var all []Past
	for _, summary := range summaries {
		if summary.State.IsSprint() {
			all = append(all, fromJournal(summary))
		}
	}
	for _, sprint := range closed {
		if !slices.ContainsFunc(all, func(p Past) bool { return p.Sprint == sprint.Sprint }) {
			all = append(all, fromManifest(sprint))
		}
	}
	slices.SortStableFunc(all, func(a, b Past) int { return a.Began.Compare(b.Began) })
	return all, err
}

func seriesOf(all []Past) stats.Series {
	return immutable.Map(all, func(p Past) stats.Report { return p.Report })
}

// withLaterRetro adds the lessons that were learned from the sprint afterwards.
func withLaterRetro(ctx context.Context, repo *gitops.Repository, past Past) (Past, error) {
	retros, err := history.LaterRetros(ctx, repo, past.Sprint)
	for _, retro := range retros {
		past.Lessons = slices.Concat(past.Lessons, retro.Lessons)
	}
	return past, err
}

// since keeps the sprints from one on, or those that began since a date or within a time.
func since(ctx context.Context, repo *gitops.Repository, all []Past, start string) ([]Past, error) {
	if len(all) == 0 {
		return nil, errNoSprint
	}
	id := idOf(ctx, repo, start)
	if i := slices.IndexFunc(all, func(p Past) bool { return p.Sprint == id }); i >= 0 {
		return all[i:], nil
	}
	from, ok := parseSince(start)
	if !ok {
		return nil, fmt.Errorf("invalid --since %q: give a date such as 2026-01-31, an age such as 14d, or a sprint (the oldest is %s)", templates.Line(start), all[0].Sprint)
	}
	if all = slices.DeleteFunc(all, func(p Past) bool { return p.Began.Before(from) }); len(all) == 0 {
		return nil, sprints.Refuse("no sprint began since %s: give an earlier --since", from.Format(time.DateTime))
	}
	return all, nil
}

func parseSince(text string) (time.Time, bool) {
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if n, err := strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 16); err == nil && strings.HasSuffix(text, unit) {
			return time.Now().AddDate(0, 0, -days*int(n)), true
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return time.Now().Add(-age), true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true
	}
	at, err := time.ParseInLocation(time.DateOnly, text, time.Local)
	return at, err == nil
}
