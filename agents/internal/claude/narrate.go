package claude

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/transcript"
)

// Narrate is a transcript.Narrator.
func (Agent) Narrate(line []byte) []transcript.Entry {
	e, _ := events.Decode[event](line)
	switch {
	case e.Subtype == "api_retry":
		return transcript.Of(transcript.Trouble, fmt.Sprintf("retry %d after an API error (%s)", e.Attempt, e.Error))
	case e.Type == "result":
		return transcript.Of(transcript.Trouble, strings.Join(e.Errors, "; "))
	}
	var entries []transcript.Entry
	for _, b := range e.Message.Content {
		switch {
		case b.Type == "tool_use":
			entries = append(entries, transcript.Entry{Kind: transcript.Did, Tool: b.Name, Text: b.Input.Subject()})
		case b.Type == "tool_result" && b.IsError:
			entries = append(entries, transcript.Entry{Kind: transcript.Trouble, Text: string(b.Output)})
		case b.Type == "tool_result":
			entries = append(entries, transcript.Entry{Kind: transcript.Saw, Text: string(b.Output)})
		case e.Message.Model == syntheticModel:
			entries = append(entries, transcript.Entry{Kind: transcript.Trouble, Text: b.Text})
		case b.Type == "text" && e.Type == "assistant":
			entries = append(entries, transcript.Entry{Kind: transcript.Said, Text: b.Text})
		}
	}
	return entries
}

// output is a tool's, which comes as a string or as a list of blocks.
type output string

func (o *output) UnmarshalJSON(data []byte) error {
	text, _ := events.Decode[string](data)
	blocks, _ := events.Decode[[]struct{ Text string }](data)
	for _, b := range blocks {
		text += b.Text + "\n"
	}
	*o = output(text)
	return nil
}
