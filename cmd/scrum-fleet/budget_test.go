package main

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// Each of two lanes has about $9 of the $20 as its share.
const overItsShare = `echo '{"cost_usd": 12}' > "$SCRUM_USAGE_FILE"; echo begun > draft.txt; echo "at the gate"` + "\n"

func TestCallKeepsToItsShareWithoutADriver(t *testing.T) {
	t.Parallel()
	s := newStage(t, "silence: 20s", "parallel: 2")
	s.write(gittest.Files{"agent/implementer@1": gated + overItsShare + `await "$WORK/never"` + "\n"})
	s.startWorker("w1", "--jobs", "2")
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(2))
	s.awaitCalls("start implementer")
	s.awaitGate(2)

	driver.kill()
	s.open("US-1")

	const parcel = "refs/scrum-fleet/*/*-implementer-US-1-*/1"
	s.await("its parcel", func() bool { return s.git("origin.git", "for-each-ref", parcel) != "" })
	ref := s.git("origin.git", "for-each-ref", "--format=%(refname)", parcel)
	contains(t, s.git("origin.git", "grep", "-h", "outcome", ref), `"over-limit"`)
	contains(t, s.git("origin.git", "log", "--name-only", ref), "draft.txt")
}

func TestCallMayPassItsShareWhileADriverRuns(t *testing.T) {
	t.Parallel()
	s := newStage(t, "silence: 20s", "parallel: 2")
	// That outlasts a worker's wait for an answer.
	s.write(gittest.Files{"agent/implementer:US-1": overItsShare + "sleep 10; cost=12\n"})
	s.startWorker("w1", "--jobs", "2")

	contains(t, s.scrum(0, "run", "--backlog", s.stories(2)), "$12.00 of $20.00")

	if calls := strings.Count(s.read("calls/log"), "start implementer:US-1"); calls != 1 {
		t.Errorf("the implementer was called %d times", calls)
	}
}
