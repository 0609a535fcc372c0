package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// receive fetches a job's parcels. The one that the server accepted counts, or
// without that, the first that is complete.
func (d *driver) receive(ctx context.Context, rec *record, end ending) (delivery, error) {
	commits, err := d.transport.fetch(ctx, rec.Job)
	if err != nil {
		return delivery{}, err
	}
	got, err := d.transport.readDelivery(context.WithoutCancel(ctx), commits)
	switch accepted := end.receipt; {
	case accepted == nil:
		got.failure = end.failure
	case accepted.Parcel != "" && commits[accepted.Attempt] == accepted.Parcel:
		got.accepted = accepted.Attempt
	default:
		got.failure = fmt.Errorf("the remote %s lacks the result that the worker reported: make sure that nothing else moves or deletes the refs under %s", d.fleet.Remote, refRoot)
	}
	return got, err
}

func (d *driver) savedRef(rec *record, name string) gitops.Ref {
	return gitops.Ref(fmt.Sprintf("%s/%s/%s", d.site.Saved, rec.Call, name))
}

// pinWork saves what every attempt kept. That of the others is there for `scrum salvage`.
func (d *driver) pinWork(ctx context.Context, rec *record, got delivery) error {
	var pins []gitops.RefUpdate
	for attempt, p := range got.parcels {
		for name, commit := range p.Kept {
			if attempt != got.accepted {
				name = "attempt-" + attempt + "-" + name
			}
			pins = append(pins, gitops.RefUpdate{Ref: d.savedRef(rec, name), New: commit, Force: true})
		}
	}
	return d.site.Repo.UpdateRefs(ctx, pins...)
}

func (d *driver) unpackCall(ctx context.Context, rec *record, got delivery, seen *progress) (calls.Result, error) {
	p, dir := got.parcels[got.accepted], d.logsOf(rec)
	if p.Call == nil {
		return calls.Result{}, fmt.Errorf("%s has no result of a call", rec.Job.ref(got.accepted))
	}
	last := heartbeat{Progress: job.Progress{Worker: p.Worker}, Attempt: got.accepted, Entries: p.Transcript}
	if err := errors.Join(agents.Relay(dir, nil), seen.take(last), d.unpackLogs(ctx, got, dir)); err != nil {
		return calls.Result{}, err
	}
	result := *p.Call
	here := strings.NewReplacer(p.Logs, dir, string(p.Saved), string(d.savedRef(rec, "")))
	result.Log = process.StdoutPath(dir)
	result.Report = here.Replace(result.Report)
	result.Detail = here.Replace(result.Detail)
	for i, note := range result.Notes {
		result.Notes[i] = here.Replace(note)
	}
	if result.Detail != "" {
		result.Detail = "on the worker " + p.Worker + ": " + result.Detail
	}
	return result, nil
}

func (d *driver) unpackCheck(ctx context.Context, rec *record, got delivery) (job.CheckResult, error) {
	p, dir := got.parcels[got.accepted], d.logsOf(rec)
	if p.Check == nil {
		return job.CheckResult{}, fmt.Errorf("%s has no result of a check", rec.Job.ref(got.accepted))
	}
	for i, check := range p.Check.Checks {
		if name, inside := strings.CutPrefix(check.Log, p.Logs+"/"); inside {
			p.Check.Checks[i].Log = filepath.Join(dir, name)
		}
	}
	return *p.Check, d.unpackLogs(ctx, got, dir)
}

// unpackLogs writes only the files of a process's output, and those only inside the directory.
func (d *driver) unpackLogs(ctx context.Context, got delivery, dir string) error {
	files := d.site.Repo.Files(ctx, got.commits[got.accepted])
	err := fs.WalkDir(files, logsDir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !isOutput(entry) || !filepath.IsLocal(name) {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		target := filepath.Join(dir, strings.TrimPrefix(name, logsDir))
		return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, content, 0o600))
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func isOutput(entry fs.DirEntry) bool {
	return entry.Type().IsRegular() && (entry.Name() == process.StdoutPath("") || entry.Name() == process.StderrPath(""))
}

// Late implements job.Fleet. It changes no record, so a driver that is killed
// before the journal has the answer gets the same one again.
func (d *driver) Late(ctx context.Context) (map[calls.ID][]calls.Usage, error) {
	records, err := readRecords(d.callsDir())
	if err != nil || len(records) == 0 {
		return nil, err
	}
	pushed, err := d.transport.countParcels(ctx, records[0].Job.place())
	if err != nil {
		return nil, err
	}
	late := map[calls.ID][]calls.Usage{}
	for _, rec := range records {
		if rec.Result == nil || pushed[rec.Job] <= len(rec.Arrived) {
			continue
		}
		if late[rec.Call], err = d.receiveLate(ctx, rec); err != nil {
			return nil, err
		}
	}
	return late, nil
}

// receiveLate saves the work in the parcels that came after a call had ended, and returns what its lost attempts consumed.
func (d *driver) receiveLate(ctx context.Context, rec *record) ([]calls.Usage, error) {
	commits, err := d.transport.fetch(ctx, rec.Job)
	if err != nil {
		return nil, err
	}
	for _, attempt := range rec.Arrived {
		delete(commits, attempt)
	}
	got, err := d.transport.readDelivery(ctx, commits)
	if err != nil {
		return nil, err
	}
	got.accepted = ""
	return byAttempt(got.lost(rec.Lost)), d.pinWork(ctx, rec, got)
}

// lost returns what the attempts that do not count have consumed: by their
// parcels where those have arrived, and otherwise as was last heard.
func (got delivery) lost(heard map[string]calls.Usage) map[string]calls.Usage {
	lost := map[string]calls.Usage{}
	maps.Copy(lost, heard)
	for attempt, p := range got.parcels {
		if p.Call != nil {
			lost[attempt] = p.Call.Usage
		}
	}
	delete(lost, got.accepted)
	return lost
}

func byAttempt(spent map[string]calls.Usage) (usages []calls.Usage) {
	for _, attempt := range slices.Sorted(maps.Keys(spent)) {
		usages = append(usages, spent[attempt])
	}
	return usages
}
