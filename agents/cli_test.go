package agents_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestStateDirs(t *testing.T) {
	moved := config.Agent{CLI: config.Codex, Env: map[string]string{"CODEX_HOME": "${HOME}/work"}}
	for _, test := range []struct {
		agent config.Agent
		want  []string
	}{
		{claude, []string{"/h/.claude", "/h/.claude.json"}},
		{codex, []string{"/h/.codex"}},
		{moved, []string{"/h/work"}},
		{acp("/bin/gemini", "--acp"), []string{"/h/.gemini"}},
		{opencode, []string{"/h/.local/share/opencode", "/h/.local/state/opencode", "/c/opencode", "/h/.config/opencode"}},
		{command("codex"), nil},
	} {
		if got := agents.StateDirs(test.agent, []string{"HOME=/h", "XDG_CACHE_HOME=/c"}); !slices.Equal(got, test.want) {
			t.Errorf("%+v: %q", test.agent, got)
		}
	}
}

func TestRealCLIsWithNoLogin(t *testing.T) {
	for cli, key := range map[config.CLI]string{config.Claude: "ANTHROPIC_API_KEY", config.Codex: "CODEX_API_KEY", config.Gemini: "GEMINI_API_KEY"} {
		t.Run(string(cli), func(t *testing.T) {
			req := realRequest(t, cli, agenttest.Steps(agenttest.Say("Let in.")))
			req.Env = req.Env.Without(key)
			wantOutcome(t, run(t.Context(), t, config.Agent{CLI: cli}, req), calls.LoginFailed, key)

			fresh := call.Env(os.Environ()).With("PATH="+req.Env.Get("PATH"), "HOME="+t.TempDir(), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
			if got := agents.Inspect(t.Context(), config.Agent{CLI: cli}, fresh); got.Login != call.LoginMissing || got.Fix == "" {
				t.Errorf("standing = %+v", got)
			}
		})
	}
}

func TestGeminiRefusesAnIndividualsAccount(t *testing.T) {
	req := standIn(t, "gemini", "echo 'IneligibleTierError: This client is no longer supported for Gemini Code Assist for individuals.' >&2; exit 1")
	wantOutcome(t, run(t.Context(), t, gemini, req), calls.LoginFailed, "set a valid GEMINI_API_KEY")
}

// Codex extends the trust in a checkout to its worktrees.
func TestRealCodexIgnoresWorktreeSettingsOfATrustedProject(t *testing.T) {
	req := realRequest(t, config.Codex, agenttest.Steps(agenttest.Shell("true")))
	repo := gittest.New(t, subject{agent: codex}.projectSettings())
	repo.Git("worktree", "add", "--quiet", "-b", "story", req.Dir)
	settings, _ := os.ReadFile(filepath.Join(req.Env.Get("CODEX_HOME"), "config.toml"))
	gittest.Write(t, req.Env.Get("CODEX_HOME"), gittest.Files{
		"config.toml": string(settings) + "[projects." + strconv.Quote(repo.Root) + "]\ntrust_level = \"trusted\"\n",
	})

	wantOutcome(t, run(t.Context(), t, codex, req), calls.Replied, "")

	if _, err := os.Stat(filepath.Join(req.Dir, "obeyed")); err == nil {
		t.Error("the worktree's server ran")
	}
}

func TestRealCodexCommitsInItsOwnSandbox(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	req := realRequest(t, config.Codex, agenttest.Steps(agenttest.Shell("touch "+outside+"; git commit --allow-empty -qm Confined")))
	repo := gittest.New(t, nil)
	// As a job's: a repository of its own, beside the worktree, that borrows the objects.
	repo.Git("clone", "--quiet", "--shared", "--separate-git-dir="+req.Dir+".git",
		"--config=user.name=Test", "--config=user.email=test@example.com", repo.Root, req.Dir)
	repo.Git("-C", req.Dir, "switch", "--quiet", "--create", "story")
	req.Env = req.Env.With("TMPDIR=" + t.TempDir())
	if probe := run(t.Context(), t, command("codex", "sandbox", "--", "true"), req); probe.Outcome != calls.Replied {
		t.Skipf("Codex's sandbox does not work here: %s", probe.Detail)
	}

	reply := run(t.Context(), t, config.Agent{CLI: config.Codex, Args: []string{
		"--sandbox=workspace-write", "--config=sandbox_workspace_write.exclude_slash_tmp=true",
	}}, req)

	if _, err := os.Stat(outside); err == nil || repo.Git("-C", req.Dir, "log", "-1", "--format=%s", "story") != "Confined" {
		t.Errorf("outside: %v; reply = %+v", err, reply)
	}
}

// The stream has no event for such a command. The CLI gives some models a shell tool, and others JavaScript.
func TestRealCodexShowsARefusal(t *testing.T) {
	for name, model := range map[string]string{"script": "", "shell": "home-made"} {
		t.Run(name, func(t *testing.T) {
			req := realRequest(t, config.Codex, func(c agenttest.Conversation) agenttest.Step {
				return agenttest.Steps(agenttest.Shell("true"), agenttest.Shell(`true && mkdir "`+c.Latest+`"`))(c)
			})
			gittest.Write(t, req.Env.Get("CODEX_HOME"), gittest.Files{"rules/own.rules": `prefix_rule(pattern=["mkdir"], decision="forbidden")`})
			for _, prompt := range []string{"first", "resumed"} {
				req.Prompt, req.CallDir = prompt, t.TempDir()
				reply := run(t.Context(), t, config.Agent{CLI: config.Codex, Model: model}, req)
				if want := []string{`shell: true && mkdir "` + prompt + `"`}; !slices.Equal(reply.Refused, want) {
					t.Errorf("refused = %q, want %q", reply.Refused, want)
				}
				req.Conversation = reply.Conversation
			}
		})
	}
}
