package fleet

import (
	"maps"
	"path/filepath"
	"reflect"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

// sighting is what the heartbeats of a call have told. It is kept in the call's
// log folder, where the board and the next driver read it. That of a check is nil.
type sighting struct {
	job.Progress
	// Told counts the entries of the Attempt that the transcript has.
	Attempt string `json:"attempt"`
	Told    int    `json:"told"`

	folder string
}

func readSighting(folder string) *sighting {
	s := &sighting{folder: folder}
	_ = readJSON(s.file(), s) // The server still has the last heartbeat.
	if s.Spent == nil {
		s.Spent = map[string]sprints.Usage{}
	}
	return s
}

func (s *sighting) file() string { return filepath.Join(s.folder, job.ProgressFile) }

func (s *sighting) take(b beat) error {
	if s == nil {
		return nil
	}
	before := *s
	s.Worker, s.Latest, s.Spent = b.Worker, b.Latest, maps.Clone(s.Spent)
	maps.Copy(s.Spent, b.Spent)
	if err := s.relay(b.Attempt, b.From, b.Entries); err != nil || reflect.DeepEqual(*s, before) {
		return err
	}
	return jotJSON(s.file(), s)
}

// relay adds an attempt's entries to the transcript, which only ever grows,
// since it is read meanwhile. After a gap it has to wait for the parcel.
func (s *sighting) relay(attempt string, from int, entries []transcript.Entry) error {
	// An attempt that only hands in an earlier one's result has nothing to tell.
	if len(entries) == 0 {
		return nil
	}
	if attempt != s.Attempt {
		s.Attempt, s.Told = attempt, 0
	}
	if from > s.Told || from+len(entries) <= s.Told {
		return nil
	}
	news := entries[s.Told-from:]
	s.Told += len(news)
	return agents.Relay(s.folder, news)
}
