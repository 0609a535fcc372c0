package view

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/templates"
)

// Source follows one sprint. It is safe for concurrent use, and writes no event.
type Source struct {
	repo     *gitops.Repository
	commands Commands

	mu       sync.Mutex
	feed     *inspect.Feed
	redact   func(string) string
	calls    []calls.Call
	progress Progress
	log      []LogLine
	// spans is the state's timeline, and nil when an event has outdated it.
	spans []stats.Span
}

// Open reads a sprint as far as it has come.
func Open(ctx context.Context, repo *gitops.Repository, id sprints.ID) (_ *Source, err error) {
	s := &Source{repo: repo, commands: CommandsFor(ctx, repo, id)}
	s.feed = inspect.Follow(repo, id, s.take)
	if _, err := s.feed.Refresh(ctx); err != nil {
		return nil, err
	}
	s.redact, err = s.feed.Redactor(ctx)
	return s, err
}

func (s *Source) take(event sprints.Event, state sprints.State) {
	s.spans = nil
	switch f := event.Fact.(type) {
	case sprints.CallStarted:
		s.calls = append(s.calls, calls.Call{Start: calls.Start(f), Began: event.Time})
	case sprints.CallFinished:
		s.calls[slices.IndexFunc(s.calls, func(c calls.Call) bool { return c.ID == f.ID })].Result = f.Result
	}
	s.log = append(s.log, s.progress.LogLines(event, state)...)
}

// Refresh returns the sprint as it stands now.
func (s *Source) Refresh(ctx context.Context) (Sprint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary, err := s.feed.Refresh(ctx)
	if err != nil {
		return Sprint{}, err
	}
	if s.spans == nil {
		s.spans = stats.Timeline(summary.State)
	}
	sprint := show(overview.Of(summary.State, summary.Driven, time.Now()), s.spans, s.commands)
	sprint.Log = slices.Clip(s.log)
	for _, lane := range append([]Lane{sprint.Own}, sprint.Lanes...) {
		for i := range lane.Agents {
			s.watch(&lane.Agents[i])
		}
	}
	return sprint, nil
}

// watch adds what a running call's directory shows.
func (s *Source) watch(agent *Agent) {
	progress, spend := s.feed.Progress(agent.ID)
	agent.Worker, agent.Spend = templates.Line(progress.Worker), spend
	if progress.Worker == "" {
		progress.Latest, _ = agents.Transcript(s.feed.CallDir(agent.ID)).Latest()
	}
	agent.Latest = s.oneLine(progress.Latest)
}

func (s *Source) oneLine(entry transcript.Entry) string {
	// Redact first: a secret that is cut short no longer matches.
	entry.Text = s.redact(entry.Text)
	if entry.Kind == transcript.Message {
		entry.Text = entry.Text[strings.LastIndexByte(entry.Text, '\n')+1:]
	}
	return entry.Line(240)
}

// Log returns the progress up to the last Refresh.
func (s *Source) Log() []LogLine {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.log)
}

// maxPatch bounds what the board holds of one change.
const maxPatch = 1 << 20

// Diff returns a story's work, or with no story all that has landed.
func (s *Source) Diff(ctx context.Context, state sprints.State, story backlog.StoryID) ([]Line, error) {
	changes, err := inspect.Diff(ctx, s.repo, state, inspect.DiffOptions{Story: story, Limit: maxPatch})
	return DiffLines(changes), err
}

// DiffLines puts a comment before each change, which `git apply` ignores.
func DiffLines(changes []inspect.Change) []Line {
	var lines []Line
	for _, change := range changes {
		how := "not landed"
		if change.Landed {
			how = "landed"
		}
		lines = append(lines, Line{Faint, fmt.Sprintf("# %s..%s, %s", change.From.Short(), change.To.Short(), how)})
		inHunk := false
		for _, line := range Lines(Plain, "", change.Patch) {
			switch text := line.Text; {
			case strings.HasPrefix(text, "diff --git "):
				line.Tone, inHunk = Heading, false
			case strings.HasPrefix(text, "@@"):
				line.Tone, inHunk = Action, true
			case !inHunk && !strings.HasPrefix(text, " "):
				line.Tone = Faint
			case strings.HasPrefix(text, "+"):
				line.Tone = Good
			case strings.HasPrefix(text, "-"):
				line.Tone = Bad
			}
			lines = append(lines, line)
		}
		if change.Cut {
			lines = append(lines, Line{Faint, "# It is cut here: `scrum diff` prints it all."})
		}
	}
	return lines
}

// Tail reads the transcripts of some of a sprint's calls as they grow.
type Tail struct {
	source *Source
	wanted func(calls.Assignee) bool
	calls  map[calls.ID]*tailed
}

type tailed struct {
	// reader is nil once the call's last passage is handed over.
	reader *transcript.Reader
	// named means that the call has had a passage, and spoke that one had entries.
	named, spoke bool
}

// Tail starts at the first call of the wanted assignees.
func (s *Source) Tail(wanted func(calls.Assignee) bool) *Tail {
	return &Tail{source: s, wanted: wanted, calls: map[calls.ID]*tailed{}}
}

// Next hands over what is new of the calls that the source's last Refresh knew of.
// A long transcript comes in many passages, so that it is never all in memory.
func (t *Tail) Next(take func(Passage) error) error {
	t.source.mu.Lock()
	calls := slices.Clone(t.source.calls)
	t.source.mu.Unlock()

	for _, call := range calls {
		if !t.wanted(call.Assignee) {
			continue
		}
		if t.calls[call.ID] == nil {
			t.calls[call.ID] = &tailed{reader: agents.Transcript(t.source.feed.CallDir(call.ID))}
		}
		err := t.calls[call.ID].read(call, func(passage Passage) error {
			for i, entry := range passage.Entries {
				passage.Entries[i].Text = t.source.redact(entry.Text)
			}
			return take(passage)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tailed) read(call calls.Call, take func(Passage) error) error {
	if t.reader == nil {
		return nil
	}
	unfinished := calls.Call{Start: call.Start, Began: call.Began}
	for entries, err := range t.reader.Chunks() {
		if err != nil {
			return fmt.Errorf("read the transcript of %s: %w", call.ID, err)
		}
		if len(entries) == 0 {
			continue
		}
		t.named, t.spoke = true, true
		if err := take(Passage{unfinished, entries}); err != nil {
			return err
		}
	}
	switch {
	case call.Result.Outcome != "":
		return take(Passage{call, t.end(call.Result)})
	case !t.named:
		t.named = true
		return take(Passage{Call: call})
	default:
		return nil
	}
}

func (t *tailed) end(result calls.Result) []transcript.Entry {
	rest := t.reader.Rest()
	t.reader = nil
	if !t.spoke && len(rest) == 0 && result.Report != "" {
		// Transcripts stay in the clone that made the call, and the report is in the journal.
		return transcript.Of(transcript.Message, result.Report)
	}
	return rest
}
