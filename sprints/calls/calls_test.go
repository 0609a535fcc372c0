package calls_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// player makes calls on a ledger, with a clock of its own.
type player struct {
	budget calls.Budget
	now    time.Time
}

func newPlayer(c config.Config) *player {
	return &player{budget: calls.Budget{Settings: config.Settings{Config: c}}, now: time.Unix(1e9, 0)}
}

func (p *player) request(role roles.Role) calls.Request {
	return calls.Request{Budget: p.budget, Assignee: calls.Assignee{Role: role}}
}

// call returns the route that a call of the role took, or "" if there was none.
func (p *player) call(role roles.Role, outcome calls.Outcome, wait time.Duration) string {
	route, ok := p.request(role).Route(p.now)
	if !ok {
		return ""
	}
	p.budget.Begin(calls.Start{ID: "call", Assignee: calls.Assignee{Role: role}, Agent: route.Name}, p.now)
	result := calls.Result{Reply: calls.Reply{Outcome: outcome, RetryAt: p.now.Add(wait)}}
	p.budget.Keep(p.budget.Finish("call", result, p.now))
	return route.String()
}

func TestNext(t *testing.T) {
	t.Parallel()
	const owner, retro = roles.ProductOwner, roles.RetroWriter
	times := func(n int, outcome calls.Outcome) []calls.Outcome { return slices.Repeat([]calls.Outcome{outcome}, n) }
	for name, c := range map[string]struct {
		role     roles.Role
		outcomes []calls.Outcome
		limit    time.Duration
		lack     string
		usd      float64
		want     calls.Action
	}{
		"nothing yet":             {owner, nil, 0, "", 20, calls.Ask},
		"no money":                {owner, nil, 0, "", 0.1, calls.OverBudget},
		"an answer needs none":    {owner, times(1, calls.Replied), 0, "", 0.1, calls.Answered},
		"two useless replies":     {owner, times(2, calls.Replied), 0, "a verdict", 20, calls.Nudge},
		"three":                   {owner, times(3, calls.Replied), 0, "a verdict", 20, calls.NoVerdict},
		"two failures":            {owner, times(2, calls.Failed), 0, "", 20, calls.Ask},
		"three failures":          {owner, times(3, calls.Failed), 0, "", 20, calls.AgentFailed},
		"calls cut short":         {owner, times(5, calls.Interrupted), 0, "", 20, calls.Ask},
		"a long limit":            {owner, times(1, calls.PlanUsedUp), time.Hour, "", 20, calls.Wait},
		"a retro's long limit":    {retro, times(1, calls.PlanUsedUp), time.Hour, "", 20, calls.AgentFailed},
		"a retro's brief limit":   {retro, times(1, calls.RateLimited), time.Minute, "", 20, calls.Wait},
		"a retro's refused login": {retro, times(1, calls.LoginFailed), 0, "", 20, calls.AgentFailed},
	} {
		p := newPlayer(config.Config{Agent: "claude", Budget: config.Budget{USD: c.usd}})
		for _, outcome := range c.outcomes {
			p.call(c.role, outcome, c.limit)
		}
		if got := p.request(c.role).Next(c.lack, p.now); got.Action != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

// A fallback can take every call from an agent's third limit until the retro,
// so that nothing has ended its streak when the limit lifts.
func TestRetroAsksAnAgentWhoseLimitHasLifted(t *testing.T) {
	t.Parallel()
	p := newPlayer(config.Config{Agent: "claude", Budget: config.Budget{USD: 20}})
	for range 3 {
		p.call(roles.Auditor, calls.RateLimited, time.Hour)
	}
	if next := p.request(roles.RetroWriter).Next("", p.now.Add(2*time.Hour)); next.Action != calls.Ask {
		t.Errorf("got %+v", next)
	}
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
			b := newPlayer(config.Config{Agent: "claude", Fallback: []config.AgentChoice{{Agent: "codex", Effort: "high"}}})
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
		rng, b := rand.New(rand.NewPCG(seed, 0)), newPlayer(c)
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
		started calls.Start
		usage   calls.Usage
		want    string
	}{
		{calls.Start{Agent: "local", Model: "asked"}, named, "20"},
		{calls.Start{Agent: "local", Model: "asked"}, tokens, "8"},
		{calls.Start{Agent: "local", Model: "other"}, tokens, "0"},
		{calls.Start{Agent: "free-cache"}, tokens, "4"},
		{calls.Start{Agent: "codex"}, tokens, "unpriced"},
		{calls.Start{Agent: "local"}, calls.Usage{}, "unpriced"},
		{calls.Start{Model: "asked"}, calls.Usage{InputTokens: -5}, "unpriced"},
		{calls.Start{Model: "asked"}, calls.Usage{CostUSD: new(0.5), InputTokens: 9e6}, "0.5"},
	} {
		got := "unpriced"
		if cost := call.started.Priced(c.Prices, call.usage).CostUSD; cost != nil {
			got = fmt.Sprint(*cost)
		}
		if got != call.want {
			t.Errorf("%+v on %+v costs %s, want %s", call.usage, call.started, got, call.want)
		}
	}
}

func TestOnlyTheUsersOwnDollarsEndTheDefault(t *testing.T) {
	t.Parallel()
	plansShare := config.Flags{Budget: config.Budget{USD: 12}, DefaultUSD: true}
	settings := config.Settings{DefaultUSD: true}.WithFlags(plansShare).WithFlags(config.Flags{Budget: config.Budget{Tokens: 9}})
	if !settings.DefaultUSD {
		t.Error("a master plan's share counts as the user's dollars")
	}
	settings = settings.WithFlags(config.Flags{Budget: config.Budget{USD: 20}})
	if reloaded := (config.Settings{DefaultUSD: true}).WithFlags(settings.Flags); settings.DefaultUSD || reloaded.DefaultUSD {
		t.Errorf("the user's dollars do not hold: %+v, and reloaded %+v", settings, reloaded)
	}
}

func TestACallOnASubscriptionCountsInTokens(t *testing.T) {
	t.Parallel()
	var request calls.Request
	request.Config.Prices = map[string]config.Price{"codex": {Input: 100, Output: 100}}
	call := calls.Start{Assignee: calls.Assignee{Role: roles.Implementer}, Agent: "codex"}
	for name, usage := range map[string]calls.Usage{
		"with a list price": {CostUSD: new(30.0), InputTokens: 1000},
		"with prices":       {InputTokens: 1000},
		"cut off":           {EstimatedUSD: 30, InputTokens: 1000},
		"silent":            {},
	} {
		usage.Billing = calls.FlatRate
		reply := request.Costed(call, calls.Reply{Outcome: calls.Replied, Usage: usage}, time.Time{})
		if total := (calls.Spend{}).Add(reply).Total(); total.USD != 0 || total.Tokens < 1000 {
			t.Errorf("%s: %+v", name, total)
		}
	}
}
