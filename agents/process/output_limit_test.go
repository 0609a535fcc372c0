package process_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
)

func TestAFloodKeepsItsStartAndItsEnd(t *testing.T) {
	t.Parallel()
	const flood = 40_000_000
	spec := shell(t, fmt.Sprintf(`say() { echo first; yes 123456789 | head -c %d; echo last; }; say; say >&2`, flood))
	exit := run(t, spec)
	wantExit(t, exit, 0, process.Exited)
	for _, path := range []string{process.StdoutPath(spec.RunDir), process.StderrPath(spec.RunDir)} {
		got := read(t, path)
		if len(got) > 7<<20 || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "123456789\nlast\n") || !strings.Contains(got, " bytes left out ...]\n123456789\n") {
			t.Errorf("%s has %d bytes, from %q to %q", path, len(got), got[:20], got[len(got)-20:])
		}
	}
	kept := 0
	for line := range strings.Lines(read(t, process.StdoutPath(spec.RunDir))) {
		if !strings.HasPrefix(line, "[...") {
			kept += len(line)
		}
	}
	// A note that interrupts a line adds a newline.
	if extra := kept + int(exit.Cut) - flood - len("first\nlast\n"); extra < 0 || extra > 10 {
		t.Errorf("%d bytes are kept and %d cut, of %d", kept, exit.Cut, flood)
	}
}

func TestOutputPastTheHeadCanStillBeFollowed(t *testing.T) {
	t.Parallel()
	spec := shell(t, `yes | head -c 100000; echo question; until [ -e answer ]; do sleep 0.02; done; echo thanks`)
	spec.Limit = process.OutputLimit{Head: 100, Tail: 100, Total: 1000}
	wait := background(t.Context(), t, spec)
	eventually(t, "the question", func() bool {
		got, _ := os.ReadFile(process.StdoutPath(spec.RunDir))
		return strings.HasSuffix(string(got), "question\n")
	})
	if err := os.WriteFile(spec.Dir+"/answer", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantExit(t, wait(), 0, process.Exited)
}

func TestOutputThatIsHeldBackCountsAsActivity(t *testing.T) {
	t.Parallel()
	spec := shell(t, `while :; do echo 123456789; sleep 0.02; done`)
	spec.Limit = process.OutputLimit{Head: 20, Tail: 20, Total: 20}
	spec.Idle, spec.Timeout = 3*time.Second, 4*time.Second
	wantExit(t, run(t, spec), -1, process.TimedOut)
}

func TestAFatalLimitEndsTheProgram(t *testing.T) {
	t.Parallel()
	spec := shell(t, `while :; do echo 123456789; sleep 0.02; done`)
	spec.Limit = process.OutputLimit{Head: 20, Tail: 1000, Total: 100, Fatal: true}
	wantExit(t, run(t, spec), -1, process.Flooded)
}

func TestShrink(t *testing.T) {
	t.Parallel()
	spec := shell(t, `echo first; yes 123456789 | head -c 9000000; echo last`)
	spec.Limit = process.OutputLimit{Head: 10 << 20, Tail: 1, Total: 10 << 20}
	if exit := run(t, spec); exit.Cut != 0 {
		t.Errorf("%d bytes were cut under the limit", exit.Cut)
	}
	if err := process.Shrink(process.StdoutPath(spec.RunDir)); err != nil {
		t.Fatal(err)
	}
	got := read(t, process.StdoutPath(spec.RunDir))
	if len(got) > 5<<20 || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") || !strings.Contains(got, "left out") {
		t.Errorf("%d bytes are left", len(got))
	}
}
