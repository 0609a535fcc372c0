package gemini

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/adapter"
	"github.com/scrum-cli/scrum/sprints"
)

// CLI describes Gemini CLI.
var CLI = adapter.CLI{
	Package:          "@google/gemini-cli",
	Tested:           "0.72.0",
	New:              func(a sprints.Agent) adapter.Adapter { return Agent(a) },
	StateDirs:        stateDirs,
	State:            state,
	SessionVariables: sessionVariables,
	Login:            login,
	LoginFix:         loginFix,
}

const name = "Gemini CLI"

const loginFix = "run `gemini` and sign in, or set a valid GEMINI_API_KEY"

func sessionVariables(call.Env) []string {
	return []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_TRUST_WORKSPACE"}
}

// login looks for what the CLI would, which has no command to ask. Its settings
// may choose a login that is kept in the system's keychain.
func login(env call.Env, _ adapter.Probe) call.Login {
	set := func(variable string) bool { return env.Get(variable) != "" }
	exists := func(file string) bool {
		_, err := os.Stat(filepath.Join(home(env), file))
		return err == nil
	}
	switch {
	case set("GEMINI_API_KEY"), exists("oauth_creds.json"):
		return call.LoginFound
	case exists("settings.json"), exists(".env"), exists("../.env"), slices.ContainsFunc(otherLogins, set):
		return call.LoginUnknown
	}
	return call.LoginMissing
}

var otherLogins = []string{"GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GEMINI_BASE_URL", "CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC"}
