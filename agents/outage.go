package agents

import (
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints/config"
)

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
