package agents_test

import (
	"os"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestAResultAfterAFloodIsKept(t *testing.T) {
	t.Parallel()
	req := standIn(t, "codex", "yes 'Some noise' | head -c 100000000; echo\n"+replay(recording(t, "codex/success")))
	reply := run(t.Context(), t, config.Agent{CLI: config.Codex}, req)
	if reply.Outcome != calls.Replied || reply.Report != recordedReport || reply.Usage.InputTokens != 2000 || !strings.Contains(reply.Detail, "left out") {
		t.Errorf("reply = %+v", reply)
	}
	if info, err := os.Stat(process.StdoutPath(req.CallDir)); err != nil || info.Size() > 50<<20 {
		t.Errorf("the log: %+v, %v", info, err)
	}
}
