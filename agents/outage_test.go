package agents_test

import (
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestANetworkErrorWithoutAResultIsAnOutage(t *testing.T) {
	t.Parallel()
	const reconnecting = `echo '{"type":"error","message":"Reconnecting... waiting for network"}'; `
	const answered = `echo '{"type":"item.completed","item":{"type":"agent_message","text":"Back again."}}'; `
	codex := config.Agent{CLI: config.Codex}
	for name, test := range map[string]struct {
		agent   config.Agent
		script  string
		outcome calls.Outcome
		detail  string
	}{
		"on stderr":             {config.Agent{Command: []string{"codex"}}, `echo 'fetch failed: ECONNRESET' >&2; exit 1`, calls.Outage, "ECONNRESET"},
		"at the end of stdout":  {config.Agent{Command: []string{"codex"}}, `echo 'API Error: 503'; exit 1`, calls.Outage, "503"},
		"early in its prose":    {config.Agent{Command: []string{"codex"}}, `echo 'I fixed the ECONNRESET.'; seq 20; exit 1`, calls.Failed, "status 1"},
		"in a report":           {config.Agent{Command: []string{"codex"}}, `echo 'I fixed the ECONNRESET.'`, calls.Replied, ""},
		"of an ACP agent":       {config.Agent{ACP: []string{"codex"}}, `echo 'getaddrinfo EAI_AGAIN' >&2; exit 1`, calls.Outage, "EAI_AGAIN"},
		"of a CLI that crashes": {codex, `echo 'error sending request' >&2; exit 1`, calls.Outage, "sending"},
		"of a CLI that hangs":   {codex, reconnecting + "sleep 600", calls.Outage, "waiting for network"},
		"that the CLI got over": {codex, reconnecting + answered + "sleep 600", calls.TimedOut, "timeouts.idle"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			req := standIn(t, "codex", test.script)
			req.Idle = 3 * time.Second
			wantOutcome(t, run(t.Context(), t, test.agent, req), test.outcome, test.detail)
		})
	}
}
