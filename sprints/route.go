package sprints

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Casting chooses an agent, a model and an effort. What it leaves empty stays
// as it would be otherwise.
type Casting struct {
	Agent  string `yaml:"agent" json:"agent,omitempty"`
	Model  string `yaml:"model" json:"model,omitempty"`
	Effort string `yaml:"effort" json:"effort,omitempty"`
}

// over lays the casting over another. A model and an effort belong to their
// agent, so they never carry over to a different one.
func (c Casting) over(base Casting) Casting {
	if c.Agent != "" && c.Agent != base.Agent {
		return c
	}
	return Casting{base.Agent, cmp.Or(c.Model, base.Model), cmp.Or(c.Effort, base.Effort)}
}

// Specialist is an implementer that a design may ask for by name.
type Specialist struct {
	Casting `yaml:",inline"`
	// For tells the tech lead which stories suit it.
	For string `yaml:"for" json:"for,omitempty"`
}

// Route is who takes a call.
type Route struct {
	// Name is the agent's in the configuration.
	Name string
	// Agent has the model and the effort that the call is to use.
	Agent Agent
	// Why is empty where the call goes to its role's own agent.
	Why Detour
}

// Detour is why a call does not go to its role's own agent and model.
type Detour string

// The detours.
const (
	ToSpecialist Detour = "specialist"
	ToStronger   Detour = "escalated"
	ToFallback   Detour = "fallback"
)

func (r Route) String() string {
	return strings.Join(slices.DeleteFunc([]string{r.Name, r.Agent.Model, r.Agent.Effort}, func(s string) bool { return s == "" }), " ")
}

const (
	// MaxFailures is how many calls in a row an agent may fail before it is given up.
	MaxFailures = 3
	// attemptsBeforeEscalation is how often a story fails before a stronger model takes it.
	attemptsBeforeEscalation = 2
	// benchTime is how long a failing agent is passed over for a fallback.
	benchTime = 15 * time.Minute
	// cliDefault as a model leaves the choice to the CLI's own settings.
	cliDefault = "default"
)

// Route says who takes the seat's next call. The result is false when every
// agent that the configuration allows has failed that seat too often.
//
// It only ever returns an agent that the configuration names.
func (s State) Route(seat Seat, now time.Time) (Route, bool) {
	routes := slices.DeleteFunc(s.candidates(seat), func(r Route) bool { return s.failures(seat, r.Name) >= MaxFailures })
	if len(routes) == 0 {
		return Route{}, false
	}
	// With nobody fit, the call waits for whoever is back first.
	return slices.MinFunc(routes, func(a, b Route) int {
		return later(s.Limits[a.Name].awayUntil(), now).Compare(later(s.Limits[b.Name].awayUntil(), now))
	}), true
}

// HasStandIn reports whether another agent than the call's could take its seat, now or after a limit.
func (s State) HasStandIn(call CallStarted, now time.Time) bool {
	return slices.ContainsFunc(s.candidates(call.Seat), func(r Route) bool {
		return r.Name != call.Agent && !now.Before(s.Limits[r.Name].benchedUntil) && s.failures(call.Seat, r.Name) < MaxFailures
	})
}

// candidates lists who may take a seat, best first.
func (s State) candidates(seat Seat) []Route {
	c := s.Config
	casting, why := s.seated(seat), Detour("")
	_, pinned := s.Reroutes[seat]
	if story := s.Story(seat.Story); story != nil && seat.Role == Implementer && !pinned {
		if specialist, ok := c.specialistFor(story); ok {
			casting, why = specialist.over(casting), ToSpecialist
		}
		if c.Escalate != (Casting{}) && story.failedAttempts() >= attemptsBeforeEscalation {
			casting, why = c.Escalate.over(s.seated(seat)), ToStronger
		}
	}
	routes := []Route{c.route(casting, seat.Role, why)}
	for _, fallback := range c.Fallback {
		if fallback.Agent != casting.Agent {
			routes = append(routes, c.route(fallback.over(c.lead()), seat.Role, ToFallback))
		}
	}
	return routes
}

// failures counts an agent's failed calls on a seat since the last reply there.
func (s State) failures(seat Seat, agent string) int {
	n := 0
	for _, call := range s.Thread(seat) {
		switch outcome := call.Result.Outcome; {
		case outcome == Replied:
			n = 0
		case call.Agent == agent && !outcome.CutShort():
			n++
		}
	}
	return n
}

func (s *Story) failedAttempts() int {
	n := 0
	for _, round := range s.Rounds {
		if round.counts() && round.Setback != nil {
			n++
		}
	}
	return n
}

// specialistFor ignores a name that the user did not define: a design is an agent's text.
func (c Config) specialistFor(story *Story) (Specialist, bool) {
	if story.Design == nil {
		return Specialist{}, false
	}
	specialist, ok := c.Specialists[strings.ToLower(story.Design.Specialist)]
	return specialist, ok
}

// lead is the casting of every role that has none of its own.
func (c Config) lead() Casting { return Casting{c.Agent, c.Model, c.Effort} }

func (c Config) casting(role Role) Casting { return c.Roles[role].over(c.lead()) }

// RouteOf returns a role's own route.
func (c Config) RouteOf(role Role) Route { return c.route(c.casting(role), role, "") }

// Routes lists every route that a sprint can take, with repeats.
func (c Config) Routes() []Route {
	var routes []Route
	for _, role := range Roles() {
		routes = append(routes, c.RouteOf(role))
		for _, fallback := range c.Fallback {
			routes = append(routes, c.route(fallback.over(c.lead()), role, ToFallback))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Specialists)) {
		routes = append(routes, c.route(c.Specialists[name].over(c.casting(Implementer)), Implementer, ToSpecialist))
	}
	if c.Escalate != (Casting{}) {
		routes = append(routes, c.route(c.Escalate.over(c.casting(Implementer)), Implementer, ToStronger))
	}
	return routes
}

func (c Config) route(casting Casting, role Role, why Detour) Route {
	agent := c.AgentNamed(casting.Agent)
	agent.Model, agent.Effort = cmp.Or(casting.Model, agent.Model, usualModel(agent, role)), cmp.Or(casting.Effort, agent.Effort)
	if agent.Model == cliDefault {
		agent.Model = ""
	}
	return Route{casting.Agent, agent, why}
}

// usualModel spends Claude Code's strongest model on design and audit, where a
// mistake costs most. Other CLIs have no names for a tier that outlast a release.
func usualModel(agent Agent, role Role) string {
	switch {
	case agent.CLI != Claude, slices.ContainsFunc(agent.Args, func(arg string) bool { return strings.HasPrefix(arg, "--model") }), agent.Env["ANTHROPIC_MODEL"] != "":
		return ""
	case role == TechLead, role == Auditor:
		return "opus"
	default:
		return "sonnet"
	}
}

// AgentNamed returns a name's definition. A CLI needs none.
func (c Config) AgentNamed(name string) Agent {
	if agent, ok := c.Agents[name]; ok {
		return agent
	}
	return Agent{CLI: CLI(name)}
}

// withAgent replaces the default agent, and drops the models that were chosen for the old one.
func (c Config) withAgent(name string) Config {
	if name == "" || name == c.Agent {
		return c
	}
	old := c.Agent
	c.Agent = name
	if old == "" {
		return c
	}
	c.Model, c.Effort = "", ""
	c.Roles = maps.Clone(c.Roles)
	maps.DeleteFunc(c.Roles, func(_ Role, casting Casting) bool { return casting.Agent == "" })
	c.Specialists = maps.Clone(c.Specialists)
	maps.DeleteFunc(c.Specialists, func(_ string, s Specialist) bool { return s.Agent == "" })
	if c.Escalate.Agent == "" {
		c.Escalate = Casting{}
	}
	return c
}
