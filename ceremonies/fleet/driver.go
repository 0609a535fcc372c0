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

	"github.com/scrum-cli/scrum/ceremonies/internal/local"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints"
)

// Runner is the driver's side of a fleet. Its caller holds the sprint's driver lock.
type Runner struct {
	site    job.Site
	fleet   sprints.Fleet
	version string
	secrets *secrets.Set
	post    post
	// noted has the time at which each note was last given, and answers each queue's *answer.
	noted, answers sync.Map

	mu     sync.Mutex
	client client.Client
	place  string
	// orphans are the checks of an earlier driver that this one has not asked for.
	orphans []*record
}

var _ job.Fleet = (*Runner)(nil)

// Open returns a Runner whose workers must be of the version given. It writes
// nothing, and contacts nothing yet.
func Open(ctx context.Context, site job.Site, version string) (*Runner, error) {
	r := &Runner{site: site, fleet: site.Config.Fleet, version: version}
	r.post = post{repo: site.Repo, fleet: r.fleet, note: r.note}
	var err error
	if r.secrets, err = local.KnownSecrets(ctx, site.Repo, site.Config); err != nil {
		return nil, err
	}
	if err := readJSON(r.placeFile(), &r.place); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r.orphans, err = r.readChecks()
	return r, err
}

// note says a thing once, however many jobs run into it at a time.
func (r *Runner) note(text string) {
	last, said := r.noted.Swap(text, time.Now())
	if r.site.Note != nil && (!said || time.Since(last.(time.Time)) > firstContact) {
		r.site.Note(text)
	}
}

func (r *Runner) outage() outage { return outage{limit: time.Duration(r.fleet.Wait), note: r.note} }

func (r *Runner) server(ctx context.Context) (_ client.Client, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client == nil {
		r.client, err = dial(context.WithoutCancel(ctx), r.fleet, r.site.Repo.Root, "driver of "+string(r.site.Sprint))
	}
	return r.client, err
}

// Ready implements job.Fleet.
func (r *Runner) Ready(ctx context.Context) error {
	server, err := r.server(ctx)
	if err != nil {
		return err
	}
	if err := r.post.check(ctx); err != nil {
		return err
	}
	queues := r.fleet.AllQueues()
	atOnce := iter.Mapper[string, error]{MaxGoroutines: len(queues)}
	return cmp.Or(atOnce.Map(queues, func(queue *string) error { return r.greet(ctx, server, *queue, firstPatience(r.fleet)) })...)
}

func (r *Runner) placeFile() string { return filepath.Join(r.site.Folder, "place.json") }

// newJob names a job, and with the first one the sprint's place.
func (r *Runner) newJob(name string) (jobID, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.place == "" {
		place := unique(string(r.site.Sprint))
		if err := writeJSON(r.placeFile(), place); err != nil {
			return "", err
		}
		r.place = place
	}
	return jobID(r.place + "/" + unique(name)), nil
}

// Remove implements job.Fleet. A worker removes its worktrees once it finds the refs gone.
func (r *Runner) Remove(ctx context.Context) error {
	r.dismissOrphans(ctx)
	if r.place == "" {
		return nil
	}
	refs := placeRefs(r.place)
	if err := errors.Join(r.post.forget(ctx, refs), r.post.erase(ctx, refs)); err != nil {
		return r.orGiveUp(fmt.Errorf("remove the refs under %s: %w", refs, err))
	}
	r.place = ""
	return os.RemoveAll(r.site.Folder)
}

// orGiveUp adds the way on for a sprint that is over, whose settings can no longer be changed.
func (r *Runner) orGiveUp(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. If the fleet is gone for good, give up its jobs by deleting %s", err, r.site.Folder)
}

// Close implements job.Fleet.
func (r *Runner) Close() {
	r.dismissOrphans(context.Background())
	if r.client != nil {
		r.client.Close()
		r.client = nil
	}
}
