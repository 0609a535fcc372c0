package ceremonies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/record"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Past is a sprint as this clone knows it: from its journal, or else from its manifest.
type Past struct {
	sprints.Report
	// Journal is the zero State where there is only the manifest.
	Journal sprints.State
	// commit holds the sprint's documents.
	commit gitops.Hash
}

// Report reads the sprint or the close tag that the user named, and by default
// the sprint that Find would. It works in a plain clone, and writes nothing.
func Report(ctx context.Context, repo *gitops.Repository, name string) (Past, error) {
	if id, isTag := record.TaggedSprint(strings.TrimPrefix(name, string(gitops.TagRef("")))); isTag {
		name = string(id)
	}
	ids, err := List(ctx, repo)
	if err != nil {
		return Past{}, err
	}
	if name == "" && len(ids) > 0 || slices.Contains(ids, sprints.ParseID(name)) {
		id, err := Find(ctx, repo, name)
		if err != nil {
			return Past{}, err
		}
		standup, err := Follow(repo, id, nil).Refresh(ctx)
		if err != nil {
			return Past{}, err
		}
		return withLaterRetro(ctx, repo, fromJournal(standup))
	}

	volumes, err := shelved(ctx, repo)
	if err != nil {
		return Past{}, err
	}
	for _, volume := range slices.Backward(volumes) {
		if name == "" || volume.Sprint == sprints.ParseID(name) {
			return withLaterRetro(ctx, repo, fromManifest(volume))
		}
	}
	if name == "" {
		return Past{}, errNoSprint
	}
	return Past{}, fmt.Errorf("there is no sprint or close tag %q here: if it closed in another clone, push its tag there and run `git fetch --tags`", templates.Line(name))
}

const errNoSprint = sprints.Refusal("this repository has no sprint yet: start one with scrum \"<goal>\", or run `git fetch --tags` for those of another clone")

func fromJournal(standup Standup) Past {
	return Past{Report: standup.Report(standup.Driven), Journal: standup.State, commit: standup.Tip}
}

func fromManifest(volume record.Volume) Past {
	volume.Report.Status = sprints.StatusClosed
	return Past{Report: volume.Report, commit: volume.Commit}
}

// shelved reads the manifests at the close tags and at HEAD, oldest first.
func shelved(ctx context.Context, repo *gitops.Repository) ([]record.Volume, error) {
	tagged, err := record.Tagged(ctx, repo)
	if err != nil {
		return nil, err
	}
	var merged []record.Volume
	head, err := repo.Resolve(ctx, "HEAD")
	if err == nil {
		merged, err = record.Within(ctx, repo, head)
	} else if errors.Is(err, gitops.ErrNotFound) {
		err = nil
	}
	// A pull request's fixes come after the tag, so the merged manifest is the later one.
	volumes := slices.Concat(merged, slices.DeleteFunc(tagged, func(v record.Volume) bool { return slices.ContainsFunc(merged, v.Same) }))
	slices.SortStableFunc(volumes, func(a, b record.Volume) int { return a.Began.Compare(b.Began) })
	return volumes, err
}

// History reads every sprint that this clone knows, oldest first. Work on
// pull requests alone is no sprint, and a journal that cannot be read is left out.
func History(ctx context.Context, repo *gitops.Repository) ([]Past, error) {
	standups, _, err := Sprints(ctx, repo)
	if err != nil {
		return nil, err
	}
	volumes, err := shelved(ctx, repo)
	var all []Past
	for _, standup := range standups {
		if standup.Purpose == sprints.ForSprint {
			all = append(all, fromJournal(standup))
		}
	}
	for _, volume := range volumes {
		if !slices.ContainsFunc(all, func(p Past) bool { return p.Sprint == volume.Sprint }) {
			all = append(all, fromManifest(volume))
		}
	}
	slices.SortStableFunc(all, func(a, b Past) int { return a.Began.Compare(b.Began) })
	return all, err
}

// since keeps the sprints from one on, or those that began since a date or within a time.
func since(all []Past, start string) ([]Past, error) {
	if len(all) == 0 {
		return nil, errNoSprint
	}
	id, isTag := record.TaggedSprint(start)
	if !isTag {
		id = sprints.ParseID(start)
	}
	if i := slices.IndexFunc(all, func(p Past) bool { return p.Sprint == id }); i >= 0 {
		return all[i:], nil
	}
	from, ok := parseSince(start)
	if !ok {
		return nil, fmt.Errorf("--since %q names no sprint here, and is no date such as 2026-01-31 or age such as 14d: the oldest sprint is %s", templates.Line(start), all[0].Sprint)
	}
	if all = slices.DeleteFunc(all, func(p Past) bool { return p.Began.Before(from) }); len(all) == 0 {
		return nil, sprints.Refusal(fmt.Sprintf("no sprint began since %s: give an earlier --since", from.Format(time.DateTime)))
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

func seriesOf(all []Past) sprints.Series {
	series := make(sprints.Series, len(all))
	for i, past := range all {
		series[i] = past.Report
	}
	return series
}
