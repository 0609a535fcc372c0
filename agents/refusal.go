package agents

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

var commitCommand = lazy.Regexp(`\bgit (-\S+ (\S+ )?)*commit\b`)

// CommitForbidden finds a refused `git commit` in the reply of an agent that finished,
// which every CLI reports as a success. It returns the reply as it is to be
// recorded if the agent made no commit: one that stops the work and names the fix.
func CommitForbidden(agent config.Agent, reply calls.Reply) (_ calls.Reply, found bool) {
	i := slices.IndexFunc(reply.Refused, commitCommand().MatchString)
	if i < 0 || reply.Outcome != calls.Replied {
		return reply, false
	}
	reply.Outcome = calls.Forbidden
	reply.Detail = fmt.Sprintf("%s refused the command that commits the story (%s); "+
		"remove the rule that denies it or asks about it from your settings for that CLI or the project's, or give the story to another agent",
		programOf(agent), reply.Refused[i])
	return reply, true
}
