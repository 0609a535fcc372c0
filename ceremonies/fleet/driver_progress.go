package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/atomicfile"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// progress is what the heartbeats of a call have reported. It is kept in the call's
// log directory, where the board and the next driver read it. That of a check is nil.
type progress struct {
	job.Progress
	// Attempt is the one that the transcript ends with, and Told counts its entries there.
	Attempt string `json:"attempt"`
	Told    int    `json:"told"`
	// Missed are the ranges of those that no heartbeat brought.
	Missed [][2]int `json:"missed,omitempty"`

	dir string
}

func readProgress(dir string) *progress {
	p := &progress{Progress: job.Progress{Spent: map[string]calls.Usage{}}, dir: dir}
	_ = jsonfile.Read(p.file(), p) // The server still has the last heartbeat.
	return p
}

func (p *progress) file() string { return filepath.Join(p.dir, job.ProgressFile) }

func (p *progress) take(b heartbeat) error {
	if p == nil {
		return nil
	}
	before := *p
	p.Worker, p.Latest, p.Spent = b.Worker, b.Latest, maps.Clone(p.Spent)
	maps.Copy(p.Spent, b.Spent)
	if err := p.relay(b.Attempt, b.From, b.Entries); err != nil || reflect.DeepEqual(*p, before) {
		return err
	}
	content, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return err
	}
	// It changes every second, so it does not wait for the disk.
	return atomicfile.Write(p.file(), bytes.NewReader(content), 0o600)
}

// report gives the budget what the attempts have consumed.
func (p *progress) report(ctx context.Context) {
	if p != nil {
		job.ReportUsage(ctx, byAttempt(p.Spent)...)
	}
}

// relay adds an attempt's entries to the transcript, which only ever grows,
// since it is read meanwhile. What falls into a gap follows when the parcel brings it.
func (p *progress) relay(attempt string, from int, entries []transcript.Entry) error {
	// An attempt that only hands in an earlier one's result has nothing to tell.
	if len(entries) == 0 {
		return nil
	}
	if attempt != p.Attempt {
		p.Attempt, p.Told, p.Missed = attempt, 0, nil
	}
	var news []transcript.Entry
	if from > p.Told {
		news = transcript.Of(transcript.Error, "Some of the transcript is missing here, and follows when the call ends.")
		p.Missed, p.Told = append(slices.Clip(p.Missed), [2]int{p.Told, from}), from
	}
	if end := from + len(entries); end > p.Told {
		news, p.Told = append(news, entries[p.Told-from:]...), end
	}
	if from == 0 && len(entries) == p.Told {
		for _, gap := range p.Missed {
			news = slices.Concat(news, transcript.Of(transcript.Error, "This was missing above:"), entries[gap[0]:gap[1]])
		}
		p.Missed = nil
	}
	if len(news) == 0 {
		return nil
	}
	return agents.Relay(p.dir, news)
}
