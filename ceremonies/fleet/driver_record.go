package fleet

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// record is what a later driver needs to find a job. It is on disk before the
// server hears of the job. Only the journal says whether a call counts.
type record struct {
	Job   jobID       `json:"job"`
	Order gitops.Hash `json:"order,omitempty"`
	Queue string      `json:"queue"`
	// Skipped counts the attempts of the job's earlier activities, each of which ended in one of the Refusals.
	Skipped  int `json:"skipped,omitempty"`
	Refusals int `json:"refusals,omitempty"`

	Call calls.ID `json:"call,omitempty"`
	// Home is the worker that holds the call's conversation.
	Home string `json:"home,omitempty"`
	// Commit and Draft are the work that an implementer was handed, and Notes what was kept from it.
	Commit sprints.Hash `json:"commit,omitempty"`
	Draft  sprints.Hash `json:"draft,omitempty"`
	Notes  []string     `json:"notes,omitempty"`
	// Result is set once the call has ended and its work is here.
	Result *calls.Result `json:"result,omitempty"`
	// Arrived names the attempts whose parcels were there by then, and Lost is the result's, by attempt.
	Arrived []string               `json:"arrived,omitempty"`
	Lost    map[string]calls.Usage `json:"lost,omitempty"`

	// Digest is that of a check's order. Its record lasts until its result is returned.
	Digest string `json:"digest,omitempty"`

	// agent is set while the call may be kept from the workers whose login for it is spent, which avoid names.
	agent agentKey
	avoid []string
}

func (d *driver) callFile(id calls.ID) string {
	return filepath.Join(d.callsFolder(), gitops.RefSafe(string(id))+".json")
}

func (d *driver) callsFolder() string  { return filepath.Join(d.site.Folder, "calls") }
func (d *driver) checksFolder() string { return filepath.Join(d.site.Folder, "checks") }

func (d *driver) fileOf(rec *record) string {
	if rec.Call != "" {
		return d.callFile(rec.Call)
	}
	return filepath.Join(d.checksFolder(), rec.Job.name()+".json")
}

func (d *driver) save(rec *record) error { return writeJSON(d.fileOf(rec), rec) }

// logsOf is the folder of a job's transcript and logs on this machine.
func (d *driver) logsOf(rec *record) string {
	if rec.Call != "" {
		return filepath.Join(d.site.Logs, filepath.Base(string(rec.Call)))
	}
	return filepath.Join(d.site.Logs, rec.Job.name())
}

// readCall returns nil for a call that the fleet was never given.
func (d *driver) readCall(id calls.ID) (*record, error) {
	var rec record
	err := jsonfile.Read(d.callFile(id), &rec)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &rec, err
}

func readRecords(folder string) (records []*record, err error) {
	for _, file := range jsonFiles(folder) {
		var rec record
		if err := jsonfile.Read(file, &rec); err != nil {
			return nil, err
		}
		records = append(records, &rec)
	}
	return records, nil
}

// claimOrphan returns an earlier driver's run of the very same checks, or nil.
func (d *driver) claimOrphan(digest string) *record {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.IndexFunc(d.orphans, func(rec *record) bool { return rec.Digest == digest })
	if at < 0 {
		return nil
	}
	rec := d.orphans[at]
	d.orphans = slices.Delete(d.orphans, at, at+1)
	return rec
}
