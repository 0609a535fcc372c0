package adapter

import (
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Meter is what the Watch of every adapter's process.Spec must be.
type Meter interface {
	process.Watcher
	// Usage is what the call has consumed so far. It is asked for a few times a
	// second, so it reads nothing a second time that can grow long.
	Usage() calls.Usage
}
