package agents_test

import (
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints"
)

func TestANetworkErrorWithoutAResultIsAnOutage(t *testing.T) {
	t.Parallel()
	const reconnecting = `echo '{"type":"error","message":"Reconnecting... waiting for network"}'; `
	const answered = `echo '{"type":"item.completed","item":{"type":"agent_message","text":"Back again."}}'; `
	codex := sprints.Agent{CLI: sprints.Codex}
	for name, test := range map[string]struct {
		agent   sprints.Agent
		script  string
		outcome sprints.Outcome
		detail  string
	}{
		"on stderr":             {sprints.Agent{Command: []string{"codex"}}, `echo 'fetch failed: ECONNRESET' >&2; exit 1`, sprints.Outage, "ECONNRESET"},
		"at the end of stdout":  {sprints.Agent{Command: []string{"codex"}}, `echo 'API Error: 503'; exit 1`, sprints.Outage, "503"},
		"early in its prose":    {sprints.Agent{Command: []string{"codex"}}, `echo 'I fixed the ECONNRESET.'; seq 20; exit 1`, sprints.Failed, "status 1"},
		"in a report":           {sprints.Agent{Command: []string{"codex"}}, `echo 'I fixed the ECONNRESET.'`, sprints.Replied, ""},
		"of an ACP agent":       {sprints.Agent{ACP: []string{"codex"}}, `echo 'getaddrinfo EAI_AGAIN' >&2; exit 1`, sprints.Outage, "EAI_AGAIN"},
		"of a CLI that crashes": {codex, `echo 'error sending request' >&2; exit 1`, sprints.Outage, "sending"},
		"of a CLI that hangs":   {codex, reconnecting + "sleep 600", sprints.Outage, "waiting for network"},
		"that the CLI got over": {codex, reconnecting + answered + "sleep 600", sprints.TimedOut, "timeouts.idle"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			req := standIn(t, "codex", test.script)
			req.Idle = 3 * time.Second
			wantOutcome(t, run(t.Context(), t, test.agent, req), test.outcome, test.detail)
		})
	}
}
