package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// driver implements job.Fleet.
type driver struct {
	site      job.Site
	fleet     config.Fleet
	version   string
	secrets   *secrets.Set
	transport transport
	// noted has the time.Time at which each note was last given.
	noted sync.Map
	// hellos has a *lastHello for each queue.
	hellos sync.Map
	// blocked has the time.Time until which a login cannot work. The next
	// driver tries them all again, since the user may have fixed them.
	blocked sync.Map

	mu     sync.Mutex
	client client.Client
	place  string
	// answering polls the driver's own queue, from its first call on.
	answering sdk.Worker
	// orphans are the checks of an earlier driver that this one has not asked for.
	orphans []*record
}

// Open returns the fleet that the site's configuration names. Only workers of
// the version given do its jobs. It writes nothing, and contacts nothing yet.
// The caller holds the sprint's driver lock, and closes the fleet.
func Open(ctx context.Context, site job.Site, version string) (job.Fleet, error) {
	d := &driver{site: site, fleet: site.Config.Fleet, version: version}
	d.transport = transport{repo: site.Repo, fleet: d.fleet, paths: pool.Paths(site.Repo, site.Config), note: d.note}
	var err error
	if d.secrets, err = secrets.Known(ctx, site.Repo, site.Config); err != nil {
		return nil, err
	}
	if err := jsonfile.Read(d.placeFile(), &d.place); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if d.orphans, err = readRecords(d.checksDir()); err != nil {
		return nil, err
	}
	return d, nil
}

// note drops a text that was just noted, since many jobs may hit one problem at once.
func (d *driver) note(text string) {
	last, said := d.noted.Swap(text, time.Now())
	if d.site.Note != nil && (!said || time.Since(last.(time.Time)) > connectTimeout) {
		d.site.Note(text)
	}
}

func (d *driver) outage() outage { return outage{limit: time.Duration(d.fleet.Wait), note: d.note} }

func (d *driver) server(ctx context.Context) (_ client.Client, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.client == nil {
		d.client, err = dial(context.WithoutCancel(ctx), d.fleet, d.site.Repo.Root, "driver of "+string(d.site.Sprint))
	}
	return d.client, err
}

// Ready implements job.Fleet.
func (d *driver) Ready(ctx context.Context) error {
	server, err := d.server(ctx)
	if err != nil {
		return err
	}
	if err := d.transport.check(ctx); err != nil {
		return err
	}
	queues := d.fleet.AllQueues()
	atOnce := iter.Mapper[string, error]{MaxGoroutines: len(queues)}
	return cmp.Or(atOnce.Map(queues, func(queue *string) error { return d.checkWorkers(ctx, server, *queue, startupTimeout(d.fleet)) })...)
}

func (d *driver) placeFile() string { return filepath.Join(d.site.Dir, "place.json") }

// newJob names a job, and with the first one the sprint's place.
func (d *driver) newJob(name string) (jobID, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.place == "" {
		place := unique(string(d.site.Sprint))
		if err := jsonfile.WriteWithDirs(d.placeFile(), place); err != nil {
			return "", err
		}
		d.place = place
	}
	return jobID(d.place + "/" + unique(name)), nil
}

// Remove implements job.Fleet. A worker removes its worktrees once it finds the refs gone.
func (d *driver) Remove(ctx context.Context) error {
	d.cancelOrphans(ctx)
	if d.place == "" {
		return nil
	}
	refs := placeRefs(d.place)
	if err := errors.Join(d.transport.deleteLocal(ctx, refs), d.transport.deleteRemote(ctx, refs)); err != nil {
		return d.withGiveUpHint(fmt.Errorf("remove the refs under %s: %w", refs, err))
	}
	d.place = ""
	return os.RemoveAll(d.site.Dir)
}

// withGiveUpHint adds the next steps for a sprint that is over, whose settings can no longer be changed.
func (d *driver) withGiveUpHint(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. If the fleet is gone for good, give up its jobs by deleting %s", err, d.site.Dir)
}

// Close implements job.Fleet.
func (d *driver) Close() {
	d.cancelOrphans(context.Background())
	if d.answering != nil {
		d.answering.Stop()
		d.answering = nil
	}
	if d.client != nil {
		d.client.Close()
		d.client = nil
	}
}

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

	// agent is set while the call may be kept from the workers whose login for it is blocked, which avoid names.
	agent agentKey
	avoid []string
}

func (d *driver) callFile(id calls.ID) string {
	return filepath.Join(d.callsDir(), gitops.RefSafe(string(id))+".json")
}

func (d *driver) callsDir() string  { return filepath.Join(d.site.Dir, "calls") }
func (d *driver) checksDir() string { return filepath.Join(d.site.Dir, "checks") }

func (d *driver) fileOf(rec *record) string {
	if rec.Call != "" {
		return d.callFile(rec.Call)
	}
	return filepath.Join(d.checksDir(), rec.Job.name()+".json")
}

func (d *driver) save(rec *record) error { return jsonfile.WriteWithDirs(d.fileOf(rec), rec) }

// logsOf is the directory of a job's transcript and logs on this machine.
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

func readRecords(dir string) (records []*record, err error) {
	for _, file := range jsonfile.List(dir) {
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
