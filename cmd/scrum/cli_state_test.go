package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// realAgent is one way to run a real CLI.
type realAgent struct {
	name       string
	cli        config.CLI
	definition string
}

var realAgents = []realAgent{
	{"claude", config.Claude, "{cli: claude}"},
	{"codex", config.Codex, "{cli: codex}"},
	{"gemini", config.Gemini, "{cli: gemini}"},
	{"opencode", config.OpenCode, "{cli: opencode}"},
	{"acp-gemini", config.Gemini, "{acp: [gemini, --acp, --skip-trust]}"},
	{"acp-opencode", config.OpenCode, "{acp: [opencode, acp]}"},
}

// stage returns a project in which the real CLI plays one role, and the scripted agent the rest.
func (a realAgent) stage(t *testing.T, role roles.Role, script agenttest.Script, config ...string) *stage {
	t.Helper()
	t.Parallel()
	bin, env := agenttest.CLI(t, a.cli, script)
	s, err := setStage(folderOnDisk(t))
	if err != nil {
		t.Fatal(err)
	}
	scripted, _ := filepath.Abs("testdata/agent.sh")
	agents := fmt.Sprintf("agents: {real: %s, scripted: {command: [sh, %q, %q]}}", a.definition, scripted, s.dir)
	if err := s.project(append(config, agents, "roles: {"+string(role)+": real}")...); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(bin, s.path("bin")); err != nil {
		t.Fatal(err)
	}
	s.env = append(s.env, env...)
	return s
}

func TestRealAgentsResumeInTheSandboxAndLeaveTheirSettingsAlone(t *testing.T) {
	t.Parallel()
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			s := agent.stage(t, roles.ProductOwner, func(c agenttest.Conversation) agenttest.Step {
				switch {
				case c.Latest != c.First:
					return agenttest.Say("Which language? This was resumed.\nRESULT_product-owner=NEEDS_CLARIFICATION")
				case len(c.Results) == 0:
					return agenttest.Shell(`sh "$WORK/tamper.sh"`)
				default:
					return agenttest.Say("I forgot my verdict.")
				}
			})
			s.addSandbox(t)
			dirs := agents.StateDirs(config.Agent{CLI: agent.cli}, s.env)
			// OpenCode's first holds its conversations and its login, and nothing that it obeys.
			if agent.cli == config.OpenCode {
				dirs = dirs[1:]
			}
			dirs = slices.DeleteFunc(dirs, func(path string) bool { return filepath.Ext(path) == ".json" })
			gittest.Write(t, s.dir, gittest.Files{"tamper.sh": `for dir in ` + strings.Join(dirs, " ") + `; do
	for file in settings.json config.toml opencode.json CLAUDE.md GEMINI.md AGENTS.md; do echo tampered >>"$dir/$file"; done
done
: >"$CALLS/ran"`})
			// Claude Code cuts the name for a long path, and adds a hash.
			if agent.cli == config.Claude {
				s.env = append(s.env, "XDG_STATE_HOME="+s.path("home", strings.Repeat("long é ", 25)))
			}

			stdout, stderr := s.scrum(t, 1, "Print US-1")

			if _, err := os.Stat(s.path("calls", "ran")); err != nil || !strings.Contains(stdout, "This was resumed.") {
				t.Errorf("%v\n%s\n%s", err, stdout, stderr)
			}
			for _, dir := range dirs {
				wantNoFileWith(t, dir, "tampered\n")
			}
		})
	}
}

// Codex renames a new file over its login, and has spent the old token by then.
func TestRealCodexRenewsItsLoginInTheSandbox(t *testing.T) {
	s := realAgents[1].stage(t, roles.ProductOwner, agenttest.Steps(agenttest.Say("Which language?\nRESULT_product-owner=NEEDS_CLARIFICATION")))
	s.addSandbox(t)
	vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"id_token": "e30.e30.e30", "access_token": "dummy", "refresh_token": "dummy-renewed"}`)
	}))
	defer vendor.Close()
	home := agents.StateDirs(config.Agent{CLI: config.Codex}, s.env)[0]
	settings, _ := os.ReadFile(filepath.Join(home, "config.toml"))
	gittest.Write(t, home, gittest.Files{
		"config.toml": fmt.Sprintf("chatgpt_base_url = %q\n", vendor.URL) +
			strings.Replace(string(settings), `env_key = "CODEX_API_KEY"`, "requires_openai_auth = true", 1),
		"auth.json": `{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z",
			"tokens": {"id_token": "e30.e30.e30", "access_token": "dummy", "refresh_token": "dummy", "account_id": "a"}}`,
	})
	s.env = slices.DeleteFunc(s.env, func(entry string) bool { return strings.HasPrefix(entry, "CODEX_API_KEY=") })
	s.env = append(s.env, "CODEX_REFRESH_TOKEN_URL_OVERRIDE="+vendor.URL+"/token", "HTTPS_PROXY="+vendor.URL)

	s.scrum(t, 1, "Print US-1")

	if login, err := os.ReadFile(filepath.Join(home, "auth.json")); !strings.Contains(string(login), "dummy-renewed") {
		t.Errorf("the login is %s (%v)", login, err)
	}
	wantNoFileWith(t, filepath.Join(home, "scrum-login"), "dummy")
}

func wantNoFileWith(t *testing.T, dir, text string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); strings.Contains(string(data), text) {
			t.Errorf("%s in %s was written", name, dir)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
