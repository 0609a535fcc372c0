package view

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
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
	summary  overview.Summary
	redact   func(string) string
	calls    []calls.Call
	progress Progress
	log      []Happening
	// spans is the state's timeline, and nil when an event has outdated it.
	spans []stats.Span
}

// Open reads a sprint as far as it has come.
func Open(ctx context.Context, repo *gitops.Repository, id sprints.ID) (_ *Source, err error) {
	s := &Source{repo: repo, commands: CommandsFor(ctx, repo, id)}
	s.feed = inspect.Follow(repo, id, s.take)
	if s.summary, err = s.feed.Refresh(ctx); err != nil {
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
	s.log = append(s.log, s.progress.Happenings(event, state)...)
}

// Look returns the sprint as it stands now.
func (s *Source) Look(ctx context.Context) (Sprint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary, err := s.feed.Refresh(ctx)
	if err != nil {
		return Sprint{}, err
	}
	s.summary = summary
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

// watch adds what a running call's folder tells.
func (s *Source) watch(agent *Agent) {
	progress := s.feed.Progress(agent.ID)
	agent.Worker, agent.Spend = templates.Line(progress.Worker), progress.Spend
	if progress.Worker == "" {
		progress.Latest, _ = agents.Transcript(s.feed.CallFolder(agent.ID)).Latest()
	}
	agent.Latest = s.oneLine(progress.Latest)
}

func (s *Source) oneLine(entry transcript.Entry) string {
	// A secret is no longer known once it is cut.
	entry.Text = s.redact(entry.Text)
	if entry.Kind == transcript.Message {
		entry.Text = entry.Text[strings.LastIndexByte(entry.Text, '\n')+1:]
	}
	return entry.Line(240)
}

// Log returns the progress up to the last Look.
func (s *Source) Log() []Happening {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.log)
}
