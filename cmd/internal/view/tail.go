package view

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints/calls"
)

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

// Tail starts at the first call of the wanted seats.
func (s *Source) Tail(wanted func(calls.Assignee) bool) *Tail {
	return &Tail{source: s, wanted: wanted, calls: map[calls.ID]*tailed{}}
}

// Next hands over what is new of the calls that the source's last Look knew of.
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
			t.calls[call.ID] = &tailed{reader: agents.Transcript(t.source.feed.CallFolder(call.ID))}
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
