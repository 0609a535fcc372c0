package opencode

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

// subscriptions are the providers whose OAuth login is a plan. Others use OAuth only to hand out a key.
var subscriptions = []string{"openai", "github-copilot", "anthropic"}

// account asks the CLI for the models that it can use. It lists some of its vendor's
// own with or without a login, so those prove nothing.
func account(agent config.Agent, env call.Env, probe adapter.Probe) call.Account {
	found := call.Account{Login: call.LoginUnknown}
	if slices.ContainsFunc(models(probe), ofUsersProvider) {
		found.Login = call.LoginFound
	}
	switch provider := providerOf(agent, env); {
	case mayBeFlatRate(agent, env):
		found.Billed, found.FlatRate = "your plan with "+provider, true
	case provider != "":
		found.Billed = "your account with the provider " + provider
	}
	return found
}

func mayBeFlatRate(agent config.Agent, env call.Env) bool {
	var logins map[string]struct{ Type string }
	_ = adapter.ReadSettings(os.DirFS(dirsIn(env).data), "auth.json", &logins) // Without it, a key is billed.
	provider := providerOf(agent, env)
	return logins[provider].Type == "oauth" && slices.Contains(subscriptions, provider)
}

// providerOf is empty where the CLI or the agent's arguments choose the model.
func providerOf(agent config.Agent, env call.Env) string {
	if adapter.ChoosesModel(agent.Args) {
		return ""
	}
	provider, _, _ := strings.Cut(cmp.Or(agent.Model, defaultModel(env)), "/")
	return provider
}

// defaultModel is the one that the user's settings name, if they do.
func defaultModel(env call.Env) string {
	var user struct{ Model string }
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		_ = adapter.ReadSettings(os.DirFS(dirsIn(env).config), name, &user) // The CLI reports a broken file.
	}
	return user.Model
}
