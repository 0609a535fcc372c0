package claude

import (
	"os"
	"strings"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/sprints/config"
)

const subscription = "your Claude subscription"

// authStatus is what `claude auth status` prints.
type authStatus struct {
	LoggedIn     *bool  `json:"loggedIn"`
	Method       string `json:"authMethod"`
	Provider     string `json:"apiProvider"`
	KeySource    string `json:"apiKeySource"`
	Subscription string `json:"subscriptionType"`
}

// account asks the CLI.
func account(_ config.Agent, env call.Env, probe adapter.Probe) call.Account {
	output, _ := probe("auth", "status")
	status, _ := events.Decode[authStatus]([]byte(output))
	switch {
	case status.LoggedIn == nil:
		return call.Account{Login: call.LoginUnknown}
	case !*status.LoggedIn:
		return call.Account{Login: call.LoginMissing}
	}
	found := call.Account{Login: call.LoginFound}
	found.Billed, found.FlatRate = status.billed(env)
	if found.Billed != "" && !found.FlatRate && status.Method != "claude.ai" && hasSubscription(env) {
		found.Unused = subscription
	}
	return found
}

func (s authStatus) billed(env call.Env) (who string, flatRate bool) {
	switch {
	case s.Provider != "" && s.Provider != "firstParty":
		return "your account with " + s.Provider, false
	case s.KeySource != "" && s.KeySource != "none":
		return "the API key from " + s.KeySource, false
	case strings.HasPrefix(s.Method, "api_key"):
		return "an API key", false
	// The CLI calls this one an OAuth token too, but it is a gateway's.
	case env.Get("ANTHROPIC_AUTH_TOKEN") != "":
		return "the token in ANTHROPIC_AUTH_TOKEN", false
	case s.Subscription == "enterprise":
		return "your organization's Enterprise plan, which may charge by usage", false
	case s.Method == "claude.ai", s.Method == "oauth_token" && env.Get("CLAUDE_CODE_OAUTH_TOKEN") != "":
		return subscription, true
	}
	return "", false
}

// hasSubscription looks for one that a key hides, which the CLI then leaves out of its status.
func hasSubscription(env call.Env) bool {
	var stored struct {
		Login *struct{} `json:"claudeAiOauth"`
	}
	_ = adapter.ReadSettings(os.DirFS(home(env)), ".credentials.json", &stored) // A Mac has it in the keychain.
	return stored.Login != nil || env.Get("CLAUDE_CODE_OAUTH_TOKEN") != ""
}

func mayBeFlatRate(_ config.Agent, env call.Env) bool {
	return env.Get("ANTHROPIC_API_KEY") == "" && env.Get("ANTHROPIC_AUTH_TOKEN") == ""
}
