package claude

import (
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/sprints"
)

// meter adds up what one run of the CLI consumed.
type meter struct {
	settled  sprints.Usage
	costUSD  float64
	unpriced bool
	results  int
	// model is the one that the conversation began with.
	model string
	// unsettled are the model's messages since the last result, by id.
	unsettled map[string]tokens
}

// see takes a message's counts so far.
func (m *meter) see(id string, now tokens) {
	was := m.unsettled[id]
	m.unsettled[id] = tokens{
		Input:      max(was.Input, now.Input),
		Output:     max(was.Output, now.Output),
		CacheRead:  max(was.CacheRead, now.CacheRead),
		CacheWrite: max(was.CacheWrite, now.CacheWrite),
	}
}

// settle replaces the counts seen with a result's own, which are complete and priced.
func (m *meter) settle(r result, resumed bool) {
	models := r.Turn
	if models == nil && !resumed && m.results == 0 {
		// An older CLI gives only the conversation's total.
		models = r.Conversation
	}
	m.results++
	if len(models) == 0 {
		return
	}
	clear(m.unsettled)
	for _, u := range models {
		add(&m.settled, tokens{u.Input, u.Output, u.CacheRead, u.CacheWrite})
		if u.CostBasis == "unknown" || u.CostUSD == nil || *u.CostUSD < 0 || *u.CostUSD > events.MaxCostUSD {
			m.unpriced = true
			continue
		}
		m.costUSD += *u.CostUSD
	}
}

// usage has a price only if the results account for everything. A request that
// was in flight may have been billed.
func (m *meter) usage(inFlight bool) sprints.Usage {
	usage := m.settled
	usage.Model = m.model
	for _, t := range m.unsettled {
		add(&usage, t)
	}
	if !m.unpriced && !inFlight && len(m.unsettled) == 0 {
		usage.CostUSD = new(m.costUSD)
	}
	return usage
}

func add(usage *sprints.Usage, t tokens) {
	usage.InputTokens += int64(t.Input) + int64(t.CacheWrite)
	usage.CacheWriteTokens += int64(t.CacheWrite)
	usage.OutputTokens += int64(t.Output)
	usage.CacheReadTokens += int64(t.CacheRead)
}
