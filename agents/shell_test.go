package agents_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// The profile resets PATH, as Debian's does, and GITHUB_SHA is how a CLI recognizes GitHub Actions.
func TestRealShellHasTheJobsEnvironment(t *testing.T) {
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) {
			req := realRequest(t, s.cli, agenttest.Steps(agenttest.Shell("project-tool")))
			venv, home := filepath.Join(req.Dir, ".venv"), t.TempDir()
			gittest.Write(t, venv, gittest.Files{"bin/project-tool": "#!/bin/sh\necho \"$SCRUM_PORT $VIRTUAL_ENV\"\n"})
			gittest.Write(t, home, gittest.Files{".profile": "PATH=/usr/bin:/bin\n"})
			req.Env = req.Env.With("PATH="+venv+"/bin:"+req.Env.Get("PATH"), "VIRTUAL_ENV="+venv, "SCRUM_PORT=20010", "HOME="+home,
				"GITHUB_ACTIONS=true", "GITHUB_SHA=1234567", "SURFACE=Github")

			if reply := run(t.Context(), t, s.agent, req); !strings.Contains(reply.Report, "20010 "+venv) {
				t.Errorf("reply = %+v", reply)
			}
		})
	}
}

// A limit of seconds is quicker to see than one above the CLIs' own two minutes.
func TestRealShellTakesTheCommandTimeout(t *testing.T) {
	for _, s := range subjects {
		if s.cli != config.Claude && s.cli != config.OpenCode {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			req := realRequest(t, s.cli, agenttest.Steps(
				agenttest.Shell("sh -c 'sleep 30; touch finished'"), agenttest.Say("RESULT_verifier=PASS"),
			))
			req.CommandTimeout = 2 * time.Second

			wantOutcome(t, run(t.Context(), t, s.agent, req), calls.Replied, "")

			if _, err := os.Stat(filepath.Join(req.Dir, "finished")); err == nil {
				t.Error("the CLI waited for the command")
			}
		})
	}
}

func TestRealClaudeOffersTheCommandTimeout(t *testing.T) {
	limits := regexp.MustCompile(`default \d+, max \d+ for a foreground`)
	req := realClaude(t, func(c agenttest.Conversation) agenttest.Step { return agenttest.Say(limits.FindString(c.Request)) })
	req.CommandTimeout = 20 * time.Minute
	if reply := run(t.Context(), t, claude, req); reply.Report != "default 1200000, max 1200000 for a foreground" {
		t.Errorf("reply = %+v", reply)
	}
}

func TestRealClaudeWaitingForASuiteIsNotIdle(t *testing.T) {
	var suiteEnded string
	req := realClaude(t, func(c agenttest.Conversation) agenttest.Step {
		if _, err := os.Stat(suiteEnded); err == nil {
			return agenttest.Say("RESULT_verifier=PASS")
		}
		return agenttest.Steps(
			agenttest.Use("Bash", map[string]any{"command": "sh -c 'sleep 15; touch ended'", "run_in_background": true}),
			agenttest.Say("Waiting for the suite."),
		)(c)
	})
	suiteEnded = filepath.Join(req.Dir, "ended")
	req.Idle, req.CommandTimeout = idle, time.Minute
	if reply := run(t.Context(), t, claude, req); !strings.HasSuffix(reply.Report, "RESULT_verifier=PASS") {
		t.Errorf("reply = %+v", reply)
	}
}

// The model does as it is advised. Without advice, the suite is ended for its silence.
func TestRealGeminiFinishesASilentSuite(t *testing.T) {
	advice := regexp.MustCompile("`([^`]*)COMMAND([^`]*)`")
	req := realRequest(t, config.Gemini, func(c agenttest.Conversation) agenttest.Step {
		command := "sleep 9 && echo suite-$((1+1))"
		if around := advice.FindStringSubmatch(c.First); around != nil {
			command = around[1] + command + around[2]
		}
		return agenttest.Steps(agenttest.Shell(command))(c)
	})
	home := filepath.Join(req.Env.Get("GEMINI_CLI_HOME"), ".gemini")
	settings, _ := os.ReadFile(filepath.Join(home, "settings.json"))
	gittest.Write(t, home, gittest.Files{"settings.json": `{"tools": {"shell": {"inactivityTimeout": 5}},` + string(settings[1:])})
	req.CommandTimeout = time.Minute
	if reply := run(t.Context(), t, gemini, req); !strings.Contains(reply.Report, "suite-2") {
		t.Errorf("reply = %+v", reply)
	}
}
