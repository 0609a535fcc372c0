package sprints_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

// switchboard plays calls on one open sprint, with a clock of its own.
type switchboard struct {
	*testing.T
	state sprints.State
	now   time.Time
}

func newSwitchboard(t *testing.T, c sprints.Config) *switchboard {
	b := &switchboard{T: t, now: time.Unix(1e9, 0)}
	b.record(sprints.Opened{Charter: sprints.Charter{ID: "sprint-1", Branch: "b", Base: "base", Settings: sprints.Settings{Config: c}}})
	return b
}

func (b *switchboard) record(fact sprints.Fact) {
	b.Helper()
	b.state = apply(b, b.state, sprints.Event{Time: b.now, Fact: fact})
}

// call returns the route that a call of the role took, or "" if there was none.
func (b *switchboard) call(role sprints.Role, outcome sprints.Outcome, wait time.Duration) string {
	b.Helper()
	seat := sprints.Seat{Role: role}
	route, ok := b.state.Route(seat, b.now)
	if !ok {
		return ""
	}
	id := sprints.CallID(fmt.Sprint(b.state.Calls))
	b.record(sprints.CallStarted{ID: id, Seat: seat, Agent: route.Name})
	b.record(sprints.CallFinished{ID: id, Result: sprints.CallResult{Reply: sprints.Reply{Outcome: outcome, RetryAt: b.now.Add(wait)}}})
	return route.String()
}

func TestFallback(t *testing.T) {
	t.Parallel()
	type step struct {
		// after is the time that passes first, and wait what a limit asks for.
		after, wait time.Duration
		want        string
		outcome     sprints.Outcome
	}
	const first, second, hour = "claude sonnet", "codex high", time.Hour
	thrice := func(s step) []step { return []step{s, s, s} }
	for name, steps := range map[string][]step{
		"a plan renews": {{0, hour, first, sprints.PlanUsedUp}, {0, 0, second, sprints.Replied}, {hour, 0, first, sprints.Replied}},
		"the first back is awaited": {
			{0, hour, first, sprints.PlanUsedUp}, {0, 2 * hour, second, sprints.PlanUsedUp}, {0, 0, first, sprints.Replied},
		},
		"a brief limit is waited out": {{0, time.Minute, first, sprints.RateLimited}, {0, 0, first, sprints.Replied}},
		"a lasting one is not":        append(thrice(step{0, time.Minute, first, sprints.RateLimited}), step{0, 0, second, sprints.Replied}),
		"a failing CLI is tried again later": append(thrice(step{0, 0, first, sprints.Failed}),
			step{0, 0, second, sprints.Replied}, step{0, 0, second, sprints.Replied}, step{hour, 0, first, sprints.Replied}),
		"timeouts count against one question only": append(thrice(step{0, 0, first, sprints.TimedOut}),
			step{0, 0, second, sprints.Replied}, step{0, 0, first, sprints.Replied}),
		"each has three tries": slices.Concat(thrice(step{0, 0, first, sprints.Failed}), thrice(step{0, 0, second, sprints.Disconnected}), []step{{after: hour}}),
	} {
		t.Run(name, func(t *testing.T) {
			b := newSwitchboard(t, sprints.Config{Agent: "claude", Fallback: []sprints.Casting{{Agent: "codex", Effort: "high"}}})
			for i, s := range steps {
				b.now = b.now.Add(s.after)
				if got := b.call(sprints.ProductOwner, s.outcome, s.wait); got != s.want {
					t.Fatalf("call %d went to %q, want %q", i+1, got, s.want)
				}
			}
		})
	}
}

// Whatever goes wrong, a call goes to its role's agent or a fallback, with no other agent's model.
func TestRoutesStayWithTheChosen(t *testing.T) {
	t.Parallel()
	c := sprints.Config{
		Agent: "claude", Model: "haiku",
		Agents:   map[string]sprints.Agent{"unchosen": {CLI: sprints.OpenCode}},
		Roles:    map[sprints.Role]sprints.Casting{sprints.Auditor: {Agent: "gemini", Model: "pro"}},
		Fallback: []sprints.Casting{{Agent: "codex"}},
	}
	allowed := map[sprints.Role][]string{sprints.ProductOwner: {"claude haiku", "codex", ""}, sprints.Auditor: {"gemini pro", "codex", ""}}
	outcomes := []sprints.Outcome{sprints.Replied, sprints.Failed, sprints.TimedOut, sprints.LoginFailed, sprints.PlanUsedUp, sprints.RateLimited}
	for seed := range uint64(50) {
		rng, b := rand.New(rand.NewPCG(seed, 0)), newSwitchboard(t, c)
		for range 40 {
			role := []sprints.Role{sprints.ProductOwner, sprints.Auditor}[rng.IntN(2)]
			b.now = b.now.Add(time.Duration(rng.IntN(10)) * time.Minute)
			if got := b.call(role, outcomes[rng.IntN(len(outcomes))], time.Hour); !slices.Contains(allowed[role], got) {
				t.Fatalf("seed %d: the %s went to %q", seed, role, got)
			}
		}
	}
}

func TestFlagsReplaceTheDefaultAgent(t *testing.T) {
	t.Parallel()
	configured := sprints.Settings{Config: sprints.Config{
		Agent: "claude", Effort: "high",
		Roles: map[sprints.Role]sprints.Casting{sprints.Critic: {Agent: "gemini"}, sprints.Verifier: {Model: "haiku"}},
	}}
	for _, c := range []struct {
		flags []sprints.Flags
		want  string
	}{
		{nil, "[claude sonnet high claude haiku high gemini]"},
		{[]sprints.Flags{{Model: "opus"}, {Agent: "claude"}}, "[claude opus high claude haiku high gemini]"},
		{[]sprints.Flags{{Model: "opus"}, {Agent: "codex"}}, "[codex codex gemini]"},
		{[]sprints.Flags{{Agent: "codex", Model: "mini"}, {}}, "[codex mini codex mini gemini]"},
	} {
		s := configured
		for _, flags := range c.flags {
			s = s.WithFlags(flags)
		}
		got := fmt.Sprint([]sprints.Route{s.Config.RouteOf(sprints.Implementer), s.Config.RouteOf(sprints.Verifier), s.Config.RouteOf(sprints.Critic)})
		if got != c.want {
			t.Errorf("with %+v the routes are %s, want %s", c.flags, got, c.want)
		}
	}
}

func TestPriced(t *testing.T) {
	t.Parallel()
	c := sprints.Config{Prices: map[string]sprints.Price{
		"named": {Input: 2, Output: 10, CacheRead: new(0.5), CacheWrite: new(4.0)}, "asked": {Input: 1, Output: 1}, "local": {},
		"free-cache": {Input: 1, Output: 1, CacheRead: new(0.0)},
	}}
	tokens := sprints.Usage{InputTokens: 3e6, CacheWriteTokens: 1e6, CacheReadTokens: 4e6, OutputTokens: 1e6}
	named := tokens
	named.Model = "named"
	for _, call := range []struct {
		started sprints.CallStarted
		usage   sprints.Usage
		want    string
	}{
		{sprints.CallStarted{Agent: "local", Model: "asked"}, named, "20"},
		{sprints.CallStarted{Agent: "local", Model: "asked"}, tokens, "8"},
		{sprints.CallStarted{Agent: "local", Model: "other"}, tokens, "0"},
		{sprints.CallStarted{Agent: "free-cache"}, tokens, "4"},
		{sprints.CallStarted{Agent: "codex"}, tokens, "unpriced"},
		{sprints.CallStarted{Agent: "local"}, sprints.Usage{}, "unpriced"},
		{sprints.CallStarted{Model: "asked"}, sprints.Usage{InputTokens: -5}, "unpriced"},
		{sprints.CallStarted{Model: "asked"}, sprints.Usage{CostUSD: new(0.5), InputTokens: 9e6}, "0.5"},
	} {
		got := "unpriced"
		if cost := c.Priced(call.started, call.usage).CostUSD; cost != nil {
			got = fmt.Sprint(*cost)
		}
		if got != call.want {
			t.Errorf("%+v on %+v costs %s, want %s", call.usage, call.started, got, call.want)
		}
	}
}
