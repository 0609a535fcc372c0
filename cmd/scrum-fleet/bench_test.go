package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

const (
	benchStories = 8
	// benchSleep is how long each call on a story takes, in seconds. The audit and the
	// retro come once however long the backlog, and answer at once.
	benchSleep = 2
)

// BenchmarkWorkers times one whole sprint on one worker and on four, each of which runs one job at a time.
func BenchmarkWorkers(b *testing.B) {
	var alone time.Duration
	for _, workers := range []int{1, 4} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			s := newStage(b, "", fmt.Sprint("parallel: ", benchStories), "budget: {usd: 1000}")
			for _, role := range []string{"tech-lead", "implementer", "verifier", "critic", "panel"} {
				s.write(gittest.Files{"agent/" + role: fmt.Sprintln("sleep", benchSleep)})
			}
			for i := range workers {
				s.startWorker(fmt.Sprint("w", i+1), "--jobs", "1")
			}
			b.ResetTimer()
			contains(b, s.scrum(0, "run", "--backlog", s.stories(benchStories)), "RESULT_scrum=SPRINT_CLOSED")
			b.StopTimer()
			b.ReportMetric(benchStories/b.Elapsed().Minutes(), "stories/min")
			if workers == 1 {
				alone = b.Elapsed()
			} else if alone > 0 {
				b.ReportMetric(float64(alone)/float64(b.Elapsed()), "x-one-worker")
			}
		})
	}
}
