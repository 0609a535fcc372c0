package agents_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// runUntil ends a call as soon as its meter shows enough.
func runUntil(t *testing.T, agent config.Agent, req call.Request, enough func(calls.Usage) bool) calls.Reply {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	req.OnUsage = func(usage calls.Usage) {
		if enough(usage) {
			cancel()
		}
	}
	reply := run(ctx, t, agent, req)
	wantOutcome(t, reply, calls.Interrupted, "")
	if !enough(reply.Usage) {
		t.Errorf("the call that was ended has the usage %+v", reply.Usage)
	}
	return reply
}

// upTo returns a recorded stream before the first line that holds the text.
func upTo(t *testing.T, name, text string) string {
	t.Helper()
	before, _, found := strings.Cut(recording(t, name), text)
	if !found {
		t.Fatalf("%s has no %s", name, text)
	}
	return before[:strings.LastIndexByte(before, '\n')+1]
}

func TestRunningCallIsMeteredFromItsStream(t *testing.T) {
	estimated := func(u calls.Usage) bool { return u.TokensEstimated && u.OutputTokens > 0 && u.CacheReadTokens > 0 }
	priced := func(u calls.Usage) bool { return u.CostUSD != nil && *u.CostUSD > 0 }
	for name, c := range map[string]struct {
		end    string
		enough func(calls.Usage) bool
	}{
		"claude/success":   {`"type":"result"`, func(u calls.Usage) bool { return u.InputTokens == 2400 && u.EstimatedUSD > 0 && u.CostUSD == nil }},
		"codex/success":    {`"turn.completed"`, estimated},
		"gemini/success":   {`"type":"result"`, estimated},
		"opencode/success": {`"reason":"stop"`, func(u calls.Usage) bool { return priced(u) && u.EstimatedUSD == *u.CostUSD }},
		"acp/gemini":       {`"stopReason"`, estimated},
		"acp/opencode":     {`"stopReason"`, priced},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, _, _ := strings.Cut(name, "/")
			agent := config.Agent{CLI: config.CLI(program)}
			if program == "acp" {
				agent = acp(program)
			}
			reply := runUntil(t, agent, standIn(t, program, replay(upTo(t, name, c.end))+"exec sleep 600"), c.enough)
			if reply.Conversation == "" {
				t.Error("the call names no conversation")
			}
		})
	}
}

func TestCommandKeepsItsSpendWhenEndedInTheMiddleOfAWrite(t *testing.T) {
	for _, left := range []string{``, `{"cost_usd": 1`, `{"cost_usd": 0}`} {
		script := fmt.Sprintf(`last='%s'
trap 'echo "$last" >"$SCRUM_USAGE_FILE"; exit 1' TERM
echo '{"cost_usd": 7}' >"$SCRUM_USAGE_FILE"
sleep 600 & wait`, left)
		runUntil(t, config.Agent{Command: []string{"sh", "-c", script}}, request(t), func(u calls.Usage) bool {
			return u.CostUSD != nil && *u.CostUSD == 7
		})
	}
}

func TestCommandsOutputIsEstimatedNoFasterThanAModelWrites(t *testing.T) {
	agent := config.Agent{Command: []string{"sh", "-c", "yes building | head -n 500000; exec sleep 600"}}
	reply := runUntil(t, agent, request(t), func(u calls.Usage) bool { return u.TokensEstimated && u.OutputTokens > 0 })
	if reply.Usage.OutputTokens > 100_000 {
		t.Errorf("usage = %+v", reply.Usage)
	}
}

// isMetered checks that a call which never ends shows its usage, and goes on in the same conversation once ended.
func (s subject) isMetered(t *testing.T) {
	req := realRequest(t, s.cli, func(c agenttest.Conversation) agenttest.Step {
		if strings.Contains(c.Latest, "Carry on.") {
			return agenttest.Say(c.First)
		}
		return agenttest.Shell(fmt.Sprintf("echo step %d; sleep 1", len(c.Results)))
	})

	cut := runUntil(t, s.agent, req, func(u calls.Usage) bool {
		if s.countsUnfinished {
			return !u.TokensEstimated && u.InputTokens >= 2*agenttest.InputTokens
		}
		return u.CostUSD != nil || u.CacheReadTokens > 20_000
	})

	req.Conversation, req.Prompt, req.CallDir = cut.Conversation, "Carry on.", t.TempDir()
	reply := run(t.Context(), t, s.agent, req)
	if reply.Outcome != calls.Replied || !strings.Contains(reply.Report, "Verify the story.") {
		t.Errorf("after %+v, the reply is %+v", cut, reply)
	}
	if s.countsUnfinished {
		s.wantBilled(t, reply, 1)
	}
}

func TestRealCodexSubagentsAreCounted(t *testing.T) {
	for _, inherits := range []string{"all", "none"} {
		t.Run(inherits, func(t *testing.T) {
			var replies atomic.Int64
			req := realRequest(t, config.Codex, func(c agenttest.Conversation) agenttest.Step {
				switch n := replies.Add(1); {
				case n < 3:
					return agenttest.Shell("true")
				case n == 3:
					return agenttest.Use("spawn_agent", map[string]string{"task_name": "helper", "message": "Help.", "fork_turns": inherits})
				case len(c.Results) == 3 && strings.Contains(c.Results[2], "helper"):
					return agenttest.Shell("sleep 3")
				default:
					return agenttest.Say("Done.")
				}
			})

			reply := run(t.Context(), t, codex, req)

			if replies.Load() != 6 {
				t.Errorf("the model gave %d replies, want five and the subagent's one", replies.Load())
			}
			subject{}.wantBilled(t, reply, replies.Load())
		})
	}
}

func TestRealGeminiSubagentIsMetered(t *testing.T) {
	req := realRequest(t, config.Gemini, func(c agenttest.Conversation) agenttest.Step {
		if c.First == "Help." {
			return agenttest.Shell(fmt.Sprintf("echo step %d; sleep 1", len(c.Results)))
		}
		return agenttest.Use("invoke_agent", map[string]string{"agent_name": "generalist", "prompt": "Help."})
	})
	runUntil(t, gemini, req, func(u calls.Usage) bool { return u.OutputTokens >= 3*agenttest.OutputTokens && !u.TokensEstimated })
	if stream, _ := os.ReadFile(process.StdoutPath(req.CallDir)); strings.Count(string(stream), `"tool_use"`) != 1 {
		t.Errorf("the call was not ended during its first subagent:\n%s", stream)
	}
}

func TestRealOpenCodeStartsNoSubagent(t *testing.T) {
	req := realRequest(t, config.OpenCode, func(c agenttest.Conversation) agenttest.Step {
		if c.First == "Help." {
			t.Error("a subagent was started")
		} else if len(c.Results) == 0 {
			return agenttest.Use("task", map[string]string{"description": "Help", "subagent_type": "general", "prompt": "Help."})
		}
		return agenttest.Say("Done.")
	})
	wantOutcome(t, run(t.Context(), t, opencode, req), calls.Replied, "")
}
