package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// recorded returns the lines of a stream that Claude Code 2.1.358 gave against
// a scripted model.
func recorded(tb testing.TB, name string) []string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	return slices.Collect(strings.Lines(string(data)))
}

func fed(req call.Request, lines ...string) *stream {
	s := newStream(req)
	for _, line := range lines {
		_, _ = s.Write([]byte(line))
	}
	return s
}

// replies is the usage of that many replies of the scripted model.
func replies(n int64) calls.Usage {
	return calls.Usage{CostUSD: new(0.00608 * float64(n)), InputTokens: 1200 * n, OutputTokens: 50 * n, CacheReadTokens: 400 * n}
}

func wantReply(t *testing.T, got, want calls.Reply) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9), cmpopts.IgnoreFields(got, "Conversation", "Usage.Model", "Usage.CacheWriteTokens")); diff != "" {
		t.Errorf("reply (-want +got):\n%s", diff)
	}
}

const recordedReport = "Done.\nRESULT_implementer=DONE"

func TestRecordedStreams(t *testing.T) {
	for name, want := range map[string]calls.Reply{
		"success": {Outcome: calls.Replied, Report: recordedReport, Usage: replies(2)},
		"resume":  {Outcome: calls.Replied, Report: recordedReport, Usage: replies(2)},
		"denied": {
			Outcome: calls.Replied, Report: recordedReport, Usage: replies(2),
			Refused: []string{"Bash: echo hi > hi.txt && git add hi.txt && git commit -qm hi && echo committed"},
		},
		"auth":     {Outcome: calls.LoginFailed, Detail: loginRefused, Usage: replies(0)},
		"budget":   {Outcome: calls.OverLimit, Detail: "Reached maximum budget ($0.01)", Usage: replies(2)},
		"maxturns": {Outcome: calls.OutOfTurns, Detail: "Reached maximum number of turns (2)", Usage: replies(2)},
		"sigint":   {Outcome: calls.Interrupted, Detail: "Claude Code was interrupted by a signal", Usage: replies(1)},
		"cut": {
			Outcome: calls.Outage,
			Detail:  "API Error: Connection dropped (ECONNRESET). Check the gateway set in ANTHROPIC_BASE_URL, then try again.",
			Usage:   calls.Usage{CostUSD: new(0.0522), InputTokens: 12000, OutputTokens: 70, CacheReadTokens: 4000},
		},
		"ratelimit": {
			Outcome: calls.RateLimited, Detail: "API Error: Request rejected (429) · rate limit exceeded", Usage: replies(0),
			RetryAt: time.Date(2026, 12, 25, 17, 8, 10, 957e6, time.UTC),
		},
		"usagelimit": {
			Outcome: calls.PlanUsedUp, Detail: "You've hit your 5-hour limit · resets 8:08pm (UTC)", Usage: replies(0),
			RetryAt: time.Unix(1798229282, 0),
		},
	} {
		t.Run(name, func(t *testing.T) {
			lines := recorded(t, name)
			req := call.Request{CallDir: t.TempDir()}
			// The last line need not end.
			if err := os.WriteFile(process.StdoutPath(req.CallDir), []byte(strings.TrimSpace(strings.Join(lines, ""))), 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := Agent{}.Read(req, process.Exit{Ending: process.Exited})
			if err != nil {
				t.Fatal(err)
			}
			wantReply(t, got, want)
			if len(got.Conversation) != 36 || !strings.Contains(lines[0], got.Conversation) {
				t.Errorf("conversation = %q", got.Conversation)
			}
		})
	}
}

func TestStreamsThatWereEnded(t *testing.T) {
	success := recorded(t, "success")
	tests := map[string]struct {
		lines  []string
		ending process.Ending
		want   calls.Reply
	}{
		"before it spoke":         {nil, process.Interrupted, calls.Reply{Usage: replies(0)}},
		"crashed before a reply":  {success[:1], process.Exited, calls.Reply{Usage: replies(0)}},
		"during its first reply":  {success[:1], process.TimedOut, calls.Reply{}},
		"waiting on a rate limit": {recorded(t, "ratelimit")[:2], process.Interrupted, calls.Reply{Usage: replies(0)}},
		"with no result": {
			append(success[:4:4], success[3], success[4][:100]), process.Interrupted,
			calls.Reply{Usage: calls.Usage{InputTokens: 2400, OutputTokens: 2, CacheReadTokens: 800, EstimatedUSD: 0.00777}},
		},
		"by our own signal": {recorded(t, "sigint"), process.TimedOut, calls.Reply{Usage: replies(1)}},
		"after its result":  {success, process.Interrupted, calls.Reply{Outcome: calls.Replied, Report: recordedReport, Usage: replies(2)}},
		"at a bad login":    {recorded(t, "auth")[:2], process.Lingered, calls.Reply{Outcome: calls.LoginFailed, Detail: loginRefused, Usage: replies(0)}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			wantReply(t, fed(call.Request{}, test.lines...).reply(test.ending), test.want)
		})
	}
}

func edited(tb testing.TB, name, from, to string) string {
	tb.Helper()
	text := strings.Join(recorded(tb, name), "")
	if !strings.Contains(text, from) {
		tb.Fatalf("%s has no %s", name, from)
	}
	return strings.ReplaceAll(text, from, to)
}

func TestGuessedPriceIsIgnored(t *testing.T) {
	got := fed(call.Request{}, edited(t, "success", `"costBasis":"list"`, `"costBasis":"unknown"`)).reply(process.Exited)
	want := replies(2)
	want.CostUSD = nil
	wantReply(t, got, calls.Reply{Outcome: calls.Replied, Report: recordedReport, Usage: want})
}

func TestConversationsTotalServesOnlyAFirstRun(t *testing.T) {
	first := fed(call.Request{}, edited(t, "success", "model_usage_since_last_result", "absent")).reply(process.Exited)
	wantReply(t, first, calls.Reply{Outcome: calls.Replied, Report: recordedReport, Usage: replies(2)})

	resumed := fed(call.Request{Conversation: "x"}, edited(t, "resume", "model_usage_since_last_result", "absent")).reply(process.Exited)
	if resumed.Usage.CostUSD != nil || resumed.Usage.InputTokens != 2400 {
		t.Errorf("usage = %+v", resumed.Usage)
	}
}

func TestReportTextDoesNotDecideTheOutcome(t *testing.T) {
	const text = "API Error: 429 rate_limit. You've hit your limit. authentication_failed, not logged in."
	if got := fed(call.Request{}, edited(t, "success", "Done.", text)).reply(process.Exited); got.Outcome != calls.Replied {
		t.Errorf("in a report: %s", got.Outcome)
	}
	if got := fed(call.Request{}, edited(t, "cut", "Connection dropped", text)).reply(process.Exited); got.Outcome != calls.Outage {
		t.Errorf("in an error: %s", got.Outcome)
	}
}

func TestState(t *testing.T) {
	success, auth, limited := recorded(t, "success"), recorded(t, "auth"), recorded(t, "ratelimit")
	account := recorded(t, "usagelimit")[0]
	const task = `{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"a"}]}` + "\n"
	const verdict = `{"type":"result","result":"RESULT_verifier=PASS"}` + "\n"
	tests := map[string]struct {
		lines []string
		want  process.State
	}{
		"a tool runs":              {success[:2], process.State{Busy: true}},
		"the tool is done":         {success[:3], process.State{}},
		"the result is in":         {success, process.State{Finished: true, Linger: events.Linger}},
		"another turn begins":      {slices.Concat(success, success[:2]), process.State{Busy: true}},
		"it waits for a task":      {slices.Concat([]string{task}, success), process.State{Finished: true, Linger: events.Linger, Busy: true}},
		"it left a task running":   {[]string{task, verdict}, process.State{Finished: true, Linger: events.Linger}},
		"a key is refused":         {auth[:2], process.State{Finished: true}},
		"a token may be renewed":   {[]string{account, auth[1]}, process.State{}},
		"a token is refused again": {[]string{account, strings.Replace(auth[1], `"attempt":1`, `"attempt":2`, 1)}, process.State{Finished: true}},
		"a rate limit":             {limited[:2], process.State{HeldUntil: time.Date(2026, 12, 25, 17, 8, 8, 563e6, time.UTC)}},
		"a rate limit that lifted": {slices.Concat(limited[:2], success[1:3]), process.State{}},
		"a dropped connection":     {recorded(t, "cut")[:3], process.State{HeldUntil: time.Date(2026, 12, 25, 17, 3, 37, 813e6, time.UTC)}},
	}
	for name, test := range tests {
		if diff := cmp.Diff(test.want, fed(call.Request{Role: roles.Verifier}, test.lines...).State()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLaterTurnsKeepTheReport(t *testing.T) {
	req := call.Request{Role: roles.Verifier}
	first := edited(t, "success", "RESULT_implementer=DONE", "RESULT_verifier=PASS")
	const report = "Done.\nRESULT_verifier=PASS"

	got := fed(req, first, edited(t, "resume", `Done.\nRESULT_implementer=DONE`, "The server stopped.")).reply(process.Exited)
	wantReply(t, got, calls.Reply{Outcome: calls.Replied, Report: report + "\n\nThe server stopped.", Usage: replies(4)})

	got = fed(req, first, strings.Join(recorded(t, "sigint"), "")).reply(process.Interrupted)
	wantReply(t, got, calls.Reply{Outcome: calls.Replied, Report: report, Usage: replies(3)})
}

func TestToolWhoseResultWasSkippedIsNotBusy(t *testing.T) {
	success := recorded(t, "success")
	if state := fed(call.Request{}, success[0], success[1], success[3]).State(); state.Busy {
		t.Errorf("state = %+v", state)
	}
}

// FuzzStream checks that any stream gives a reply that the journal can store,
// however it is split into writes.
func FuzzStream(f *testing.F) {
	for _, name := range []string{"success", "auth", "budget", "denied", "ratelimit", "sigint", "usagelimit"} {
		f.Add(strings.Join(recorded(f, name)[1:], ""), uint16(100))
	}
	f.Add(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1798229282000}}
{"type":"result","is_error":true,"api_error_status":429,"modelUsage":{"m":{"inputTokens":-1,"costUSD":-1}}}
`, uint16(7))
	f.Fuzz(func(t *testing.T, text string, at uint16) {
		req := call.Request{Role: roles.Verifier}
		whole := fed(req, text).reply(process.Exited)
		split := int(at) % (len(text) + 1)
		wantReply(t, fed(req, text[:split], text[split:]).reply(process.Exited), whole)

		if _, err := json.Marshal(whole); err != nil {
			t.Error(err)
		}
		u := whole.Usage
		if min(u.InputTokens, u.OutputTokens, u.CacheReadTokens) < 0 || u.CostUSD != nil && *u.CostUSD < 0 {
			t.Errorf("usage = %+v", u)
		}
		if len(whole.Report) > sprints.MaxReport || !utf8.ValidString(whole.Report) {
			t.Errorf("report = %q", whole.Report)
		}
	})
}
