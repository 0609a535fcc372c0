package agents_test

import (
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// These tests cover what only Claude Code does. The contract has the rest.

func realClaude(t *testing.T, script agenttest.Script) call.Request {
	t.Helper()
	return realRequest(t, config.Claude, script)
}

func TestRealClaudeShowsARefusal(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "a")
	req := realClaude(t, agenttest.Steps(agenttest.Use("Write", map[string]string{"file_path": outside, "content": "x"})))
	reply := run(t.Context(), t, claude, req)
	if len(reply.Refused) != 1 || reply.Refused[0] != "Write: "+outside {
		t.Errorf("refused = %q", reply.Refused)
	}
}

func TestRealClaudeStopsAtItsLimit(t *testing.T) {
	req := realClaude(t, func(agenttest.Conversation) agenttest.Step { return agenttest.Shell("true") })
	req.LimitUSD = 0.01
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, calls.OverLimit, "budget")
	subjects[0].wantBilled(t, reply, 2)
}

func TestRealClaudeIsStoppedAtABadLogin(t *testing.T) {
	var tries atomic.Int32
	req := realClaude(t, func(agenttest.Conversation) agenttest.Step {
		tries.Add(1)
		return agenttest.Fail(http.StatusUnauthorized, 0)
	})
	req.Env = req.Env.Without("CLAUDE_CODE_MAX_RETRIES")
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, calls.LoginFailed, "claude auth login")
	subjects[0].wantBilled(t, reply, 0)
	if tries.Load() > 5 {
		t.Errorf("sat through %d tries", tries.Load())
	}
}

// idle leaves the CLI time to start on a busy machine.
const idle = 10 * time.Second

func TestRealClaudeWaitingOnARateLimitIsNotIdle(t *testing.T) {
	var tries atomic.Int32
	req := realClaude(t, func(agenttest.Conversation) agenttest.Step {
		if tries.Add(1) == 1 {
			return agenttest.Fail(http.StatusTooManyRequests, idle+2*time.Second)
		}
		return agenttest.Say("Through.")
	})
	req.Idle = idle
	wantOutcome(t, run(t.Context(), t, claude, req), calls.Replied, "")
}

func TestRealClaudeRunningAToolIsNotIdle(t *testing.T) {
	req := realClaude(t, agenttest.Steps(agenttest.Shell("sh -c 'sleep 15'; echo rested")))
	req.Idle = idle
	if reply := run(t.Context(), t, claude, req); reply.Report != "rested" {
		t.Errorf("reply = %+v", reply)
	}
}

func TestRealClaudeThatNeverExitsKeepsItsResult(t *testing.T) {
	req := realClaude(t, agenttest.Steps(
		agenttest.Use("Bash", struct {
			Command    string `json:"command"`
			Background bool   `json:"run_in_background"`
		}{"sleep 600", true}),
		agenttest.Say("RESULT_verifier=PASS"),
	))
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, calls.Replied, "")
	subjects[0].wantBilled(t, reply, 2)
}
