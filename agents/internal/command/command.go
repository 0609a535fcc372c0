// Package command adapts any program as an agent: the prompt is its stdin, and
// its stdout is the report.
package command

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// exitRateLimited is EX_TEMPFAIL.
const exitRateLimited = 75

// Agent is a program and its arguments.
type Agent config.Agent

// Prepare says how to start a call.
func (a Agent) Prepare(req call.Request) (process.Spec, error) {
	err := errors.Join(os.MkdirAll(call.Output(req.CallDir), 0o755), os.RemoveAll(usagePath(req.CallDir)), os.RemoveAll(peakPath(req.CallDir)))
	if err != nil {
		return process.Spec{}, err
	}
	env := append(req.Env.Without("SCRUM_ROLE", "SCRUM_SPRINT", "SCRUM_STORY", "SCRUM_USAGE_FILE", "SCRUM_NUDGE"),
		"SCRUM_ROLE="+string(req.Role),
		"SCRUM_SPRINT="+string(req.Sprint),
		"SCRUM_STORY="+string(req.Story),
		"SCRUM_USAGE_FILE="+usagePath(req.CallDir),
	)
	if req.Nudge {
		env = append(env, "SCRUM_NUDGE=1")
	}
	watch := &meter{watcher: watcher{signature: req.Role.Signature(req.Story)}, dir: req.CallDir, started: time.Now()}
	return process.Spec{Argv: a.Command, Env: env, Stdin: req.Prompt, Watch: watch}, nil
}

// Read reads a call's directory. The Outcome is empty unless the program gave a
// report or was rate-limited.
func (Agent) Read(req call.Request, exit process.Exit) (calls.Reply, error) {
	stdout, err := process.Excerpt(process.StdoutPath(req.CallDir), sprints.MaxReport)
	if err != nil {
		return calls.Reply{}, err
	}
	usage, retryAt := readUsage(usagePath(req.CallDir))
	reply := calls.Reply{Report: stdout, Usage: finalUsage(usage, req.CallDir, exit)}
	switch {
	case exit.Code == exitRateLimited:
		reply.Outcome, reply.RetryAt = calls.RateLimited, retryAt
		reply.Detail = fmt.Sprintf("rate-limited (exit status %d)", exitRateLimited)
	case exit.Code == 0, exit.Ending == process.Lingered:
		reply.Outcome = calls.Replied
	case exit.Ending != process.Exited && endsWithClosing(stdout, req.Role.Signature(req.Story)):
		reply.Outcome = calls.Replied
	}
	return reply, nil
}

// Narrate is a transcript.Narrator. All that the program prints is its prose.
func (Agent) Narrate(line []byte) []transcript.Entry {
	return transcript.Of(transcript.Message, string(line))
}

const (
	// linger is the silence after a closing block that counts as the end.
	linger = 10 * time.Second
	// tailSize is far more than any closing block.
	tailSize = 16 << 10
)

// watcher notices a program that has given its report and does not exit.
type watcher struct {
	signature string
	tail      []byte
	checked   bool
	finished  bool
}

func (w *watcher) Write(output []byte) (int, error) {
	w.tail = append(w.tail, output...)
	// One byte more than endsWithClosing reads lets it tell that the first line is cut.
	if extra := len(w.tail) - (tailSize + 1); extra > 0 {
		w.tail = append(w.tail[:0], w.tail[extra:]...)
	}
	w.checked = false
	return len(output), nil
}

func (w *watcher) State() process.State {
	if !w.checked {
		w.finished, w.checked = endsWithClosing(string(w.tail), w.signature), true
	}
	return process.State{Finished: w.finished, Linger: linger}
}

// endsWithClosing reports whether the output ends with a valid closing block.
func endsWithClosing(output, signature string) bool {
	if extra := len(output) - tailSize; extra > 0 {
		_, output, _ = strings.Cut(output[extra:], "\n")
	}
	return report.EndsWithClosing(text.Plain(output), signature)
}
