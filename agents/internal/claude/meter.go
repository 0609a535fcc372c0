package claude

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// meter adds up what one run of the CLI consumed.
type meter struct {
	settled  calls.Usage
	costUSD  float64
	unpriced bool
	results  int
	// model is the one that the conversation began with.
	model string
	// unsettled are the model's messages since the last result, by id.
	unsettled map[string]tokens
}

// observe records a message's counts so far.
func (m *meter) observe(id string, now tokens) {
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

// usage has the price that the results gave. The CLI prices nothing before a
// result, so the cost of the messages since the last one is estimated. With no
// result at all, a request that was in flight may have been billed.
func (m *meter) usage(inFlight bool) calls.Usage {
	var pending calls.Usage
	usage := m.settled
	usage.Model = m.model
	for _, t := range m.unsettled {
		add(&usage, t)
		add(&pending, t)
	}
	if m.unpriced || len(m.unsettled) > 0 && !hasListPrice(m.model) {
		return usage
	}
	usage.EstimatedUSD = calls.CostOf(config.TypicalPrice(), pending)
	if m.costUSD > 0 || !inFlight && len(m.unsettled) == 0 {
		usage.CostUSD = new(m.costUSD)
	}
	return usage
}

// hasListPrice reports whether the CLI can be expected to price the model, under any provider's name for it.
func hasListPrice(model string) bool {
	return slices.ContainsFunc([]string{"claude", "opus", "sonnet", "haiku"}, func(name string) bool { return strings.Contains(model, name) })
}

func add(usage *calls.Usage, t tokens) {
	usage.InputTokens += int64(t.Input) + int64(t.CacheWrite)
	usage.CacheWriteTokens += int64(t.CacheWrite)
	usage.OutputTokens += int64(t.Output)
	usage.CacheReadTokens += int64(t.CacheRead)
}
