package local

import (
	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/sprints"
)

// UsageSoFar returns what a call has consumed. It fails unless the call's agent has started, and the call is still open.
func (r *Runner) UsageSoFar(id sprints.CallID) (sprints.Usage, error) {
	var open openCall
	if err := readJSON(r.path(id, openFile), &open); err != nil {
		return sprints.Usage{}, err
	}
	return agents.UsageSoFar(open.Agent, open.Request)
}
