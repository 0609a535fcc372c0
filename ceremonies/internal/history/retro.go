package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// RetroQuestion asks an agent what the figures mean.
func RetroQuestion(retrospect templates.Retrospect) caller.Question {
	return caller.Question{
		Assignee: calls.Assignee{Role: roles.RetroWriter}, Task: templates.Retro,
		With: func(p *data.Prompt) { p.Retrospect = retrospect.Data() },
	}
}

// ParseRetro takes the prose and the lessons from the answer.
func ParseRetro(id sprints.ID, answer caller.Report) sprints.RetroWritten {
	return sprints.RetroWritten{Report: answer.Prose, Lessons: lessons.Learned(id.Label(), report.Items(answer.Text, "LESSON"))}
}

// RepeatedFailures finds the tool calls that failed alike in several of a sprint's
// transcripts. A secret may be spread over several of their events, so it needs redact.
func RepeatedFailures(repo *gitops.Repository, state sprints.State, redact func(string) string) []sprints.Repeat {
	var failures []stats.Failure
	for _, event := range state.Events() {
		if call, ok := event.Fact.(sprints.CallStarted); ok {
			reader := agents.Transcript(journal.CallDir(repo, state.ID, call.ID))
			// A transcript that is gone, or in another clone, has nothing to tell.
			failures = append(failures, toolFailures(call.ID, reader.All(), redact)...)
		}
	}
	return stats.Repeats(failures)
}

// toolFailures pairs each error with the tool call before it. One that follows no
// tool call is the CLI's own, and the journal has that.
func toolFailures(id calls.ID, entries iter.Seq[transcript.Entry], redact func(string) string) []stats.Failure {
	var failures []stats.Failure
	var pending []transcript.Entry
	for entry := range entries {
		switch {
		case entry.Kind == transcript.ToolCall:
			pending = append(pending, entry)
		case entry.Kind == transcript.Message:
			pending = nil
		case len(pending) > 0:
			if entry.Kind == transcript.Error {
				failures = append(failures, stats.Failure{Where: string(id), What: redact(pending[0].Tool + " " + pending[0].Text), Output: redact(entry.Text)})
			}
			pending = pending[1:]
		}
	}
	return failures
}

// LaterRetro is what a retro leaves for the next sprint.
type LaterRetro struct {
	Written time.Time        `json:"written"`
	Lessons []lessons.Lesson `json:"lessons"`
}

// The ref of a sprint that holds the retros which were written afterwards, and the files of each.
const (
	laterRetroRef   = "retro"
	laterRetroText  = "retro.md"
	laterRetroNotes = "lessons.json"
)

// SaveRetro puts a retro that was written afterwards on a ref of its own: a closed
// sprint's branch ends at its tag, and an open one's is its driver's to move.
// It returns the revision at which git shows the document.
func SaveRetro(ctx context.Context, repo *gitops.Repository, paths localpath.Map, r templates.Retrospect, document string) (string, error) {
	id := r.Last().Sprint
	update := gitops.RefUpdate{Ref: journal.Ref(id, laterRetroRef)}
	lessons := slices.Clone(r.Reading.Lessons)
	for i := range lessons {
		lessons[i].Text = paths.Shorten(lessons[i].Text)
	}
	notes, err := json.Marshal(LaterRetro{time.Now().UTC(), lessons})
	if err != nil {
		return "", err
	}
	commit := gitops.CommitOptions{Message: "Write a retro of " + r.Name() + "\n", Scratch: true}
	files := []gitops.Edit{{Path: laterRetroText, Content: []byte(paths.Shorten(document))}, {Path: laterRetroNotes, Content: notes}}
	if commit.Tree, err = repo.EditTree(ctx, "", files); err != nil {
		return "", err
	}
	if update.Old, err = repo.ReadRef(ctx, update.Ref); err != nil {
		return "", err
	} else if update.Old != "" {
		commit.Parents = []gitops.Hash{update.Old}
	}
	if update.New, err = repo.CommitTree(ctx, commit); err != nil {
		return "", err
	}
	return string(update.Ref) + ":" + laterRetroText, repo.UpdateRefs(ctx, update)
}

// LaterRetros reads the retros that were written afterwards, of the sprints or of all, oldest first for each.
func LaterRetros(ctx context.Context, repo *gitops.Repository, only ...sprints.ID) ([]LaterRetro, error) {
	heads, err := journal.Refs(ctx, repo, laterRetroRef)
	if err != nil {
		return nil, err
	}
	var retros []LaterRetro
	for _, id := range slices.SortedFunc(maps.Keys(heads), sprints.ID.Compare) {
		for next := []gitops.Hash{heads[id]}; len(next) > 0 && (len(only) == 0 || slices.Contains(only, id)); {
			var retro LaterRetro
			commit, err := repo.ReadCommit(ctx, next[0])
			if err == nil {
				var notes []byte
				notes, err = fs.ReadFile(repo.Files(ctx, commit.Hash), laterRetroNotes)
				err = errors.Join(err, json.Unmarshal(notes, &retro))
			}
			if err != nil {
				return nil, fmt.Errorf("%s is not a valid retro: delete it with `git update-ref -d`", journal.Ref(id, laterRetroRef))
			}
			retros = slices.Insert(retros, 0, retro)
			next = commit.Parents
		}
	}
	return retros, nil
}
