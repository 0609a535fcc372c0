package ceremonies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// RetroOptions say what a retro looks back on.
type RetroOptions struct {
	// Name is a sprint or a close tag. With Since it is the last of several.
	Name string
	// Since is a sprint, a close tag, a date or an age.
	Since   string
	NoAgent bool
	Flags   sprints.Flags
	Watcher Watcher
}

// Retrospective is a retro that was written afterwards.
type Retrospective struct {
	templates.Retrospect
	// Document is the retro as Markdown, and Kept the revision at which git shows it, if an agent wrote one.
	Document, Kept string
	// Spent is the cost of this retro, which no sprint's budget bears.
	Spent sprints.Spend
}

// Retro writes a retro of a sprint, or of several, and moves no branch or tag.
// An agent that fails is no error: the figures stand, and the reading has the gap.
func Retro(ctx context.Context, repo *gitops.Repository, opts RetroOptions) (result Retrospective, err error) {
	all, err := lookBackOn(ctx, repo, opts)
	if err != nil {
		return result, err
	}
	last := all[len(all)-1]
	if last.Status == sprints.StatusRunning && !opts.NoAgent {
		return result, sprints.Refusal(fmt.Sprintf("%s is running, and writes its own retro before it closes: --no-agent gives the figures so far", last.Sprint))
	}
	if err := mineAll(ctx, repo, all); err != nil {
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
	return result, result.keep(ctx, repo)
}

func lookBackOn(ctx context.Context, repo *gitops.Repository, opts RetroOptions) ([]Past, error) {
	last, err := Report(ctx, repo, opts.Name)
	if err != nil || opts.Since == "" {
		return []Past{last}, err
	}
	all, err := History(ctx, repo)
	if err != nil {
		return nil, err
	}
	if all, err = since(all, opts.Since); err != nil {
		return nil, err
	}
	// Half a sprint would bend the trends.
	all = slices.DeleteFunc(all, func(p Past) bool {
		return p.Status == sprints.StatusRunning || p.Status == sprints.StatusPrepared || opts.Name != "" && p.Began.After(last.Began)
	})
	if len(all) == 0 {
		return nil, sprints.Refusal(fmt.Sprintf("no sprint from %s to %s has closed or stopped: give an earlier --since", templates.Line(opts.Since), last.Sprint))
	}
	return all, nil
}

// mineAll searches the transcripts of the sprints that had no retro of their own to do so.
func mineAll(ctx context.Context, repo *gitops.Repository, all []Past) error {
	for i, past := range all {
		if past.Journal.ID == "" || past.Journal.Retro != nil {
			continue
		}
		known, err := knownSecrets(ctx, repo, past.Journal.Config)
		if err != nil {
			return err
		}
		all[i].Mined = mine(repo, past.Journal, known.Redact)
	}
	return nil
}

func (r *Retrospective) consult(ctx context.Context, repo *gitops.Repository, last Past, opts RetroOptions) error {
	settings, err := loadAgentSettings(ctx, repo, opts.Flags, opts.Watcher)
	if err != nil {
		return fmt.Errorf("%w; --no-agent gives the figures alone", err)
	}
	answer, spent, err := consultation{settings, last, retroQuestion(r.Retrospect), opts.Watcher}.ask(ctx, repo)
	reading := readingOf(last.Sprint, answer)
	reading.Lessons = settings.Lessons.Fresh(reading.Lessons)
	if stop, ok := errors.AsType[*sprints.Stop](err); ok {
		reading, err = sprints.RetroWritten{Gap: stop.Detail}, nil
	}
	r.Reading, r.Spent = &reading, spent
	return err
}

func renderRetro(ctx context.Context, repo *gitops.Repository, retrospect templates.Retrospect) (string, error) {
	overrides, err := readTemplates(settingsFiles(ctx, repo))
	if err != nil {
		return "", err
	}
	set, err := templates.New(overrides)
	if err != nil {
		return "", err
	}
	return set.Document(templates.RetroDocument, templates.Page{Retrospect: retrospect})
}

// laterRetro is what a retro leaves for the next sprint.
type laterRetro struct {
	Written time.Time        `json:"written"`
	Lessons []sprints.Lesson `json:"lessons"`
}

// The ref of a sprint that holds the retros which were written afterwards, and the files of each.
const (
	laterRetroRef   = "retro"
	laterRetroText  = "retro.md"
	laterRetroNotes = "lessons.json"
)

// keep puts the retro on a ref of its own: a closed sprint's branch ends at
// its tag, and an open one's is its driver's to move.
func (r *Retrospective) keep(ctx context.Context, repo *gitops.Repository) error {
	id := r.Last().Sprint
	update := gitops.RefUpdate{Ref: journal.Ref(id, laterRetroRef)}
	notes, err := json.Marshal(laterRetro{time.Now().UTC(), r.Reading.Lessons})
	if err != nil {
		return err
	}
	commit := gitops.CommitOptions{Message: "Write a retro of " + r.Name() + "\n", Scratch: true}
	if commit.Tree, err = repo.EditTree(ctx, "", []gitops.Edit{{Path: laterRetroText, Content: []byte(r.Document)}, {Path: laterRetroNotes, Content: notes}}); err != nil {
		return err
	}
	if update.Old, err = repo.ReadRef(ctx, update.Ref); err != nil {
		return err
	} else if update.Old != "" {
		commit.Parents = []gitops.Hash{update.Old}
	}
	if update.New, err = repo.CommitTree(ctx, commit); err != nil {
		return err
	}
	r.Kept = string(update.Ref) + ":" + laterRetroText
	return repo.UpdateRefs(ctx, update)
}

// laterRetros reads the retros that were written afterwards, of the sprints or of all, oldest first for each.
func laterRetros(ctx context.Context, repo *gitops.Repository, only ...sprints.ID) ([]laterRetro, error) {
	heads, err := sprintRefs(ctx, repo, laterRetroRef)
	if err != nil {
		return nil, err
	}
	var retros []laterRetro
	for _, id := range slices.SortedFunc(maps.Keys(heads), sprints.ID.Compare) {
		for next := []gitops.Hash{heads[id]}; len(next) > 0 && (len(only) == 0 || slices.Contains(only, id)); {
			var retro laterRetro
			commit, err := repo.ReadCommit(ctx, next[0])
			if err == nil {
				var notes []byte
				notes, err = fs.ReadFile(repo.Files(ctx, commit.Hash), laterRetroNotes)
				err = errors.Join(err, json.Unmarshal(notes, &retro))
			}
			if err != nil {
				return nil, fmt.Errorf("%s holds no retro: delete it with `git update-ref -d`", journal.Ref(id, laterRetroRef))
			}
			retros, next = slices.Insert(retros, 0, retro), commit.Parents
		}
	}
	return retros, nil
}

// withLaterRetro adds the lessons that were learned from the sprint afterwards.
func withLaterRetro(ctx context.Context, repo *gitops.Repository, past Past) (Past, error) {
	retros, err := laterRetros(ctx, repo, past.Sprint)
	for _, retro := range retros {
		past.Lessons = slices.Concat(past.Lessons, retro.Lessons)
	}
	return past, err
}

// sprintRefs returns each sprint's ref of that name.
func sprintRefs(ctx context.Context, repo *gitops.Repository, name string) (map[sprints.ID]gitops.Hash, error) {
	refs, err := repo.Refs(ctx, journal.RefRoot)
	found := map[sprints.ID]gitops.Hash{}
	for ref, commit := range refs {
		if id, rest, _ := strings.Cut(strings.TrimPrefix(string(ref), journal.RefRoot), "/"); rest == name {
			found[sprints.ID(id)] = commit
		}
	}
	return found, err
}
