package sprints_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

// switchboard plays calls on one open sprint, with a clock of its own.
type switchboard struct {
	*testing.T
	state sprints.State
	now   time.Time
}

func newSwitchboard(t *testing.T, c config.Config) *switchboard {
	b := &switchboard{T: t, now: time.Unix(1e9, 0)}
	b.record(sprints.Open(sprints.Params{ID: "sprint-1", Branch: "b", Base: "base", Settings: config.Settings{Config: c}}))
	return b
}

func (b *switchboard) record(fact sprints.Fact) {
	b.Helper()
	b.state = sprinttest.Apply(b, b.state, sprints.Event{Time: b.now, Fact: fact})
}

// call returns the route that a call of the role took, or "" if there was none.
func (b *switchboard) call(role roles.Role, outcome calls.Outcome, wait time.Duration) string {
	b.Helper()
	seat := calls.Assignee{Role: role}
	route, ok := b.state.Route(seat, b.now)
	if !ok {
		return ""
	}
	id := calls.ID(fmt.Sprint(b.state.Calls))
	b.record(sprints.CallStarted{ID: id, Assignee: seat, Agent: route.Name})
	b.record(sprints.CallFinished{ID: id, Result: calls.Result{Reply: calls.Reply{Outcome: outcome, RetryAt: b.now.Add(wait)}}})
	return route.String()
}

func TestFallback(t *testing.T) {
	t.Parallel()
	type step struct {
		// after is the time that passes first, and wait what a limit asks for.
		after, wait time.Duration
		want        string
		outcome     calls.Outcome
	}
	const first, second, hour = "claude sonnet", "codex high", time.Hour
	thrice := func(s step) []step { return []step{s, s, s} }
	for name, steps := range map[string][]step{
		"a plan renews": {{0, hour, first, calls.PlanUsedUp}, {0, 0, second, calls.Replied}, {hour, 0, first, calls.Replied}},
		"the first back is awaited": {
			{0, hour, first, calls.PlanUsedUp}, {0, 2 * hour, second, calls.PlanUsedUp}, {0, 0, first, calls.Replied},
		},
		"a brief limit is waited out": {{0, time.Minute, first, calls.RateLimited}, {0, 0, first, calls.Replied}},
		"a lasting one is not":        append(thrice(step{0, time.Minute, first, calls.RateLimited}), step{0, 0, second, calls.Replied}),
		"a failing CLI is tried again later": append(thrice(step{0, 0, first, calls.Failed}),
			step{0, 0, second, calls.Replied}, step{0, 0, second, calls.Replied}, step{hour, 0, first, calls.Replied}),
		"timeouts count against one question only": append(thrice(step{0, 0, first, calls.TimedOut}),
			step{0, 0, second, calls.Replied}, step{0, 0, first, calls.Replied}),
		"each has three tries": slices.Concat(thrice(step{0, 0, first, calls.Failed}), thrice(step{0, 0, second, calls.Disconnected}), []step{{after: hour}}),
	} {
		t.Run(name, func(t *testing.T) {
			b := newSwitchboard(t, config.Config{Agent: "claude", Fallback: []config.AgentChoice{{Agent: "codex", Effort: "high"}}})
			for i, s := range steps {
				b.now = b.now.Add(s.after)
				if got := b.call(roles.ProductOwner, s.outcome, s.wait); got != s.want {
					t.Fatalf("call %d went to %q, want %q", i+1, got, s.want)
				}
			}
		})
	}
}

// Whatever goes wrong, a call goes to its role's agent or a fallback, with no other agent's model.
func TestRoutesStayWithTheChosen(t *testing.T) {
	t.Parallel()
	c := config.Config{
		Agent: "claude", Model: "haiku",
		Agents:   map[string]config.Agent{"unchosen": {CLI: config.OpenCode}},
		Roles:    map[roles.Role]config.AgentChoice{roles.Auditor: {Agent: "gemini", Model: "pro"}},
		Fallback: []config.AgentChoice{{Agent: "codex"}},
	}
	allowed := map[roles.Role][]string{roles.ProductOwner: {"claude haiku", "codex", ""}, roles.Auditor: {"gemini pro", "codex", ""}}
	outcomes := []calls.Outcome{calls.Replied, calls.Failed, calls.TimedOut, calls.LoginFailed, calls.PlanUsedUp, calls.RateLimited}
	for seed := range uint64(50) {
		rng, b := rand.New(rand.NewPCG(seed, 0)), newSwitchboard(t, c)
		for range 40 {
			role := []roles.Role{roles.ProductOwner, roles.Auditor}[rng.IntN(2)]
			b.now = b.now.Add(time.Duration(rng.IntN(10)) * time.Minute)
			if got := b.call(role, outcomes[rng.IntN(len(outcomes))], time.Hour); !slices.Contains(allowed[role], got) {
				t.Fatalf("seed %d: the %s went to %q", seed, role, got)
			}
		}
	}
}

func TestFlagsReplaceTheDefaultAgent(t *testing.T) {
	t.Parallel()
	configured := config.Settings{Config: config.Config{
		Agent: "claude", Effort: "high",
		Roles: map[roles.Role]config.AgentChoice{roles.Critic: {Agent: "gemini"}, roles.Verifier: {Model: "haiku"}},
	}}
	for _, c := range []struct {
		flags []config.Flags
		want  string
	}{
		{nil, "[claude sonnet high claude haiku high gemini]"},
		{[]config.Flags{{Model: "opus"}, {Agent: "claude"}}, "[claude opus high claude haiku high gemini]"},
		{[]config.Flags{{Model: "opus"}, {Agent: "codex"}}, "[codex codex gemini]"},
		{[]config.Flags{{Agent: "codex", Model: "mini"}, {}}, "[codex mini codex mini gemini]"},
	} {
		s := configured
		for _, flags := range c.flags {
			s = s.WithFlags(flags)
		}
		got := fmt.Sprint([]config.Route{s.Config.RouteOf(roles.Implementer), s.Config.RouteOf(roles.Verifier), s.Config.RouteOf(roles.Critic)})
		if got != c.want {
			t.Errorf("with %+v the routes are %s, want %s", c.flags, got, c.want)
		}
	}
}

func TestPriced(t *testing.T) {
	t.Parallel()
	c := config.Config{Prices: map[string]config.Price{
		"named": {Input: 2, Output: 10, CacheRead: new(0.5), CacheWrite: new(4.0)}, "asked": {Input: 1, Output: 1}, "local": {},
		"free-cache": {Input: 1, Output: 1, CacheRead: new(0.0)},
	}}
	tokens := calls.Usage{InputTokens: 3e6, CacheWriteTokens: 1e6, CacheReadTokens: 4e6, OutputTokens: 1e6}
	named := tokens
	named.Model = "named"
	for _, call := range []struct {
		started sprints.CallStarted
		usage   calls.Usage
		want    string
	}{
		{sprints.CallStarted{Agent: "local", Model: "asked"}, named, "20"},
		{sprints.CallStarted{Agent: "local", Model: "asked"}, tokens, "8"},
		{sprints.CallStarted{Agent: "local", Model: "other"}, tokens, "0"},
		{sprints.CallStarted{Agent: "free-cache"}, tokens, "4"},
		{sprints.CallStarted{Agent: "codex"}, tokens, "unpriced"},
		{sprints.CallStarted{Agent: "local"}, calls.Usage{}, "unpriced"},
		{sprints.CallStarted{Model: "asked"}, calls.Usage{InputTokens: -5}, "unpriced"},
		{sprints.CallStarted{Model: "asked"}, calls.Usage{CostUSD: new(0.5), InputTokens: 9e6}, "0.5"},
	} {
		got := "unpriced"
		if cost := sprints.Priced(c, call.started, call.usage).CostUSD; cost != nil {
			got = fmt.Sprint(*cost)
		}
		if got != call.want {
			t.Errorf("%+v on %+v costs %s, want %s", call.usage, call.started, got, call.want)
		}
	}
}
