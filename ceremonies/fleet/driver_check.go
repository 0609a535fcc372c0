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
func (r *Runner) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	result, err := r.check(ctx, check)
	if ctx.Err() != nil {
		return job.CheckResult{}, ctx.Err()
	}
	if err != nil {
		return job.CheckResult{}, fmt.Errorf("check %s: %w", check.Commit.Short(), err)
	}
	return result, nil
}

func (r *Runner) check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	o := r.newOrder(nil, &check)
	content, err := json.Marshal(o)
	if err != nil {
		return job.CheckResult{}, err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(content))
	if orphan := r.claimOrphan(digest); orphan != nil {
		// What went wrong with it may have been mended since.
		if result, err := r.awaitCheck(ctx, orphan); err == nil || ctx.Err() != nil {
			return result, err
		}
	}
	if _, err := r.site.Repo.ReadCommit(ctx, check.Commit); err != nil {
		return job.CheckResult{}, err
	}
	rec := &record{Queue: r.fleet.ChecksQueue(), Digest: digest}
	if rec.Job, err = r.newJob("check-" + check.Label); err != nil {
		return job.CheckResult{}, err
	}
	if err := r.sendOrder(ctx, rec, o, check.Commit); err != nil {
		return job.CheckResult{}, err
	}
	return r.awaitCheck(ctx, rec)
}

func (r *Runner) awaitCheck(ctx context.Context, rec *record) (job.CheckResult, error) {
	end, err := r.run(ctx, rec, nil, true)
	if err != nil {
		return job.CheckResult{}, err
	}
	defer os.Remove(r.fileOf(rec))
	if ctx.Err() != nil {
		return job.CheckResult{}, ctx.Err()
	}
	switch got, err := r.receive(ctx, rec, end); {
	case err != nil:
		return job.CheckResult{}, err
	case got.counts != "":
		return r.unpackCheck(ctx, rec, got)
	case end.lost():
		return job.CheckResult{}, fmt.Errorf("its worker went silent for %s (fleet.silence), and no attempt is left: see to the workers of the task queue %s", r.fleet.Silence, rec.Queue)
	default:
		return job.CheckResult{}, got.failure
	}
}

// dismissOrphans cancels the checks that nobody waits for. Without a server they end by themselves.
func (r *Runner) dismissOrphans(ctx context.Context) {
	orphans := r.orphans
	r.orphans = nil
	for _, rec := range orphans {
		server, err := r.server(ctx)
		if err != nil || passing(cancelActivity(ctx, leg{record: rec}.handle(server))) {
			return
		}
		_ = os.Remove(r.fileOf(rec))
	}
}
