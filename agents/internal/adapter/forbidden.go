package adapter

import (
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// StopIfUnfinished is for a call with a refusal that every attempt would meet. Unless
// the implementer finished all the same, its reply becomes Forbidden, with that detail.
func StopIfUnfinished(req call.Request, reply calls.Reply, detail string) calls.Reply {
	closing, err := report.Closing(reply.Report, req.Role.Signature(req.Story))
	if req.Role == roles.Implementer && reply.Outcome == calls.Replied && err == nil && closing.Verdict != verdicts.Done {
		reply.Outcome, reply.Detail = calls.Forbidden, detail
	}
	return reply
}
