package agents_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	claudePlan = `{"claudeAiOauth": {"accessToken": "dummy", "refreshToken": "dummy", "expiresAt": 99999999999999, "scopes": ["user:inference"], "subscriptionType": "max"}}`
	// The id_token is an unsigned one with no claims.
	codexPlan = `{"auth_mode": "chatgpt", "tokens": {"id_token": "e30.e30.e30", "access_token": "dummy", "refresh_token": "dummy"}, "last_refresh": "2999-01-01T00:00:00Z"}`
)

func TestRealCLIsSayWhoIsBilled(t *testing.T) {
	// Should a CLI want to ask its vendor about a made-up login, it gets no further than this.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	claudeHome := gittest.Files{".claude/.credentials.json": claudePlan}
	for name, test := range map[string]struct {
		agent            config.Agent
		home             gittest.Files
		variable, billed string
		flatRate, unused bool
	}{
		"claude-plan":       {agent: claude, home: claudeHome, billed: "Claude subscription", flatRate: true},
		"claude-token":      {agent: claude, variable: "CLAUDE_CODE_OAUTH_TOKEN", billed: "Claude subscription", flatRate: true},
		"claude-key":        {agent: claude, variable: "ANTHROPIC_API_KEY", billed: "ANTHROPIC_API_KEY"},
		"claude-both":       {agent: claude, home: claudeHome, variable: "ANTHROPIC_API_KEY", billed: "ANTHROPIC_API_KEY", unused: true},
		"claude-gateway":    {agent: claude, home: claudeHome, variable: "ANTHROPIC_AUTH_TOKEN", billed: "ANTHROPIC_AUTH_TOKEN", unused: true},
		"claude-enterprise": {agent: claude, home: gittest.Files{".claude/.credentials.json": strings.Replace(claudePlan, "max", "enterprise", 1)}, billed: "Enterprise"},
		"codex-plan":        {agent: codex, home: gittest.Files{".codex/auth.json": codexPlan}, billed: "ChatGPT plan", flatRate: true},
		"codex-stored-key":  {agent: codex, home: gittest.Files{".codex/auth.json": `{"OPENAI_API_KEY": "dummy"}`}, billed: "API key"},
		"codex-both":        {agent: codex, home: gittest.Files{".codex/auth.json": codexPlan}, variable: "CODEX_API_KEY", billed: "CODEX_API_KEY", unused: true},
		"gemini-key":        {agent: gemini, variable: "GEMINI_API_KEY", billed: "API key"},
		"gemini-plan": {agent: gemini, variable: "GEMINI_API_KEY", billed: "Google account", flatRate: true,
			home: gittest.Files{".gemini/settings.json": `{"security": {"auth": {"selectedType": "oauth-personal"}}}`}},
		"opencode-plan": {agent: config.Agent{CLI: config.OpenCode, Model: "openai/any"}, billed: "plan with openai", flatRate: true,
			home: gittest.Files{".local/share/opencode/auth.json": `{"openai": {"type": "oauth", "access": "dummy", "refresh": "dummy", "expires": 99999999999999}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bin, _ := agenttest.CLI(t, test.agent.CLI, nil)
			home := t.TempDir()
			gittest.Write(t, home, test.home)
			env := []string{
				"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + home, "HTTPS_PROXY=" + proxy.URL,
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1",
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
			}
			if test.variable != "" {
				env = append(env, test.variable+"=dummy")
			}

			got := agents.Inspect(t.Context(), test.agent, env)

			if !strings.Contains(got.Billed, test.billed) || got.FlatRate != test.flatRate || (got.Unused != "") != test.unused {
				t.Errorf("standing = %+v", got)
			}
			if flatRate := agents.FlatRate(t.Context(), test.agent, env); flatRate != test.flatRate {
				t.Errorf("FlatRate = %v", flatRate)
			}
		})
	}
}
