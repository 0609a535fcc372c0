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
	// stderrSearched is in bytes, and has room for a stack trace.
	stderrSearched = 16 << 10
	// stdoutSearched is in lines. Anything earlier is the agent's prose, or its tools' output.
	stdoutSearched = 10
)

// outageSign finds the network error, if any, on which a call ended without a result.
func outageSign(agent config.Agent, req call.Request, exit process.Exit, stdout string) (line string, found bool) {
	stderr, _ := process.Excerpt(process.StderrPath(req.Folder), stderrSearched) // Without it, the call has simply failed.
	switch exit.Ending {
	case process.Exited, process.Lingered:
		stdout = lastLines(stdout, stdoutSearched)
	case process.TimedOut, process.WentIdle:
		// It may have got over any but its last error.
		stdout, stderr = "", lastLines(stderr, 1)
	default:
		return "", false
	}
	if formatOf(agent) != "" {
		stdout = ""
		latest, spoke := Transcript(req.Folder).Latest()
		if latest.Kind == transcript.Trouble {
			stdout = latest.Text
		} else if spoke && exit.Ending == process.TimedOut {
			return "", false
		}
	}
	return outage.Sign(stdout + "\n" + stderr)
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}
