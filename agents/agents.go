// Package agents runs one call of a coding agent and returns its reply.
//
// A reply is always read from the files that the call left in its directory, so a
// call whose driver died gives the same reply as one that was followed to its end.
package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/acp"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// stderrLimit bounds the excerpt of stderr in a reply's Detail.
const stderrLimit = 2000

// Run calls an agent, and returns when it and all that it started have ended.
// When ctx ends first, the reply is an interrupted one with the usage that is
// known, or the whole result if the agent had finished.
//
// If the agent fails or cannot start, the reply says so. An error means that its
// output could not be kept or read, as on a full disk.
func Run(ctx context.Context, agent config.Agent, req call.Request) (calls.Reply, error) {
	return readReply(agent, req, func() (process.Exit, error) {
		var err error
		if req.Env, err = environ(agent, req.Env); err != nil {
			return process.Exit{}, &process.StartError{Program: programOf(agent), Reason: err.Error() + ": " + exportFix}
		}
		if c, _ := cliOf(agent); c.ShellEnv != nil {
			req.Env = c.ShellEnv(req)
		}
		if err := writeFormat(req.CallDir, formatOf(agent)); err != nil {
			return process.Exit{}, err
		}
		var a adapter.Adapter
		if a, req.Env, err = applyDenyRules(agent, req); err != nil {
			return process.Exit{}, fmt.Errorf("pass on the deny rules: %w", err)
		}
		spec, err := a.Prepare(req)
		if err != nil {
			return process.Exit{}, err
		}
		spec.Dir, spec.RunDir = req.Dir, req.CallDir
		spec.Timeout, spec.Idle = req.Timeout, req.Idle
		spec.Sandbox = req.Sandbox
		spec.Limit = outputLimit(agent)
		spec.Secrets, spec.Written = req.Secrets, req.Written
		spec.Watch = withMeter(spec.Watch, req)
		return process.Run(ctx, spec)
	})
}

// Collect returns what Run would have, for a call whose driver died: the whole
// reply if the agent had finished, and otherwise an interrupted one. It can be
// repeated.
func Collect(ctx context.Context, agent config.Agent, req call.Request) (calls.Reply, error) {
	return readReply(agent, req, func() (process.Exit, error) { return process.Collect(ctx, req.CallDir) })
}

// Resumes reports whether the agent can resume a conversation. A command starts a
// new one with each call.
func Resumes(agent config.Agent) bool {
	_, err := adapterFor(agent)
	return err == nil && len(agent.Command) == 0
}

// OpenCommand returns the command with which a person opens a call's conversation in
// a directory of their own. It is nil for an agent that is not one of the supported CLIs.
func OpenCommand(agent config.Agent, env call.Env, conversation string) []string {
	cli, known := cliOf(agent)
	if !known || conversation == "" || strings.HasPrefix(conversation, "-") {
		return nil
	}
	if len(agent.ACP) > 0 {
		conversation = acp.Session(conversation)
	}
	args := cli.Open(env, conversation)
	if args == nil {
		return nil
	}
	return append([]string{programOf(agent)}, args...)
}

// readReply calls await to wait for the run, and reads its reply.
func readReply(agent config.Agent, req call.Request, await func() (process.Exit, error)) (calls.Reply, error) {
	a, err := adapterFor(agent)
	if err != nil {
		return notStarted(calls.Failed, err.Error()), nil
	}
	exit, err := await()
	if start, ok := errors.AsType[*process.StartError](err); ok {
		return notStarted(calls.Failed, start.Error()), nil
	}
	if err != nil {
		return calls.Reply{}, err
	}
	reply, err := a.Read(req, exit)
	if errors.Is(err, fs.ErrNotExist) && exit.Ending == process.Interrupted {
		return notStarted(calls.Interrupted, "interrupted before it started"), nil
	}
	if err != nil {
		return calls.Reply{}, fmt.Errorf("read the reply of %s: %w", programOf(agent), err)
	}
	if reply.Outcome == "" {
		reply.Outcome, reply.Detail = explainExit(req, exit)
		if sign, found := findOutage(agent, req, exit, reply.Report); found {
			reply.Outcome, reply.Detail = calls.Outage, sign
		}
	}
	reply.Usage = withBilling(req, reply.Usage)
	reply.Detail = withTruncationNote(reply.Detail, agent, exit)
	reply.Report = shorten(req, reply.Report)
	reply.Elapsed = config.Duration(exit.Elapsed)
	return reply, nil
}

// shortening is held while a long report is parsed, which takes many times its
// size in memory. Agents tend to finish together.
var shortening sync.Mutex

func shorten(req call.Request, text string) string {
	if len(text) <= sprints.MaxStoryReport {
		return text
	}
	shortening.Lock()
	defer shortening.Unlock()
	note := fmt.Sprintf("[The middle of this report is left out. The log is %s]", process.StdoutPath(req.CallDir))
	return report.Shorten(text, req.Role, req.Story, note)
}

// notStarted is the reply of a call that cannot have cost anything.
func notStarted(outcome calls.Outcome, detail string) calls.Reply {
	return calls.Reply{Outcome: outcome, Detail: detail, Usage: calls.Usage{CostUSD: new(0.0)}}
}

// explainExit gives the outcome of a call that left no result.
func explainExit(req call.Request, exit process.Exit) (outcome calls.Outcome, detail string) {
	switch exit.Ending {
	case process.Interrupted:
		return calls.Interrupted, "interrupted before it finished"
	case process.TimedOut:
		outcome, detail = calls.TimedOut, fmt.Sprintf("still running after %s (timeouts.agent)", config.Duration(req.Timeout))
	case process.WentIdle:
		outcome, detail = calls.TimedOut, fmt.Sprintf("silent for %s (timeouts.idle)", config.Duration(req.Idle))
	case process.Flooded:
		outcome, detail = calls.Failed, fmt.Sprintf("wrote more than %d MB of events", eventLimit.Total>>20)
	case process.Lingered:
		outcome, detail = calls.Failed, "ended without a result"
	case process.Exited:
		outcome, detail = calls.Failed, fmt.Sprintf("exited with status %d", exit.Code)
		if exit.Code == 0 {
			detail = "exited without a result"
		}
	}
	// The outcome is valid even if stderr cannot be read.
	stderr, _ := process.Excerpt(process.StderrPath(req.CallDir), stderrLimit)
	if stderr = strings.TrimSpace(stderr); stderr != "" {
		detail += ": " + stderr
	}
	return outcome, detail
}

// metered reports a call's usage each time its output is polled.
type metered struct {
	adapter.Meter
	report func(calls.Usage)
}

func withMeter(watcher process.Watcher, req call.Request) process.Watcher {
	if req.OnUsage == nil {
		return watcher
	}
	return metered{watcher.(adapter.Meter), func(usage calls.Usage) { req.OnUsage(withBilling(req, usage)) }}
}

func (m metered) State() process.State {
	m.report(m.Usage())
	return m.Meter.State()
}

// eventLimit is for an agent whose stdout is a stream of events. Its usage and its
// result may be in any of them, so the limit drops only what no model could produce:
// the middle of a burst that is longer than any event that is read.
var eventLimit = process.OutputLimit{Head: 16 << 20, Tail: 8 << 20, Total: 128 << 20, Fatal: true}

func outputLimit(agent config.Agent) process.OutputLimit {
	if formatOf(agent) == "" {
		return process.DefaultLimit
	}
	return eventLimit
}

// withTruncationNote adds to a reply's detail that some events were dropped.
func withTruncationNote(detail string, agent config.Agent, exit process.Exit) string {
	if exit.Cut == 0 || outputLimit(agent) != eventLimit {
		return detail
	}
	return strings.TrimSpace(fmt.Sprintf("%s [%d bytes of its events were left out, so its usage may be too low]", detail, exit.Cut))
}

const (
	// stderrSearchBytes is enough for a stack trace.
	stderrSearchBytes = 16 << 10
	// stdoutSearchLines is small, because anything earlier is the agent's prose, or its tools' output.
	stdoutSearchLines = 10
)

// findOutage finds the network error, if any, on which a call ended without a result.
func findOutage(agent config.Agent, req call.Request, exit process.Exit, stdout string) (line string, found bool) {
	stderr, _ := process.Excerpt(process.StderrPath(req.CallDir), stderrSearchBytes) // Without it, the call has simply failed.
	switch exit.Ending {
	case process.Exited, process.Lingered:
		stdout = lastLines(stdout, stdoutSearchLines)
	case process.TimedOut, process.WentIdle:
		// It may have recovered from every error but the last.
		stdout, stderr = "", lastLines(stderr, 1)
	default:
		return "", false
	}
	if formatOf(agent) != "" {
		stdout = ""
		latest, hasEntry := Transcript(req.CallDir).Latest()
		if latest.Kind == transcript.Error {
			stdout = latest.Text
		} else if hasEntry && exit.Ending == process.TimedOut {
			return "", false
		}
	}
	return outage.Detect(stdout + "\n" + stderr)
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}
