package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

// Check implements job.Runner. It takes up the same run of an earlier driver, finished or not.
func (d *driver) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	result, err := d.check(ctx, check)
	if ctx.Err() != nil {
		return job.CheckResult{}, ctx.Err()
	}
	if err != nil {
		return job.CheckResult{}, fmt.Errorf("check %s: %w", check.Commit.Short(), err)
	}
	return result, nil
}

func (d *driver) check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	o := d.newOrder(nil, &check)
	content, err := json.Marshal(o)
	if err != nil {
		return job.CheckResult{}, err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(content))
	if orphan := d.claimOrphan(digest); orphan != nil {
		// What went wrong with it may have been mended since.
		if result, err := d.awaitCheck(ctx, orphan); err == nil || ctx.Err() != nil {
			return result, err
		}
	}
	if _, err := d.site.Repo.ReadCommit(ctx, check.Commit); err != nil {
		return job.CheckResult{}, err
	}
	rec := &record{Queue: d.fleet.ChecksQueue(), Digest: digest}
	if rec.Job, err = d.newJob("check-" + check.Label); err != nil {
		return job.CheckResult{}, err
	}
	if err := d.sendOrder(ctx, rec, o, check.Commit, check.Tip); err != nil {
		return job.CheckResult{}, err
	}
	return d.awaitCheck(ctx, rec)
}

func (d *driver) awaitCheck(ctx context.Context, rec *record) (job.CheckResult, error) {
	end, err := d.run(ctx, rec, nil, true)
	if err != nil {
		return job.CheckResult{}, err
	}
	defer os.Remove(d.fileOf(rec))
	if ctx.Err() != nil {
		return job.CheckResult{}, ctx.Err()
	}
	switch got, err := d.receive(ctx, rec, end); {
	case err != nil:
		return job.CheckResult{}, err
	case got.counts != "":
		return d.unpackCheck(ctx, rec, got)
	case end.wentSilent():
		return job.CheckResult{}, fmt.Errorf("its worker went silent for %s (fleet.silence), and no attempt is left: see to the workers of the task queue %s", d.fleet.Silence, rec.Queue)
	default:
		return job.CheckResult{}, got.failure
	}
}

// dismissOrphans cancels the checks that nobody waits for. Without a server they end by themselves.
func (d *driver) dismissOrphans(ctx context.Context) {
	orphans := d.orphans
	d.orphans = nil
	for _, rec := range orphans {
		server, err := d.server(ctx)
		if err != nil || transient(cancelActivity(ctx, leg{record: rec}.handle(server))) {
			return
		}
		_ = os.Remove(d.fileOf(rec))
	}
}
