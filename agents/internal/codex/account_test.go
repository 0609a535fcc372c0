package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestAccountFollowsTheProviderInUse(t *testing.T) {
	const profile = "[profiles.local]\nmodel_provider = 'ollama'\n"
	loggedIn := func(...string) (string, int) { return "Logged in using ChatGPT", 0 }
	for settings, want := range map[string]string{
		"model_provider = 'openai'\n":   subscription,
		`"model_provider" = "azure"`:    "provider azure",
		profile:                         subscription,
		"profile = 'local'\n" + profile: "provider ollama",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		got := account(config.Agent{}, call.Env{"CODEX_HOME=" + dir}, loggedIn)
		if !strings.Contains(got.Billed, want) || got.FlatRate != (want == subscription) {
			t.Errorf("%q gives %+v, want %s", settings, got, want)
		}
	}
}
