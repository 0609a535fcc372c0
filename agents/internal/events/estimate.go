package events

import "github.com/scrum-cli/scrum/sprints/calls"

// BytesPerToken is typical of English and of code.
const BytesPerToken = 4

// What an estimate assumes of any agent, in bytes.
const (
	// baseContext is the agent's own instructions and tools, and the prompt.
	baseContext = 50_000
	// maxContext is where an agent compacts its conversation.
	maxContext = 800_000
	// maxToolOutput is the most of a tool's output that an agent passes on to its model.
	maxToolOutput = 100_000
)

// Estimate guesses a call's tokens from the size of its stream, for an agent that shows none.
type Estimate struct {
	written, read, reread int64
}

// Wrote counts bytes from the model: prose, reasoning or a tool call.
func (e *Estimate) Wrote(size int) { e.written += int64(size) }

// Read counts a tool's output. The model is then sent the whole conversation again.
func (e *Estimate) Read(size int) {
	e.reread += min(baseContext+e.written+e.read, maxContext)
	e.read += int64(min(size, maxToolOutput))
}

// Or returns the agent's own figures if it gave any, and otherwise the estimate.
func (e Estimate) Or(own calls.Usage) calls.Usage {
	if own.Reported() || e == (Estimate{}) {
		return own
	}
	return calls.Usage{
		InputTokens: e.read / BytesPerToken, OutputTokens: e.written / BytesPerToken, CacheReadTokens: e.reread / BytesPerToken,
		Model: own.Model, TokensEstimated: true,
	}
}
