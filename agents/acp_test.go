package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/sprints/calls"
)

// talk is what a scripted ACP agent is written with: answer replies to the
// client's next request, and update sends a notification.
const talk = `
hear() { read -r line || exit 0; printf '%s\n' "$line" >>heard; }
answer() { hear; n=$((n+1)); echo "{\"jsonrpc\":\"2.0\",\"id\":$n,\"${2:-result}\":$1}"; }
update() { echo "{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{\"update\":$1}}"; }
say() { update "{\"sessionUpdate\":\"agent_message_chunk\",\"content\":{\"text\":\"$1\"}}"; }
cost() { update "{\"sessionUpdate\":\"usage_update\",\"cost\":{\"amount\":$1,\"currency\":\"$2\"}}"; }
hello() { answer "{\"protocolVersion\":1,\"agentCapabilities\":{$1}}"; }
begin() { hello; answer '{"sessionId":"s"}'; }
end() { answer "{\"stopReason\":\"${1:-end_turn}\"}"; }
`

func TestACPAgentsThatLackAFeature(t *testing.T) {
	for name, test := range map[string]struct {
		script, model string
		outcome       calls.Outcome
		detail        string
	}{
		"speaks no ACP":    {`echo Usage; echo "no such flag" >&2; exit 2`, "", calls.Failed, "status 2: no such flag"},
		"another version":  {`answer '{"protocolVersion":2}'; hear`, "", calls.Failed, "speaks version 2"},
		"offers no models": {`begin; hear`, "m", calls.Failed, "mine offers no choice of model"},
		"needs a login":    {`hello; answer '{"code":-32000,"message":"Who?"}' error`, "", calls.LoginFailed, "Who?"},
		"dies at work":     {`begin; hear; say Half; exit 3`, "", calls.Failed, "status 3"},
		"runs out":         {`begin; end max_turn_requests`, "", calls.OutOfTurns, "max_turn_requests"},
		"refuses":          {`begin; end refusal`, "", calls.Failed, "refusal"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agent := acp("mine")
			agent.Model = test.model
			reply := run(t.Context(), t, agent, standIn(t, "mine", talk+test.script))
			wantOutcome(t, reply, test.outcome, test.detail)
			if reply.Conversation != "" {
				t.Errorf("an agent that cannot resume has the conversation %q", reply.Conversation)
			}
		})
	}
}

func TestACPAgentThatNeverReadsIsEnded(t *testing.T) {
	req := standIn(t, "mine", talk+`begin; head -c 1 >/dev/null; touch ready; sleep 600`)
	req.Prompt = strings.Repeat("More than a pipe holds. ", 100_000)
	wantOutcome(t, run(untilReady(t, req), t, acp("mine"), req), calls.Interrupted, "")
}

func TestACPPermissionIsGivenOnlyOnce(t *testing.T) {
	req := standIn(t, "mine", talk+`begin; hear
ask() { echo "{\"jsonrpc\":\"2.0\",\"id\":\"$1\",\"method\":\"$2\",\"params\":{\"toolCall\":{\"kind\":\"edit\",\"title\":\"$1\"},\"options\":[$3]}}"; hear; }
always='{"kind":"allow_always","optionId":"ever"}'
for i in $(seq 3000); do say .; done
ask both session/request_permission "$always,"'{"kind":"allow_once","optionId":"now"}'
ask settings session/request_permission "$always"
ask file fs/read_text_file
echo '{"jsonrpc":"2.0","id":3,"result":{"stopReason":"end_turn"}}'`)

	reply := run(t.Context(), t, acp("mine"), req)

	heard, _ := os.ReadFile(filepath.Join(req.Dir, "heard"))
	for _, want := range []string{`"optionId":"now"`, `"outcome":"cancelled"`, "Method not found"} {
		if !strings.Contains(string(heard), want) {
			t.Errorf("the agent did not hear %s in:\n%s", want, heard)
		}
	}
	if len(reply.Report) != 3000 || strings.Join(reply.Refused, ",") != "edit: settings" {
		t.Errorf("a report of %d bytes, and refused %q", len(reply.Report), reply.Refused)
	}
}

func TestACPResumedCallHasOnlyItsOwnTextAndCost(t *testing.T) {
	const unpriced = -1.0
	for _, test := range []struct {
		conversation, cost string
		want               float64
	}{{"s $0.25", "1 USD", 0.75}, {"s $0.25", "1 EUR", unpriced}, {"s", "1 USD", unpriced}} {
		req := standIn(t, "mine", talk+`hello '"loadSession":true'; say Old; cost 0.25 USD; answer '{}'; say New; cost `+test.cost+`; end`)
		req.Conversation = test.conversation

		reply := run(t.Context(), t, acp("mine"), req)

		got := unpriced
		if reply.Usage.CostUSD != nil {
			got = *reply.Usage.CostUSD
		}
		heard, _ := os.ReadFile(filepath.Join(req.Dir, "heard"))
		if reply.Report != "New" || got != test.want || strings.Count(string(heard), `"sessionId":"s"`) != 2 {
			t.Errorf("%+v: $%v for %+v, having heard:\n%s", test, got, reply, heard)
		}
	}
}
