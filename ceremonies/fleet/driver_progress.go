package fleet

import (
	"maps"
	"path/filepath"
	"reflect"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

// progress is what the heartbeats of a call have told. It is kept in the call's
// log folder, where the board and the next driver read it. That of a check is nil.
type progress struct {
	job.Progress
	// Attempt is the one that the transcript ends with, and Told counts its entries there.
	Attempt string `json:"attempt"`
	Told    int    `json:"told"`

	folder string
}

func readProgress(folder string) *progress {
	p := &progress{folder: folder}
	_ = jsonfile.Read(p.file(), p) // The server still has the last heartbeat.
	if p.Spent == nil {
		p.Spent = map[string]sprints.Usage{}
	}
	return p
}

func (p *progress) file() string { return filepath.Join(p.folder, job.ProgressFile) }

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
	return writeJSONUnsynced(p.file(), p)
}

// relay adds an attempt's entries to the transcript, which only ever grows,
// since it is read meanwhile. After a gap it has to wait for the parcel.
func (p *progress) relay(attempt string, from int, entries []transcript.Entry) error {
	// An attempt that only hands in an earlier one's result has nothing to tell.
	if len(entries) == 0 {
		return nil
	}
	if attempt != p.Attempt {
		p.Attempt, p.Told = attempt, 0
	}
	if from > p.Told || from+len(entries) <= p.Told {
		return nil
	}
	news := entries[p.Told-from:]
	p.Told += len(news)
	return agents.Relay(p.folder, news)
}
