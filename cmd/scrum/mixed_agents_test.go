package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

const closedOneStory = "RESULT_scrum=SPRINT_CLOSED N=1 stories=1/1 audit=PASS "

// putOnPath gives the stage a real CLI, with a scripted model behind it.
func (s *stage) putOnPath(t *testing.T, cli config.CLI, script agenttest.Script) {
	t.Helper()
	bin, env := agenttest.CLI(t, cli, script)
	s.env = call.Env(s.env).With(env...).With("PATH=" + bin + ":" + call.Env(s.env).Get("PATH"))
}

func asksImplementer(c agenttest.Conversation) bool {
	role := roleInPrompt.FindStringSubmatch(c.First)
	return role != nil && role[1] == "implementer"
}

// implementing has only a shell, which every CLI offers.
var implementing = agenttest.Steps(
	agenttest.Shell(`mkdir -p src && echo 'echo US-1' > src/US-1.sh && echo 'sh src/US-1.sh | grep -qx US-1' > tests/US-1_test.sh`),
	agenttest.Shell(`sh test.sh && git add src tests && git commit -qm "Print US-1"`),
	agenttest.Say("RESULT_implementer-US-1=DONE\n  commits=1\n  build-exit=0\n  test-exit=0\n"+
		"  test-summary=\"2/2 passed\"\n  git-log-evidence=\"Print US-1\""),
)

// reviewedByClaude sets a stage on which Claude Code plays every role but the implementer.
func reviewedByClaude(t *testing.T, implementer config.CLI) (*stage, *gittest.Repo) {
	t.Parallel()
	s, team := newStage(t), scriptedTeam("")
	s.putOnPath(t, config.Claude, func(c agenttest.Conversation) agenttest.Step {
		if asksImplementer(c) {
			t.Error("Claude Code was asked to implement")
		}
		return team(c)
	})
	repo := gittest.Open(t, s.path("repo"))
	repo.Commit("Choose the agents", gittest.Files{
		".scrum/config.yaml": "agent: claude\nroles: {implementer: " + string(implementer) + "}\nchecks: {test: sh test.sh}\n",
	})
	return s, repo
}

func TestRealCodexImplementsAndClaudeReviews(t *testing.T) {
	s, repo := reviewedByClaude(t, config.Codex)
	s.putOnPath(t, config.Codex, implementing)

	stdout, _ := s.scrum(t, 0, "Print US-1")

	if !strings.Contains(stdout, closedOneStory) || repo.Git("show", "scrum/sprint-1-close:src/US-1.sh") != "echo US-1" {
		t.Errorf("the story did not land:\n%s", stdout)
	}
	s.scrum(t, 0, "verify", "scrum/sprint-1-close")
	status, _ := s.scrum(t, 0, "status", "--json")
	var spent struct {
		USD      float64 `json:"cost_usd"`
		Unpriced int     `json:"unpriced_calls"`
	}
	if err := json.Unmarshal([]byte(status), &spent); err != nil || spent.USD == 0 || spent.Unpriced != 1 {
		t.Errorf("only Codex's call should be unpriced (%v):\n%s", err, status)
	}
}

// Gemini CLI does the most to its tools' environment: it overrides git's
// settings, and marks it so that it would not start there again.
func TestRealGeminiStartsASprintThatGeminiImplements(t *testing.T) {
	s, _ := reviewedByClaude(t, config.Gemini)
	starting := agenttest.Steps(agenttest.Shell(`scrum "Print US-1"`))
	s.putOnPath(t, config.Gemini, func(c agenttest.Conversation) agenttest.Step {
		if asksImplementer(c) {
			return implementing(c)
		}
		return starting(c)
	})

	said, err := s.command("env", "gemini", "--skip-trust", "--approval-mode=yolo", "--prompt=Run a sprint.").CombinedOutput()

	if err != nil || !strings.Contains(string(said), closedOneStory) {
		t.Errorf("%v:\n%s", err, said)
	}
}
