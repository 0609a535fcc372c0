package agents

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/config"
)

// eventLimit is for an agent whose stdout is a stream of events. Its usage and
// its result may be in any of them, so only what no model could have caused is
// left out: the middle of a burst of more than the longest event that is read.
var eventLimit = process.OutputLimit{Head: 16 << 20, Tail: 8 << 20, Total: 128 << 20, Fatal: true}

func outputLimit(agent config.Agent) process.OutputLimit {
	if formatOf(agent) == "" {
		return process.DefaultLimit
	}
	return eventLimit
}

// withCut adds to a reply's detail that events are missing from what it was read from.
func withCut(detail string, agent config.Agent, exit process.Exit) string {
	if exit.Cut == 0 || outputLimit(agent) != eventLimit {
		return detail
	}
	return strings.TrimSpace(fmt.Sprintf("%s [%d bytes of its events were left out, so its usage may be too low]", detail, exit.Cut))
}
