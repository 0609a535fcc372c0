package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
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
	if d.secrets, err = pool.KnownSecrets(ctx, site.Repo, site.Config); err != nil {
		return nil, err
	}
	if err := jsonfile.Read(d.placeFile(), &d.place); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if d.orphans, err = readRecords(d.checksFolder()); err != nil {
		return nil, err
	}
	return d, nil
}

// note says a thing once, however many jobs run into it at a time.
func (d *driver) note(text string) {
	last, said := d.noted.Swap(text, time.Now())
	if d.site.Note != nil && (!said || time.Since(last.(time.Time)) > firstContact) {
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
	return cmp.Or(atOnce.Map(queues, func(queue *string) error { return d.greet(ctx, server, *queue, firstPatience(d.fleet)) })...)
}

func (d *driver) placeFile() string { return filepath.Join(d.site.Folder, "place.json") }

// newJob names a job, and with the first one the sprint's place.
func (d *driver) newJob(name string) (jobID, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.place == "" {
		place := unique(string(d.site.Sprint))
		if err := writeJSON(d.placeFile(), place); err != nil {
			return "", err
		}
		d.place = place
	}
	return jobID(d.place + "/" + unique(name)), nil
}

// Remove implements job.Fleet. A worker removes its worktrees once it finds the refs gone.
func (d *driver) Remove(ctx context.Context) error {
	d.dismissOrphans(ctx)
	if d.place == "" {
		return nil
	}
	refs := placeRefs(d.place)
	if err := errors.Join(d.transport.deleteLocal(ctx, refs), d.transport.deleteRemote(ctx, refs)); err != nil {
		return d.orGiveUp(fmt.Errorf("remove the refs under %s: %w", refs, err))
	}
	d.place = ""
	return os.RemoveAll(d.site.Folder)
}

// orGiveUp adds the way on for a sprint that is over, whose settings can no longer be changed.
func (d *driver) orGiveUp(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. If the fleet is gone for good, give up its jobs by deleting %s", err, d.site.Folder)
}

// Close implements job.Fleet.
func (d *driver) Close() {
	d.dismissOrphans(context.Background())
	if d.answering != nil {
		d.answering.Stop()
		d.answering = nil
	}
	if d.client != nil {
		d.client.Close()
		d.client = nil
	}
}
