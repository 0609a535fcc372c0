package agents_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func script(text string) config.Agent {
	return config.Agent{Command: []string{"sh", "-c", text}}
}

func TestCommandGetsThePromptAndItsVariables(t *testing.T) {
	t.Parallel()
	agent := script(`cat; echo " $SCRUM_ROLE,$SCRUM_SPRINT,$SCRUM_STORY,$SCRUM_PORT,${SCRUM_NUDGE-unset}"`)
	req := request(t)
	req.Role = roles.Implementer
	req.Env = append(req.Env, "SCRUM_PORT=20010", "SCRUM_NUDGE=1", "SCRUM_STORY=US-9")
	if got := run(t.Context(), t, agent, req).Report; got != "Verify the story. implementer,sprint-3,US-1,20010,unset\n" {
		t.Errorf("report = %q", got)
	}
	req.Role, req.Story, req.Nudge = roles.Auditor, "", true
	if got := run(t.Context(), t, agent, req).Report; got != "Verify the story. sprint-auditor,sprint-3,,20010,1\n" {
		t.Errorf("report = %q", got)
	}
}

func TestCommandOutcomes(t *testing.T) {
	t.Parallel()
	const (
		usage   = `echo '{"cost_usd": 0.25, "input_tokens": 7}' >"$SCRUM_USAGE_FILE"; `
		verdict = `echo RESULT_verifier=PASS; `
		hang    = `sleep 600`
		short   = 3 * time.Second
	)
	tests := map[string]struct {
		script        string
		timeout, idle time.Duration
		outcome       calls.Outcome
		detail        string
	}{
		"no verdict":               {script: `echo hello`, outcome: calls.Replied},
		"speaks of rate limits":    {script: `echo 429 rate limit; echo 429 rate limit >&2`, outcome: calls.Replied},
		"fails":                    {script: `echo out of tea >&2; exit 3`, outcome: calls.Failed, detail: "exited with status 3: out of tea"},
		"fails after its verdict":  {script: verdict + `exit 1`, outcome: calls.Failed, detail: "status 1"},
		"rate-limited":             {script: `exit 75`, outcome: calls.RateLimited},
		"too slow":                 {script: hang, timeout: short, outcome: calls.TimedOut, detail: "after 3s (timeouts.agent)"},
		"silent":                   {script: hang, idle: short, outcome: calls.TimedOut, detail: "silent for 3s (timeouts.idle)"},
		"too slow after a verdict": {script: verdict + hang, timeout: short, outcome: calls.Replied},
		"silent after a verdict":   {script: verdict + hang, idle: short, outcome: calls.Replied},
		"interrupted":              {script: `touch ready; ` + hang, outcome: calls.Interrupted},
		"interrupted when done":    {script: verdict + `touch ready; ` + hang, outcome: calls.Replied},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			req := request(t)
			req.Timeout, req.Idle = test.timeout, test.idle
			reply := run(untilReady(t, req), t, script(usage+test.script), req)
			wantOutcome(t, reply, test.outcome, test.detail)
			if diff := cmp.Diff(calls.Usage{CostUSD: new(0.25), InputTokens: 7}, reply.Usage); diff != "" {
				t.Errorf("usage (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCommandSaysWhenToRetry(t *testing.T) {
	t.Parallel()
	req := request(t)
	began := time.Now()
	reply := run(t.Context(), t, script(`echo '{"retry_after_s": 3600}' >"$SCRUM_USAGE_FILE"; exit 75`), req)
	if reply.RetryAt.Before(began.Add(59*time.Minute)) || reply.RetryAt.After(time.Now().Add(time.Hour)) {
		t.Errorf("retry at %s, after a start at %s", reply.RetryAt, began)
	}
	if again := run(t.Context(), t, script(`exit 75`), req); !again.RetryAt.IsZero() {
		t.Errorf("the earlier call's usage file was read: %+v", again)
	}
}

func TestLongReportKeepsItsEnds(t *testing.T) {
	t.Parallel()
	for _, size := range []int{100_000, 999_000, 8_000_000} {
		req := request(t)
		reply := run(t.Context(), t, script(fmt.Sprintf(`echo first; yes 'Some idle chatter' | head -n %d; echo RESULT_verifier=PASS`, size/18)), req)
		wantOutcome(t, reply, calls.Replied, "")
		for _, part := range []string{process.StdoutPath(req.CallDir), "first\n", "left out", "chatter\nRESULT_verifier=PASS\n"} {
			if !strings.Contains(reply.Report, part) {
				t.Errorf("the report of %d bytes lacks %q", size, part)
			}
		}
		if len(reply.Report) > sprints.MaxStoryReport {
			t.Errorf("of %d bytes, the report has %d", size, len(reply.Report))
		}
	}
}

func TestCallThatNeverStartedIsFree(t *testing.T) {
	t.Parallel()
	missing := run(t.Context(), t, config.Agent{Command: []string{"no-such-agent"}}, request(t))
	wantOutcome(t, missing, calls.Failed, "cannot start no-such-agent: it is not on the PATH")

	unknown := run(t.Context(), t, config.Agent{CLI: "hal"}, request(t))
	wantOutcome(t, unknown, calls.Failed, `"hal" is not a supported CLI`)

	lost, err := agents.Collect(t.Context(), script(`true`), request(t))
	if err != nil {
		t.Fatal(err)
	}
	wantOutcome(t, lost, calls.Interrupted, "before it started")

	for _, reply := range []calls.Reply{missing, unknown, lost} {
		if cost := reply.Usage.CostUSD; cost == nil || *cost != 0 {
			t.Errorf("%s: cost = %v", reply.Detail, cost)
		}
	}
}
