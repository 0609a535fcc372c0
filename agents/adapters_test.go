package agents

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func TestTestedVersionsAreThoseInstalledAndDocumented(t *testing.T) {
	installer, _ := os.ReadFile("../internal/agenttest/install.sh")
	docs, _ := os.ReadFile("../docs/agents.md")
	for _, name := range config.CLIs() {
		c := clis[name]
		if c.Tested == "" || !strings.Contains(string(installer), c.Package+"@"+c.Tested) || !strings.Contains(string(docs), "| "+c.Tested+" |") {
			t.Errorf("%s %s is not in both install.sh and docs/agents.md", name, c.Tested)
		}
	}
}

// FuzzRead checks that any stream gives every adapter a reply that the journal can store.
func FuzzRead(f *testing.F) {
	seeds, _ := filepath.Glob("internal/*/testdata/*.jsonl")
	for _, seed := range seeds {
		data, _ := os.ReadFile(seed)
		f.Add(data)
	}
	f.Add([]byte(`{"type":"error","timestamp":9000000000000000000,"error":{"data":{"statusCode":429,"responseHeaders":{"retry-after":"1"}}}}
{"type":"step_finish","part":{"cost":-1,"tokens":{"input":-1}}}
{"type":"turn.completed","usage":{"cached_input_tokens":5}}
{"result":{"stopReason":"end_turn","usage":{"cachedReadTokens":9,"totalTokens":1}}}`))
	adapted := []config.Agent{{ACP: []string{"agent"}}}
	for _, name := range config.CLIs() {
		adapted = append(adapted, config.Agent{CLI: name})
	}
	req := call.Request{Role: roles.Verifier, CallDir: f.TempDir()}
	f.Fuzz(func(t *testing.T, stream []byte) {
		if err := os.WriteFile(process.StdoutPath(req.CallDir), stream, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, agent := range adapted {
			a, _ := adapterFor(agent)
			reply, err := a.Read(req, process.Exit{Ending: process.Exited})
			if _, unstorable := json.Marshal(reply); err != nil || unstorable != nil {
				t.Errorf("%s: %v, %v", programOf(agent), err, unstorable)
			}
			u := reply.Usage
			if min(u.InputTokens, u.OutputTokens, u.CacheReadTokens) < 0 || u.CostUSD != nil && *u.CostUSD < 0 || !utf8.ValidString(reply.Report) {
				t.Errorf("%s: %+v", programOf(agent), reply)
			}
			for line := range strings.Lines(string(stream)) {
				a.Narrate([]byte(line))
			}
		}
	})
}
