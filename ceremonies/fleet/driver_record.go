package fleet

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// record is what a later driver needs to find a job. It is on disk before the
// server hears of the job. Only the journal says whether a call counts.
type record struct {
	Job   jobID       `json:"job"`
	Order gitops.Hash `json:"order,omitempty"`
	Queue string      `json:"queue"`

	Call sprints.CallID `json:"call,omitempty"`
	// Home is the worker that holds the call's conversation.
	Home string `json:"home,omitempty"`
	// Commit and Draft are the work that an implementer was handed, and Notes what was kept from it.
	Commit sprints.Hash `json:"commit,omitempty"`
	Draft  sprints.Hash `json:"draft,omitempty"`
	Notes  []string     `json:"notes,omitempty"`
	// Result is set once the call has ended and its work is here.
	Result *sprints.CallResult `json:"result,omitempty"`

	// Digest is that of a check's order. Its record lasts until its result is returned.
	Digest string `json:"digest,omitempty"`
}

func (r *Runner) callFile(id sprints.CallID) string {
	return filepath.Join(r.site.Folder, "calls", gitops.RefSafe(string(id))+".json")
}

func (r *Runner) checksFolder() string { return filepath.Join(r.site.Folder, "checks") }

func (r *Runner) fileOf(rec *record) string {
	if rec.Call != "" {
		return r.callFile(rec.Call)
	}
	return filepath.Join(r.checksFolder(), rec.Job.name()+".json")
}

func (r *Runner) save(rec *record) error { return writeJSON(r.fileOf(rec), rec) }

// logsOf is the folder of a job's transcript and logs on this machine.
func (r *Runner) logsOf(rec *record) string {
	if rec.Call != "" {
		return filepath.Join(r.site.Logs, filepath.Base(string(rec.Call)))
	}
	return filepath.Join(r.site.Logs, rec.Job.name())
}

// readCall returns nil for a call that the fleet was never given.
func (r *Runner) readCall(id sprints.CallID) (*record, error) {
	var rec record
	err := readJSON(r.callFile(id), &rec)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &rec, err
}

func (r *Runner) readChecks() (checks []*record, err error) {
	for _, file := range jsonFiles(r.checksFolder()) {
		var rec record
		if err := readJSON(file, &rec); err != nil {
			return nil, err
		}
		checks = append(checks, &rec)
	}
	return checks, nil
}

// claimOrphan returns an earlier driver's run of the very same checks, or nil.
func (r *Runner) claimOrphan(digest string) *record {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.orphans, func(rec *record) bool { return rec.Digest == digest })
	if at < 0 {
		return nil
	}
	rec := r.orphans[at]
	r.orphans = slices.Delete(r.orphans, at, at+1)
	return rec
}
