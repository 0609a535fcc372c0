package command

import (
	"strings"
	"testing"
)

func TestWatcherFollowsTheEndOfTheOutput(t *testing.T) {
	w := &watcher{signature: "verifier"}
	for _, step := range []struct {
		output   string
		finished bool
	}{
		{strings.Repeat("chatter\n", 100_000), false},
		{"RESULT_verifier=PA", false},
		{"SS\n", true},
		{"", true},
		{"One more thing to try.\n", false},
		{"RESULT_critic=CLEAN\n", false},
		{"\x1b[31mRESULT_verifier=FAIL\x1b[0m\r\n", true},
		{"I will not say" + strings.Repeat(" ", 2*tailSize) + "RESULT_verifier=PASS\n", false},
	} {
		_, _ = w.Write([]byte(step.output))
		if state := w.State(); state.Finished != step.finished || len(w.tail) > tailSize+1 {
			t.Errorf("after %.40q: %+v, holding %d bytes", step.output, state, len(w.tail))
		}
	}
}
