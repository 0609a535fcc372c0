package codex

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

const subscription = "your ChatGPT plan"

var providerFlag = lazy.Regexp(`^(-p|--profile|--oss)|model_provider`)

// providerSettings is what config.toml, or one of its profiles, says about providers.
type providerSettings struct {
	Chosen   string                      `toml:"model_provider"`
	Local    string                      `toml:"oss_provider"`
	Defined  map[string]any              `toml:"model_providers"`
	Profile  string                      `toml:"profile"`
	Profiles map[string]providerSettings `toml:"profiles"`
}

// readProviders ignores a broken file, which the CLI itself reports.
func readProviders(env call.Env) (settings providerSettings) {
	data, _ := os.ReadFile(filepath.Join(home(env), "config.toml"))
	_ = toml.Unmarshal([]byte(text.Decode(data)), &settings)
	return settings
}

// present reports whether a provider is named or defined, also in a profile that a flag may select.
func (s providerSettings) present() bool {
	return s.Chosen != "" || s.Local != "" || len(s.Defined) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(s.Profiles)), providerSettings.present)
}

// account asks the CLI, which ignores a key in the environment, and does not know
// whether a provider of the user's own needs a login.
func account(agent config.Agent, env call.Env, probe adapter.Probe) call.Account {
	providers := readProviders(env)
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
	case status != 1, providers.present():
		found.Login = call.LoginUnknown
	default:
		return call.Account{Login: call.LoginMissing}
	}
	if slices.ContainsFunc(agent.Args, providerFlag().MatchString) {
		return call.Account{Login: found.Login}
	}
	if chosen := cmp.Or(providers.Profiles[providers.Profile].Chosen, providers.Chosen, "openai"); chosen != "openai" {
		found.Billed, found.FlatRate = "your account with the provider "+chosen, false
	}
	if subscribed && !found.FlatRate {
		found.Unused = subscription
	}
	return found
}

func mayBeFlatRate(_ config.Agent, env call.Env) bool { return env.Get("CODEX_API_KEY") == "" }
