package gemini

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints/config"
)

const subscription = "your Google account's plan"

var otherLogins = []string{"GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GEMINI_BASE_URL", "CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC"}

// account looks for a login where the CLI does, since the CLI has no status command.
// Its settings may choose a login that is kept in the system's keychain.
func account(_ config.Agent, env call.Env, _ adapter.Probe) call.Account {
	set := func(variable string) bool { return env.Get(variable) != "" }
	exists := func(file string) bool {
		_, err := os.Stat(filepath.Join(home(env), file))
		return err == nil
	}
	var found call.Account
	switch {
	case set("GEMINI_API_KEY"), exists("oauth_creds.json"):
		found.Login = call.LoginFound
	case exists("settings.json"), exists(".env"), exists("../.env"), slices.ContainsFunc(otherLogins, set):
		found.Login = call.LoginUnknown
	default:
		return call.Account{Login: call.LoginMissing}
	}
	switch loginKind(env) {
	case "oauth-personal":
		found.Billed, found.FlatRate = subscription, true
	case "gemini-api-key":
		found.Billed = "your Gemini API key"
	case "vertex-ai":
		found.Billed = "your Google Cloud project"
	}
	return found
}

// loginKind is the one that the settings choose, or else the environment.
func loginKind(env call.Env) string {
	switch chosen := userSettings(env).Security.Auth.SelectedType; {
	case chosen != "":
		return chosen
	case env.Get("GOOGLE_GENAI_USE_GCA") == "true":
		return "oauth-personal"
	case env.Get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return "vertex-ai"
	case env.Get("GEMINI_API_KEY") != "":
		return "gemini-api-key"
	}
	return ""
}

func mayBeFlatRate(_ config.Agent, env call.Env) bool { return loginKind(env) == "oauth-personal" }
