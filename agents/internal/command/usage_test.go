package command

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/calls"
)

func TestReadUsage(t *testing.T) {
	inUTF16 := "\xff\xfe" + strings.Join(strings.Split(`{"cost_usd":2}`, ""), "\x00") + "\x00"
	for content, want := range map[string]calls.Usage{
		`{"cost_usd": 1.5, "input_tokens": 10, "output_tokens": 2.0, "more": []}`: {CostUSD: new(1.5), InputTokens: 10, OutputTokens: 2},

		`{"cost_usd": 0}`:                        {CostUSD: new(0.0)},
		"\ufeff{\"cost_usd\": 2}\r\n":            {CostUSD: new(2.0)},
		inUTF16:                                  {CostUSD: new(2.0)},
		`{"input_tokens": 10}`:                   {InputTokens: 10},
		`{"cost_usd": null}`:                     {},
		`{"cost_usd": -1, "input_tokens": 10}`:   {InputTokens: 10},
		`{"cost_usd": 1, "input_tokens": -10}`:   {CostUSD: new(1.0)},
		`{"cost_usd": "free"}`:                   {},
		`{"cost_usd": NaN}`:                      {},
		`{"cost_usd": 1e999}`:                    {},
		`{"cost_usd": 1, "retry_after_s": 1e30}`: {CostUSD: new(1.0)},
		`{"cost_usd": 1`:                         {},
		`[]`:                                     {},
		``:                                       {},
	} {
		dir := t.TempDir()
		if err := errors.Join(os.MkdirAll(call.Output(dir), 0o755), os.WriteFile(usagePath(dir), []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
		got, retryAt := readUsage(usagePath(dir))
		if diff := cmp.Diff(want, got); diff != "" || !retryAt.IsZero() {
			t.Errorf("%q: retry at %s, usage (-want +got):\n%s", content, retryAt, diff)
		}
	}
}
