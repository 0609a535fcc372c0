package claude

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/call"
)

func TestSettingsBecomeFlags(t *testing.T) {
	plain := Agent{}.argv(call.Request{})
	full := Agent{Model: "-opus", Effort: "high"}.argv(call.Request{Conversation: "abc", LimitUSD: 0.00001})
	want := slices.Concat(plain, []string{"--model=-opus", "--effort=high", "--resume=abc", "--max-budget-usd=0.00001"})
	if diff := cmp.Diff(want, full); diff != "" {
		t.Errorf("argv (-want +got):\n%s", diff)
	}
}
