package proof

import (
	"context"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// Broken code may take timeFactor times as long as the sound code, and timeSlack more to be built.
	timeFactor = 3
	timeSlack  = config.Duration(10 * time.Second)
	// It may write as many bytes as the sound code's worktree held, and sizeSlack more.
	sizeSlack = 128 << 20
)

// confine runs tests on the story, cut off as broken code will be. It returns that
// run, and the experiment for broken code, which lacks its label and edits. No tests means all.
func (t *trial) confine(ctx context.Context, isolation job.Isolation, tests []job.TestResult) (broken experiment, sound outcome, err error) {
	e := t.experiment("unmutated", t.Commit, nil)
	e.Isolation, e.Only = isolation, tests
	if sound, err = t.runKnownGood(ctx, e); err != nil {
		return e, sound, err
	}
	isolation = job.IsolationRequired // on a fleet, the next worker may differ
	if sound.NoIsolation != "" {
		isolation = ""
	}
	// The test runner may have had the sound code's results in its cache.
	timeout := timeFactor*max(slowest(sound.Checks), slowest(t.Checked)) + timeSlack
	e.Check = job.Check{ExpectFailure: true, Only: tests, Isolation: isolation, Timeout: timeout, MaxGrowth: sound.Size + sizeSlack}
	return e, sound, nil
}
