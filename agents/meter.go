package agents

import (
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// metered reports a call's usage each time that its output is looked at.
type metered struct {
	adapter.Meter
	report func(calls.Usage)
}

func withMeter(watcher process.Watcher, req call.Request) process.Watcher {
	if req.OnUsage == nil {
		return watcher
	}
	return metered{watcher.(adapter.Meter), func(usage calls.Usage) { req.OnUsage(billed(req, usage)) }}
}

func (m metered) State() process.State {
	m.report(m.Usage())
	return m.Meter.State()
}
