package history

import (
	"iter"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/stats"
)

// Mishaps finds the tool calls that failed alike in several of a sprint's
// transcripts. A secret may be spread over several of their events, so it needs redact.
func Mishaps(repo *gitops.Repository, state sprints.State, redact func(string) string) []sprints.Repeat {
	var mishaps []stats.Failure
	for _, event := range state.Events() {
		if call, ok := event.Fact.(sprints.CallStarted); ok {
			reader := agents.Transcript(journal.CallFolder(repo, state.ID, call.ID))
			// A transcript that is gone, or in another clone, has nothing to tell.
			mishaps = append(mishaps, troubles(call.ID, reader.All(), redact)...)
		}
	}
	return stats.Repeats(mishaps)
}

// troubles pairs each error with the tool call before it. One that follows no
// tool call is the CLI's own, and the journal has that.
func troubles(id calls.ID, entries iter.Seq[transcript.Entry], redact func(string) string) []stats.Failure {
	var mishaps []stats.Failure
	var pending []transcript.Entry
	for entry := range entries {
		switch {
		case entry.Kind == transcript.ToolCall:
			pending = append(pending, entry)
		case entry.Kind == transcript.Message:
			pending = nil
		case len(pending) > 0:
			if entry.Kind == transcript.Error {
				mishaps = append(mishaps, stats.Failure{Where: string(id), What: redact(pending[0].Tool + " " + pending[0].Text), Output: redact(entry.Text)})
			}
			pending = pending[1:]
		}
	}
	return mishaps
}
