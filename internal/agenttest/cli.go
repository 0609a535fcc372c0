package agenttest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

// CLI returns a directory that holds only that real CLI and what starts it, to put
// on PATH, and the variables that point it at a scripted model with a dummy key,
// scratch settings and no other traffic. It retries little, so that a failure is
// quick.
//
// The CLI is the one that install.sh put where SCRUM_TEST_AGENTS says, and never
// one that is on the PATH. Without that variable the test is skipped.
func CLI(tb testing.TB, cli config.CLI, script Script) (bin string, env []string) {
	tb.Helper()
	installed := os.Getenv("SCRUM_TEST_AGENTS")
	if installed == "" {
		tb.Skipf("needs the real %s: run `make test-agents`, which installs it and sets SCRUM_TEST_AGENTS", cli)
	}
	bin = tb.TempDir()
	for _, name := range []string{string(cli), "node"} {
		program := filepath.Join(installed, "bin", name)
		if _, err := os.Stat(program); err != nil || !filepath.IsAbs(program) {
			tb.Fatalf("SCRUM_TEST_AGENTS is %q, which is not the absolute path of a directory that install.sh filled", installed)
		}
		if err := os.Symlink(program, filepath.Join(bin, name)); err != nil {
			tb.Fatal(err)
		}
	}
	state := tb.TempDir()
	env, files := setups[cli](serveModel(tb, script), state)
	gittest.Write(tb, state, files)
	return bin, env
}

// setups give the variables of a CLI, and the files in its state directory.
var setups = map[config.CLI]func(url, state string) ([]string, gittest.Files){
	config.Claude: func(url, state string) ([]string, gittest.Files) {
		return []string{
			"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CONFIG_DIR=" + state, "CLAUDE_CODE_TMPDIR=" + state,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=1",
		}, gittest.Files{"settings.json": "{}"}
	},
	config.Codex: func(url, state string) ([]string, gittest.Files) {
		return []string{"CODEX_HOME=" + state, "CODEX_API_KEY=dummy"}, gittest.Files{"config.toml": fmt.Sprintf(codexSettings, url)}
	},
	config.Gemini: func(url, state string) ([]string, gittest.Files) {
		return []string{"GEMINI_CLI_HOME=" + state, "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy"},
			gittest.Files{".gemini/settings.json": geminiSettings}
	},
	config.OpenCode: func(url, state string) ([]string, gittest.Files) {
		return []string{
			"XDG_DATA_HOME=" + state + "/data", "XDG_STATE_HOME=" + state + "/state",
			"XDG_CACHE_HOME=" + state + "/cache", "XDG_CONFIG_HOME=" + state + "/config",
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
		}, gittest.Files{"config/opencode/opencode.json": fmt.Sprintf(openCodeSettings, url)}
	},
}

const codexSettings = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`

const geminiSettings = `{
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
	"privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false},
	"model": {"name": "gemini-2.5-pro"},
	"security": {"auth": {"selectedType": "gemini-api-key"}}
}`

// OpenCode speaks Anthropic's API here. Its prices come to those of Claude Code's default model.
const openCodeSettings = `{
	"autoupdate": false, "share": "disabled", "model": "scripted/usual", "enabled_providers": ["scripted"],
	"provider": {"scripted": {
		"npm": "@ai-sdk/anthropic",
		"options": {"baseURL": "%s/v1", "apiKey": "dummy"},
		"models": {
			"usual": {"cost": {"input": 4, "output": 20, "cache_read": 0.2, "cache_write": 5}, "limit": {"context": 200000, "output": 8000}},
			"home-made": {"limit": {"context": 200000, "output": 8000}, "variants": {"low": {"effort": "low"}, "high": {"effort": "high"}}}
		}
	}}
}`
