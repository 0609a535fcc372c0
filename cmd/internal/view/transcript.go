package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// briefLines is how much of a tool's input or output is shown, unless all is asked for.
const briefLines = 6

// Tail reads the transcripts of some of a sprint's calls as they grow.
type Tail struct {
	source *Source
	wanted func(sprints.Seat) bool
	calls  map[sprints.CallID]*tailed
}

type tailed struct {
	reader       *transcript.Reader
	spoke, ended bool
}

// Passage is what is new of one call, with its secrets taken out. The call has
// a Result in its last passage only.
type Passage struct {
	Call    sprints.Call
	Entries []transcript.Entry
}

// Tail starts at the first call of the wanted seats.
func (s *Source) Tail(wanted func(sprints.Seat) bool) *Tail {
	return &Tail{source: s, wanted: wanted, calls: map[sprints.CallID]*tailed{}}
}

// Next returns what is new of the calls that the source's last Look knew of.
func (t *Tail) Next() ([]Passage, error) {
	t.source.mu.Lock()
	calls := slices.Clone(t.source.calls)
	t.source.mu.Unlock()

	var passages []Passage
	for _, call := range calls {
		known, seen := t.calls[call.ID]
		if !t.wanted(call.Seat) || seen && known.ended {
			continue
		}
		if !seen {
			known = &tailed{reader: agents.Transcript(t.source.feed.CallFolder(call.ID))}
			t.calls[call.ID] = known
		}
		entries, err := known.read(call.Result)
		if err != nil {
			return passages, fmt.Errorf("read the transcript of %s: %w", call.ID, err)
		}
		for i := range entries {
			entries[i].Text = t.source.redact(entries[i].Text)
		}
		if !seen || known.ended || len(entries) > 0 {
			passages = append(passages, Passage{call, entries})
		}
	}
	return passages, nil
}

func (t *tailed) read(result sprints.CallResult) ([]transcript.Entry, error) {
	entries, err := t.reader.Read()
	if t.ended = result.Outcome != ""; t.ended {
		entries, t.reader = append(entries, t.reader.Rest()...), nil
	}
	t.spoke = t.spoke || len(entries) > 0
	if !t.spoke && result.Report != "" {
		// Transcripts stay in the clone that made the call, and the report is in the journal.
		entries = transcript.Of(transcript.Said, result.Report)
	}
	return entries, err
}

// Heading names the passage's call.
func (p Passage) Heading() Line {
	who := fmt.Sprint(p.Call.Seat)
	if p.Call.Nudge {
		who += ", asked again for its verdict"
	}
	return Line{Heading, templates.Line(Visible(fmt.Sprintf("── %s · %s · %s", who, p.Call.Agent, p.Call.Began.Local().Format(time.TimeOnly))))}
}

// Lines is the passage for people to read. Unless full, what tools were given and gave is cut short.
func (p Passage) Lines(full bool) []Line {
	var lines []Line
	for _, entry := range p.Entries {
		switch entry.Kind {
		case transcript.Did:
			did := Lines(Action, "  ", strings.TrimSpace(entry.Tool+" "+entry.Text))
			if len(did) > 0 {
				did[0].Text = "▸" + did[0].Text[1:]
			}
			lines = append(lines, brief(did, full)...)
		case transcript.Saw:
			lines = append(lines, brief(Lines(Faint, "  │ ", entry.Text), full)...)
		case transcript.Trouble:
			lines = append(lines, brief(Lines(Bad, "  ! ", entry.Text), full)...)
		default:
			lines = append(lines, Lines(Plain, "", entry.Text)...)
		}
	}
	return append(lines, ending(p.Call.Result)...)
}

// brief keeps both ends: a command's output says how it went at its end.
func brief(lines []Line, full bool) []Line {
	if full {
		return lines
	}
	if cut := len(lines) - briefLines; cut > 1 {
		lines = slices.Replace(lines, briefLines/2, briefLines/2+cut, Line{Faint, fmt.Sprintf("  ┆ %d more lines", cut)})
	}
	for i, line := range lines {
		if text := []rune(line.Text); len(text) > 400 {
			lines[i].Text = string(text[:400]) + "…"
		}
	}
	return lines
}

func ending(result sprints.CallResult) []Line {
	took := fmt.Sprintf("%s after %s, %s", result.Outcome, result.Elapsed, sprints.Spend{}.Add(result.Reply))
	switch result.Outcome {
	case "":
		return nil
	case sprints.Replied:
		return []Line{{Good, "✓ " + took}}
	default:
		return append(Lines(Bad, "✗ ", took), Lines(Bad, "  ", result.Detail)...)
	}
}
