package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// The recorded streams are those of the tested versions against a scripted
// model, which billed each reply 1000 fresh and 400 cached tokens in, and 50 out.
// A success is this command, and then this report.
const (
	recordedCommand = "echo hi > hi.txt && git add hi.txt && git commit -qm hi && echo committed"
	recordedReport  = "Done.\nRESULT_implementer=DONE"
)

func recording(tb testing.TB, name string) string {
	tb.Helper()
	adapter, file, _ := strings.Cut(name, "/")
	data, err := os.ReadFile(filepath.Join("internal", adapter, "testdata", file+".jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// standIn returns a request that a shell script answers in the place of a CLI.
func standIn(t *testing.T, program, script string) call.Request {
	t.Helper()
	bin, req := t.TempDir(), request(t)
	gittest.Write(t, bin, gittest.Files{program: "#!/bin/sh\n" + script})
	req.Env = req.Env.With("PATH=" + bin + ":" + os.Getenv("PATH"))
	return req
}

// replay is a script that prints a stream. Where that holds both sides of a
// conversation, it waits for each of the client's lines.
func replay(stream string) string {
	var script strings.Builder
	for line := range strings.Lines(stream) {
		asks := strings.Contains(line, `"method":"`) && !strings.Contains(line, `"session/update"`) && !strings.Contains(line, `"session/request_permission"`)
		if asks || strings.Contains(line, `"result":{"outcome"`) {
			script.WriteString("read -r line\n")
		} else {
			fmt.Fprintf(&script, "printf '%%s\\n' '%s'\n", strings.ReplaceAll(strings.TrimSpace(line), "'", `'\''`))
		}
	}
	return script.String()
}

// TestRecordedContract tests every adapter against what its CLI really printed, and how that exited.
func TestRecordedContract(t *testing.T) {
	twoReplies := calls.Usage{InputTokens: 2000, OutputTokens: 100, CacheReadTokens: 800}
	oneReply := calls.Usage{InputTokens: 1000, OutputTokens: 50, CacheReadTokens: 400}
	priced := func(u calls.Usage, usd float64) calls.Usage { u.CostUSD = &usd; return u }
	free := priced(calls.Usage{}, 0)
	claudes := priced(calls.Usage{InputTokens: 2400, OutputTokens: 100, CacheReadTokens: 800, CacheWriteTokens: 400}, 0.01216)
	claudesCut := priced(calls.Usage{InputTokens: 12000, OutputTokens: 70, CacheReadTokens: 4000, CacheWriteTokens: 2000}, 0.0522)

	for name, want := range map[string]struct {
		exit    int
		outcome calls.Outcome
		detail  string
		usage   calls.Usage
		retryAt string
	}{
		"claude/success":   {0, calls.Replied, "", claudes, ""},
		"codex/success":    {0, calls.Replied, "", twoReplies, ""},
		"codex/recovered":  {0, calls.Replied, "", twoReplies, ""},
		"gemini/success":   {0, calls.Replied, "", twoReplies, ""},
		"opencode/success": {0, calls.Replied, "", priced(twoReplies, 0.00774), ""},
		"acp/gemini":       {0, calls.Replied, "", twoReplies, ""},
		"acp/opencode":     {0, calls.Replied, "", priced(oneReply, 0.00774), ""},

		"claude/auth":   {1, calls.LoginFailed, "claude auth login", free, ""},
		"codex/auth":    {1, calls.LoginFailed, "codex login", free, ""},
		"gemini/auth":   {145, calls.LoginFailed, "GEMINI_API_KEY", free, ""},
		"opencode/auth": {1, calls.LoginFailed, "opencode auth login", free, ""},

		"claude/ratelimit":   {1, calls.RateLimited, "429", free, "17:08:10"},
		"codex/ratelimit":    {1, calls.RateLimited, "429", free, ""},
		"gemini/ratelimit":   {173, calls.RateLimited, "rate limit", free, "17:09:21"},
		"opencode/ratelimit": {1, calls.RateLimited, "rate limit", free, "17:06:27"},

		"claude/usagelimit": {1, calls.PlanUsedUp, "5-hour limit", free, "20:08:02"},
		"codex/usagelimit":  {1, calls.PlanUsedUp, "usage limit", free, ""},
		"gemini/usagelimit": {173, calls.PlanUsedUp, "daily quota", free, ""},

		"claude/cut":   {1, calls.Outage, "ECONNRESET", claudesCut, ""},
		"codex/cut":    {1, calls.Outage, "stream disconnected", calls.Usage{}, ""},
		"gemini/cut":   {1, calls.Outage, "terminated", calls.Usage{OutputTokens: 5, TokensEstimated: true}, ""},
		"opencode/cut": {1, calls.Outage, "Connection reset", calls.Usage{}, ""},

		"claude/budget":   {1, calls.OverLimit, "budget", claudes, ""},
		"claude/maxturns": {1, calls.OutOfTurns, "turns", claudes, ""},
		"codex/budget":    {1, calls.OutOfTurns, "budget", calls.Usage{InputTokens: 1, OutputTokens: 3, CacheReadTokens: 25005, TokensEstimated: true}, ""},
		"gemini/budget":   {53, calls.OutOfTurns, "maxSessionTurns", twoReplies, ""},

		"opencode/denied": {0, calls.Failed, "without a result", priced(oneReply, 0.00387), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, _, _ := strings.Cut(name, "/")
			agent := config.Agent{CLI: config.CLI(program)}
			if program == "acp" {
				agent = acp(program)
			}
			stream := recording(t, name)
			req := standIn(t, program, fmt.Sprintf("%sexit %d", replay(stream), want.exit))

			reply := run(t.Context(), t, agent, req)

			wantOutcome(t, reply, want.outcome, want.detail)
			if diff := cmp.Diff(want.usage, reply.Usage, cmpopts.EquateApprox(0, 1e-9), cmpopts.IgnoreFields(want.usage, "Model")); diff != "" {
				t.Errorf("usage (-want +got):\n%s", diff)
			}
			if got := reply.RetryAt.Format(time.TimeOnly); reply.RetryAt.IsZero() != (want.retryAt == "") || want.retryAt != "" && got != want.retryAt {
				t.Errorf("retry at %s, want %q", reply.RetryAt, want.retryAt)
			}
			if id, _, _ := strings.Cut(reply.Conversation, " "); id == "" || !strings.Contains(stream, `"`+id+`"`) {
				t.Errorf("conversation = %q", reply.Conversation)
			}
			if refused := name == "opencode/denied"; refused != (fmt.Sprint(reply.Refused) == "[bash: "+recordedCommand+"]") {
				t.Errorf("refused = %q", reply.Refused)
			}
			if want.outcome != calls.Replied {
				wantTranscript(t, req.CallDir, transcript.Entry{Kind: transcript.Error})
				return
			}
			wantTranscript(t, req.CallDir, transcript.Entry{Kind: transcript.ToolCall, Text: recordedCommand})
			if latest, _ := agents.Transcript(req.CallDir).Latest(); reply.Report != recordedReport || !strings.HasSuffix(latest.Text, "RESULT_implementer=DONE") {
				t.Errorf("reported %q, and the latest activity is %+v", reply.Report, latest)
			}
		})
	}
}

func TestAReportThatMentionsErrorsIsNotAFailure(t *testing.T) {
	for _, cli := range config.CLIs() {
		stream := strings.ReplaceAll(recording(t, string(cli)+"/success"), "Done.", "Invalid API key, status 429: usage limit, disconnected.")
		wantOutcome(t, run(t.Context(), t, config.Agent{CLI: cli}, standIn(t, string(cli), replay(stream))), calls.Replied, "")
	}
}

func TestArgumentsAndVariablesReachEveryCLI(t *testing.T) {
	for _, cli := range config.CLIs() {
		req := standIn(t, string(cli), `printf '[%s]' "$@" >&2; echo "$MINE|$CLAUDECODE$GEMINI_CLI_IN_SHELL$CODEX_THREAD_ID$AGENT|$CLAUDE_CODE_OAUTH_TOKEN" >&2`)
		req.Env = req.Env.With("MINE=old", "CLAUDECODE=1", "GEMINI_CLI_IN_SHELL=1", "CODEX_THREAD_ID=1", "OPENCODE=1", "AGENT=1", "CLAUDE_CODE_OAUTH_TOKEN=kept")
		agent := config.Agent{CLI: cli, Args: []string{"--own", "a b"}, Env: map[string]string{"MINE": "$MINE was ${MINE}"}}
		reply := run(t.Context(), t, agent, req)
		wantOutcome(t, reply, calls.Failed, "[--own][a b]")
		wantOutcome(t, reply, calls.Failed, "$MINE was old||kept")
	}
}

func TestAMissingVariableIsNamed(t *testing.T) {
	agent := config.Agent{Command: []string{"true"}, Env: map[string]string{"KEY": "${NOT_THERE}"}}
	const want = "env.KEY uses ${NOT_THERE}, which is not set"
	reply, err := agents.Run(t.Context(), agent, request(t))
	if checked := agents.Check("mine", agent, t.TempDir()); err != nil || !strings.Contains(fmt.Sprint(checked), want) {
		t.Errorf("Run: %v; Check: %v", err, checked)
	}
	wantOutcome(t, reply, calls.Failed, want)
}

func TestEveryCLIsLongReportIsShortened(t *testing.T) {
	for _, cli := range config.CLIs() {
		stream := strings.ReplaceAll(recording(t, string(cli)+"/success"), "Done.", strings.Repeat(`Still thinking, at length.\n`, 4000)+"Done.")
		reply := run(t.Context(), t, config.Agent{CLI: cli}, standIn(t, string(cli), replay(stream)))
		if len(reply.Report) > sprints.MaxStoryReport || !strings.HasSuffix(reply.Report, recordedReport) {
			t.Errorf("%s's report has %d bytes: %.100q", cli, len(reply.Report), reply.Report)
		}
	}
}
