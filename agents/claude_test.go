package agents_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/agents/agenttest"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/gitops/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

// realClaude returns a request that the real CLI answers with a scripted model.
func realClaude(t *testing.T, script agenttest.Script) call.Request {
	t.Helper()
	t.Parallel()
	bin, env := agenttest.Claude(t, script)
	req := request(t)
	req.Env = append(append(req.Env, env...), "PATH="+bin+":"+os.Getenv("PATH"))
	return req
}

// steps takes each step in turn, and then reports what the last tool said.
func steps(list ...agenttest.Step) agenttest.Script {
	return func(c agenttest.Conversation) agenttest.Step {
		if len(c.Results) < len(list) {
			return list[len(c.Results)]
		}
		return agenttest.Say(c.Results[len(list)-1].Output)
	}
}

// wantBilled holds that the usage is that of so many replies of the default model.
func wantBilled(t *testing.T, reply sprints.Reply, n int64) {
	t.Helper()
	want := sprints.Usage{
		CostUSD:          new(0.00608 * float64(n)),
		InputTokens:      (agenttest.InputTokens + agenttest.CacheWriteTokens) * n,
		OutputTokens:     agenttest.OutputTokens * n,
		CacheWriteTokens: agenttest.CacheWriteTokens * n,
		CacheReadTokens:  agenttest.CacheReadTokens * n,
	}
	if diff := cmp.Diff(want, reply.Usage, cmpopts.EquateApprox(0, 1e-9), cmpopts.IgnoreFields(want, "Model")); diff != "" {
		t.Errorf("usage (-want +got):\n%s", diff)
	}
}

func TestClaudeCommitsInALinkedWorktree(t *testing.T) {
	req := realClaude(t, steps(
		agenttest.Use("Write", map[string]string{"file_path": "hi.txt", "content": "hi\n"}),
		agenttest.Shell(`git add hi.txt && git commit -qm "Greet" && echo committed`),
	))
	hook := filepath.Join(t.TempDir(), "hook-ran")
	repo := gittest.New(t, gittest.Files{
		".claude/settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch ` + hook + `"}]}]}}`,
	})
	repo.Git("worktree", "add", "--quiet", "-b", "story", req.Dir)

	reply := run(t.Context(), t, claude, req)

	wantOutcome(t, reply, sprints.Replied, "")
	wantBilled(t, reply, 3)
	if got := repo.Git("show", "story:hi.txt"); got != "hi" || reply.Report != "committed" || reply.Refused != nil {
		t.Errorf("committed %q, and replied %+v", got, reply)
	}
	if _, err := os.Stat(hook); err == nil {
		t.Error("the worktree's hook ran")
	}
}

func TestClaudeResumes(t *testing.T) {
	req := realClaude(t, func(c agenttest.Conversation) agenttest.Step {
		return agenttest.Say(c.First + " | " + c.Latest)
	})
	req.Conversation = run(t.Context(), t, claude, req).Conversation
	req.Prompt, req.Folder = "Give your verdict.", t.TempDir()

	reply := run(t.Context(), t, claude, req)

	if reply.Report != "Verify the story. | Give your verdict." {
		t.Errorf("reply = %+v", reply)
	}
	wantBilled(t, reply, 1)

	req.Conversation = "00000000-0000-4000-8000-000000000000"
	reply = run(t.Context(), t, claude, req)
	wantOutcome(t, reply, sprints.Failed, "No conversation found")
	wantBilled(t, reply, 0)
}

func TestClaudeGivesASlashToTheChosenModel(t *testing.T) {
	req := realClaude(t, func(c agenttest.Conversation) agenttest.Step {
		return agenttest.Say(c.Model + " " + c.Latest)
	})
	req.Prompt = "/clear"
	reply := run(t.Context(), t, sprints.Agent{CLI: sprints.Claude, Model: "home-made", Effort: "low"}, req)
	if !strings.HasPrefix(reply.Report, "home-made ") || !strings.HasSuffix(reply.Report, "/clear") {
		t.Errorf("reply = %+v", reply)
	}
	if reply.Usage.CostUSD != nil || reply.Usage.OutputTokens != agenttest.OutputTokens {
		t.Errorf("an unknown model's usage = %+v", reply.Usage)
	}
}

func TestClaudeShowsARefusal(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "a")
	req := realClaude(t, steps(agenttest.Use("Write", map[string]string{"file_path": outside, "content": "x"})))
	reply := run(t.Context(), t, claude, req)
	if len(reply.Refused) != 1 || reply.Refused[0] != "Write: "+outside {
		t.Errorf("refused = %q", reply.Refused)
	}
}

func TestClaudeStopsAtItsLimit(t *testing.T) {
	req := realClaude(t, func(agenttest.Conversation) agenttest.Step { return agenttest.Shell("true") })
	req.LimitUSD = 0.01
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, sprints.OverLimit, "budget")
	wantBilled(t, reply, 2)
}

func TestClaudeIsStoppedAtABadLogin(t *testing.T) {
	var tries atomic.Int32
	req := realClaude(t, func(agenttest.Conversation) agenttest.Step {
		tries.Add(1)
		return agenttest.Fail(http.StatusUnauthorized, 0)
	})
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, sprints.LoginFailed, "claude auth login")
	wantBilled(t, reply, 0)
	if tries.Load() > 5 {
		t.Errorf("sat through %d tries", tries.Load())
	}
}

func TestClaudeGivesUpOnARateLimit(t *testing.T) {
	req := realClaude(t, steps(agenttest.Fail(http.StatusTooManyRequests, time.Second)))
	req.Env = append(req.Env, "CLAUDE_CODE_MAX_RETRIES=1")
	began := time.Now()
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, sprints.RateLimited, "429")
	wantBilled(t, reply, 0)
	if !reply.RetryAt.After(began) {
		t.Errorf("retry at %s", reply.RetryAt)
	}
}

// idle leaves the CLI time to start on a busy machine.
const idle = 10 * time.Second

func TestClaudeWaitingOnARateLimitIsNotIdle(t *testing.T) {
	var tries atomic.Int32
	req := realClaude(t, func(agenttest.Conversation) agenttest.Step {
		if tries.Add(1) == 1 {
			return agenttest.Fail(http.StatusTooManyRequests, idle+2*time.Second)
		}
		return agenttest.Say("Through.")
	})
	req.Idle = idle
	wantOutcome(t, run(t.Context(), t, claude, req), sprints.Replied, "")
}

func TestClaudeRunningAToolIsNotIdle(t *testing.T) {
	req := realClaude(t, steps(agenttest.Shell("sh -c 'sleep 15'; echo rested")))
	req.Idle = idle
	if reply := run(t.Context(), t, claude, req); reply.Report != "rested" {
		t.Errorf("reply = %+v", reply)
	}
}

func TestClaudeThatNeverExitsKeepsItsResult(t *testing.T) {
	req := realClaude(t, steps(
		agenttest.Use("Bash", struct {
			Command    string `json:"command"`
			Background bool   `json:"run_in_background"`
		}{"sleep 600", true}),
		agenttest.Say("RESULT_verifier=PASS"),
	))
	reply := run(t.Context(), t, claude, req)
	wantOutcome(t, reply, sprints.Replied, "")
	wantBilled(t, reply, 2)
}

func TestClaudeInterruptedLeavesNoSurvivor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can end a daemon")
	}
	req := realClaude(t, steps(agenttest.Shell("./daemon.sh")))
	gittest.Write(t, req.Dir, gittest.Files{"daemon.sh": `#!/bin/sh
(setsid sh -c 'trap "" INT TERM HUP; echo $$ >pid; touch ready; exec sleep 600' &)
sleep 600
`})

	reply := run(untilReady(t, req), t, claude, req)

	wantOutcome(t, reply, sprints.Interrupted, "")
	wantBilled(t, reply, 1)
	text, _ := os.ReadFile(filepath.Join(req.Dir, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("daemon %q survived (%v)", text, err)
	}
}
