package report_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestReadProposal(t *testing.T) {
	want := report.Proposal{
		Checks: config.Checks{{Name: "test", Command: "./run.sh --all -- 'a - b' *_x*"}, {Name: "type-check", Command: "tsc -p ."}},
		Setup:  []string{"luarocks make"},
		Tests:  []string{"**/*_spec.lua", "spec/{a,b}/**"},
	}
	for _, text := range []string{
		"- CHECK: test — ./run.sh --all -- 'a - b' *_x*\n- CHECK: type-check — tsc -p .\n- SETUP: luarocks make\n- KEEP: none\n" +
			"- TESTS: **/*_spec.lua\n- TESTS: spec/{a,b}/**\nThat is all.",
		"- **CHECK:** test - `./run.sh --all -- 'a - b' *_x*` (as in CI)\r\n* **CHECK**: `type-check`: `tsc -p .`\r\n" +
			"- SETUP: luarocks make — installs them\r\n- TESTS: `**/*_spec.lua`, `spec/{a,b}/**`",
		"```\n- SETUP: quoted\n```\n- CHECK: test — wrong\n- CHECK: Test — ./run.sh --all -- 'a - b' *_x*\n- CHECK: type-check -- tsc -p .\n" +
			"- SETUP: luarocks make\n- SETUP: luarocks make\n- TESTS:**/*_spec.lua, spec/{a,b}/**",
	} {
		if diff := cmp.Diff(want, report.ReadProposal(text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func FuzzReadProposal(f *testing.F) {
	f.Add("- CHECK: test — `make test`\n- TESTS: a, `b`")
	f.Fuzz(func(t *testing.T, text string) {
		for _, check := range report.ReadProposal(text).Checks {
			if check.Name == "" || strings.Contains(check.Command, "\n") {
				t.Errorf("read %+v", check)
			}
		}
	})
}
