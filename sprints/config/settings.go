package config

import (
	"cmp"

	"github.com/scrum-cli/scrum/sprints/lessons"
)

// Settings are what a sprint reads from the user's checkout, once.
type Settings struct {
	Config Config `json:"config"`
	// Flags are what was given on the command line, and so outlasts a reloaded configuration.
	Flags Flags `json:"flags,omitzero"`
	// Templates are the user's own prompts and documents, by name.
	Templates map[string]string `json:"templates,omitempty"`
	// Lessons is the user's file of them, with those of earlier sprints added.
	Lessons lessons.Notebook `json:"lessons,omitempty"`
	// DefaultUSD means that the user set no budget in dollars, so that those do
	// not cap the calls that a subscription covers. FlatRateAgents were on one when the settings were read.
	DefaultUSD     bool     `json:"default_usd,omitempty"`
	FlatRateAgents []string `json:"flat_rate_agents,omitempty"`
}

// Flags override the configuration, where they are not zero.
type Flags struct {
	Budget Budget `json:"budget,omitzero"`
	Agent  string `json:"agent,omitempty"`
	Model  string `json:"model,omitempty"`
	// DefaultUSD means that Budget has what a master plan has left of the default dollars, and no figure of the user's.
	DefaultUSD bool `json:"default_usd,omitempty"`
}

// WithFlags lays flags, and earlier ones, over the configuration.
func (s Settings) WithFlags(flags Flags) Settings {
	choice := AgentChoice{Agent: flags.Agent, Model: flags.Model}
	if flags.Agent == "" || flags.Agent == s.Config.Agent {
		choice = AgentChoice{Agent: cmp.Or(flags.Agent, s.Flags.Agent), Model: cmp.Or(flags.Model, s.Flags.Model)}
	}
	if flags.Budget.USD == 0 {
		flags.DefaultUSD = s.Flags.DefaultUSD
	}
	s.Flags = Flags{Budget: flags.Budget.over(s.Flags.Budget), Agent: choice.Agent, Model: choice.Model, DefaultUSD: flags.DefaultUSD}
	s.DefaultUSD = s.DefaultUSD && (s.Flags.Budget.USD == 0 || s.Flags.DefaultUSD)

	s.Config = s.Config.withAgent(s.Flags.Agent)
	s.Config.Model = cmp.Or(s.Flags.Model, s.Config.Model)
	s.Config.Budget = s.Flags.Budget.over(s.Config.Budget)
	return s
}

func (b Budget) over(base Budget) Budget {
	return Budget{cmp.Or(b.USD, base.USD), cmp.Or(b.Tokens, base.Tokens)}
}
