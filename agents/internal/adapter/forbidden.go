package adapter

import (
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Forbidden is the outcome of a call whose CLI refused what a story cannot do without.
// As with a failed login, only the user can fix that, and no attempt is spent.
const Forbidden = calls.LoginFailed

// StopIfUnfinished is for a call with a refusal that every attempt would meet. Unless
// the implementer finished all the same, its reply becomes Forbidden, with that detail.
func StopIfUnfinished(req call.Request, reply calls.Reply, detail string) calls.Reply {
	closing, err := report.Closing(reply.Report, req.Role.Signature(req.Story))
	if req.Role == roles.Implementer && reply.Outcome == calls.Replied && err == nil && closing.Verdict != verdicts.Done {
		reply.Outcome, reply.Detail = Forbidden, detail
	}
	return reply
}
