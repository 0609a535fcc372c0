package baseline

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/testreport"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
)

const (
	// patience is how often the user is told of a command that still runs.
	patience = 30 * time.Second
	// tailSize is how much of a log is searched for its last line.
	tailSize = 1 << 10
)

// step is a command that has started.
type step struct {
	config.Check
	log   string
	began time.Time
}

// Watch tells the user what the checks that run under the returned context are waiting for.
func Watch(ctx context.Context, req Request) (_ context.Context, stop func()) {
	steps := make(chan step)
	watching, cancel := context.WithCancel(ctx)
	var watcher conc.WaitGroup
	watcher.Go(func() { report(watching, req, steps) })
	started := func(check config.Check, log string) {
		select {
		case steps <- step{check, log, time.Now()}:
		case <-watching.Done():
		}
	}
	return job.WatchSteps(ctx, started), func() { cancel(); watcher.Wait() }
}

func report(ctx context.Context, req Request, steps <-chan step) {
	var current step
	var overdue <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case current = <-steps:
			if req.NoteSteps {
				req.Note.Printf("Waiting for %s: %s", current.Name, text.OneLine(current.Command))
			}
		case <-overdue:
			req.Note.Printf("%s", current.describe(req.Config.Timeouts.Check))
		}
		overdue = time.After(patience)
	}
}

func (s step) describe(limit config.Duration) string {
	waited := fmt.Sprintf("Still waiting for %s after %s, of at most %s.", s.Name, text.Duration(time.Since(s.began).Round(time.Second)), limit)
	tail, _ := process.Excerpt(s.log, tailSize) // there may be no log yet
	tail = strings.TrimSpace(string(testreport.Plain([]byte(tail))))
	if tail == "" {
		return waited + " It has printed nothing."
	}
	return waited + " Its last line: " + text.Excerpt(tail[strings.LastIndex(tail, "\n")+1:])
}
