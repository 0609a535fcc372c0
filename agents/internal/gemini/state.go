package gemini

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/agents/call"
)

const name = "Gemini CLI"

// LoginFix says how to log in.
const LoginFix = "run `gemini` and sign in, or set a valid GEMINI_API_KEY"

func home(env call.Env) string { return filepath.Join(env.Dir("GEMINI_CLI_HOME", ""), ".gemini") }

// StateDirs are where the CLI writes for itself.
func StateDirs(env call.Env) []string { return []string{home(env)} }

// Login looks for what the CLI would, which has no command to ask. Its settings
// may choose a login that is kept in the system's keychain.
func Login(env call.Env, _ call.Probe) call.Login {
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
