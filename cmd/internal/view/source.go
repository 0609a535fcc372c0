package view

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Words are how the command line speaks of a sprint, so that every view says the same.
type Words struct {
	// Describe gets each fact in order, and returns its story and any lines about it.
	Describe func(sprints.Fact, sprints.State) (sprints.StoryID, string)
	Doing    func(ceremonies.Standup, *sprints.Story) string
	Attempts func(ceremonies.Standup, *sprints.Story) int
	Ways     func(sprints.State, sprints.Stop) []Way
}

// Source follows one sprint. It is safe for concurrent use, and writes no event.
type Source struct {
	repo  *gitops.Repository
	words Words

	mu      sync.Mutex
	feed    *ceremonies.Feed
	standup ceremonies.Standup
	redact  func(string) string
	calls   []sprints.Call
	log     []Happening
	// spans is the state's timeline, and nil when an event has outdated it.
	spans []sprints.Span
}

// Open reads a sprint as far as it has come.
func Open(ctx context.Context, repo *gitops.Repository, id sprints.ID, words Words) (_ *Source, err error) {
	s := &Source{repo: repo, words: words}
	s.feed = ceremonies.Follow(repo, id, s.take)
	if s.standup, err = s.feed.Refresh(ctx); err != nil {
		return nil, err
	}
	s.redact, err = s.feed.Redactor(ctx)
	return s, err
}

func (s *Source) take(event sprints.Event, state sprints.State) {
	s.spans = nil
	switch f := event.Fact.(type) {
	case sprints.CallStarted:
		s.calls = append(s.calls, sprints.Call{CallStarted: f, Began: event.Time})
	case sprints.CallFinished:
		s.calls[slices.IndexFunc(s.calls, func(c sprints.Call) bool { return c.ID == f.ID })].Result = f.Result
	}
	story, text := s.words.Describe(event.Fact, state)
	for line := range strings.Lines(text) {
		s.log = append(s.log, Happening{event.Time, story, templates.Line(line)})
	}
}

// Look returns the sprint as it stands now.
func (s *Source) Look(ctx context.Context) (Sprint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	standup, err := s.feed.Refresh(ctx)
	if err != nil {
		return Sprint{}, err
	}
	s.standup = standup
	if s.spans == nil {
		s.spans = standup.Timeline()
	}
	var since time.Duration
	if s.live() {
		since = max(time.Since(standup.Updated), 0)
	}
	t := newTimeline(standup.State, s.spans, since)
	sprint := Sprint{Standup: standup, Worked: t.worked, Breaks: t.breaks, Own: s.ownLane(t.spans[""]), Waits: s.waits(), Log: slices.Clip(s.log)}
	for _, story := range standup.Stories {
		sprint.Lanes = append(sprint.Lanes, s.lane(story, t.spans[story.ID]))
	}
	return sprint, nil
}

// Log returns the progress up to the last Look.
func (s *Source) Log() []Happening {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.log)
}

func (s *Source) live() bool {
	return s.standup.Driven && !s.standup.Finished()
}

func (s *Source) lane(story *sprints.Story, spans []Span) Lane {
	lane := Lane{
		Story: story, Mood: Waiting, Spend: story.Spend, Agents: s.agents(story.ID), Spans: spans, Worked: workIn(spans),
		Attempt: s.words.Attempts(s.standup, story), Doing: s.words.Doing(s.standup, story),
	}
	switch step := story.Step(); {
	case step == sprints.StepLanded:
		lane.Mood = Landed
	case step == sprints.StepCancelled:
		lane.Mood = Dropped
	case s.standup.Finished():
		lane.Mood, lane.Doing = Dropped, "not finished"
	case story.Block != nil:
		lane.Mood = Asking
	case s.live() && len(spans) > 0 && spans[len(spans)-1].Open:
		lane.Mood = Working
	}
	return lane
}

func (s *Source) ownLane(spans []Span) Lane {
	lane := Lane{Mood: Waiting, Doing: string(s.standup.Ceremony()), Agents: s.agents(""), Spans: spans}
	for _, call := range s.calls {
		if call.Story == "" && call.Result.Outcome != "" {
			lane.Spend = lane.Spend.Add(call.Result.Reply)
		}
	}
	lane.Worked = time.Duration(lane.Spend.Elapsed)
	switch {
	case s.standup.Closed():
		lane.Mood = Landed
	case s.standup.Finished():
		lane.Mood = Dropped
	case s.standup.Block != nil:
		lane.Mood = Asking
	case len(lane.Agents) > 0:
		lane.Mood, lane.Worked = Working, lane.Worked+lane.Agents[0].For
	}
	return lane
}

// agents leaves out the calls of a dead driver, which died with it.
func (s *Source) agents(story sprints.StoryID) []Agent {
	var running []Agent
	for _, call := range s.standup.Running {
		if call.Story != story || !s.live() {
			continue
		}
		entry, _ := agents.Activity(s.feed.CallFolder(call.ID))
		// A secret is no longer known once it is cut.
		entry.Text = s.redact(entry.Text)
		if entry.Kind == transcript.Said {
			entry.Text = entry.Text[strings.LastIndexByte(entry.Text, '\n')+1:]
		}
		running = append(running, Agent{Role: call.Role, For: time.Since(call.Began), Latest: entry.Line(240)})
	}
	return running
}

func (s *Source) waits() []Wait {
	if s.standup.Finished() {
		return nil
	}
	stops := s.standup.Questions()
	if halt := s.standup.Halt; halt != nil {
		stops = slices.Insert(stops, 0, *halt)
	}
	var waits []Wait
	for _, stop := range stops {
		ways := s.words.Ways(s.standup.State, stop)
		stop.Detail = Prose(stop.Detail)
		waits = append(waits, Wait{stop, ways})
	}
	return waits
}
