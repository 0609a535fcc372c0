package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints"
)

const subscription = "your ChatGPT plan"

var (
	ownProvider    = lazy.Regexp(`(?m)^\s*(model_provider|oss_provider)\s*=|^\s*\[model_providers`)
	chosenProvider = lazy.Regexp(`(?m)^\s*model_provider\s*=\s*["']([^"']*)`)
	providerFlag   = lazy.Regexp(`^(-p|--profile|--oss)|model_provider`)
)

// account asks the CLI, which overlooks a key in the environment, and does not
// know whether a provider of the user's own needs a login.
func account(agent sprints.Agent, env call.Env, probe adapter.Probe) call.Account {
	settings, _ := os.ReadFile(filepath.Join(home(env), "config.toml"))
	output, status := probe("login", "status")
	subscribed := status == 0 && strings.Contains(output, "Logged in using ChatGPT")

	found := call.Account{Login: call.LoginFound}
	switch {
	case env.Get("CODEX_API_KEY") != "":
		found.Billed = "the API key from CODEX_API_KEY"
	case subscribed:
		found.Billed, found.FlatRate = subscription, true
	case status == 0 && strings.Contains(output, "API key"):
		found.Billed = "the API key that it has stored"
	case status == 0:
	case status != 1, ownProvider().Match(settings):
		found.Login = call.LoginUnknown
	default:
		return call.Account{Login: call.LoginMissing}
	}
	if chosen := chosenProvider().FindSubmatch(settings); slices.ContainsFunc(agent.Args, providerFlag().MatchString) {
		return call.Account{Login: found.Login}
	} else if chosen != nil && string(chosen[1]) != "openai" {
		found.Billed, found.FlatRate = "your account with the provider "+string(chosen[1]), false
	}
	if subscribed && !found.FlatRate {
		found.Unused = subscription
	}
	return found
}

func mayBeFlatRate(_ sprints.Agent, env call.Env) bool { return env.Get("CODEX_API_KEY") == "" }
