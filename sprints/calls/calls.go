// Package calls describes agent calls, and what they cost.
package calls

import (
	"github.com/scrum-cli/scrum/sprints/backlog"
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
