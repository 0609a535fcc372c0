// Package calls keeps the record of agent calls, with the rules for routing,
// pricing, funding and retrying them. It needs no sprint, and does no I/O.
//
// A [Ledger] is the record, a [Budget] is a ledger under the user's settings,
// and [Request.Next] decides what one assignee needs next.
package calls

import (
	"time"

	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// ID names an agent call within its sprint, and is safe in a file's or a
// ref's name: "0007-implementer-US-1".
type ID string

// Assignee is a role on one story, or on the whole sprint.
type Assignee struct {
	Role  roles.Role      `json:"role"`
	Story backlog.StoryID `json:"story,omitempty"`
}

func (s Assignee) String() string {
	if s.Story == "" {
		return string(s.Role)
	}
	return string(s.Story) + " " + string(s.Role)
}

// Start is what is recorded before an agent starts, so that no crash hides a call.
type Start struct {
	ID ID `json:"id"`
	Assignee
	Agent  string        `json:"agent"`
	Model  string        `json:"model,omitempty"`
	Effort string        `json:"effort,omitempty"`
	Detour config.Detour `json:"detour,omitempty"`
	Commit oid.Hash      `json:"commit"`
	Nudge  bool          `json:"nudge,omitempty"`
	// Assignment is the story's when the prompt was written, and Inbox the last message that it could show.
	Assignment int         `json:"assignment,omitempty"`
	Inbox      messages.ID `json:"inbox,omitempty"`
}

// Call is an agent call, with its result once it has one.
type Call struct {
	Start
	Began  time.Time
	Result Result

	// limitUSD is what Fund lets the call spend, if its agent takes a limit.
	limitUSD float64
	// used is what a running call has consumed, in a budget that Metered returned.
	used Cost
}
