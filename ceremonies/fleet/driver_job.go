package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"go.temporal.io/api/enums/v1"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Call implements job.Runner.
func (d *driver) Call(ctx context.Context, c job.Call) (calls.Result, error) {
	rec, err := d.orderCall(ctx, c)
	if rec != nil && ctx.Err() != nil {
		return d.finish(rec, rec.unfinished("interrupted before it started"))
	}
	var result calls.Result
	if err == nil {
		result, err = d.awaitCall(ctx, rec, true)
	}
	if err != nil {
		return calls.Result{}, fmt.Errorf("call %s: %w", c.ID, err)
	}
	return result, nil
}

// Collect implements job.Fleet.
func (d *driver) Collect(ctx context.Context, id calls.ID) (calls.Result, error) {
	switch rec, err := d.readCall(id); {
	case err != nil:
		return calls.Result{}, err
	case rec == nil:
		return d.site.Local.Collect(context.WithoutCancel(ctx), id)
	case rec.Result != nil:
		return *rec.Result, nil
	default:
		result, err := d.awaitCall(ctx, rec, false)
		return result, d.withGiveUpHint(err)
	}
}

// Running implements job.Fleet.
func (d *driver) Running(ctx context.Context, id calls.ID) (bool, error) {
	rec, err := d.readCall(id)
	if err != nil || rec == nil || rec.Result != nil {
		return false, err
	}
	server, err := d.server(ctx)
	if err != nil {
		return false, d.withGiveUpHint(err)
	}
	for _, l := range rec.legs() {
		switch state, err := describe(ctx, l.handle(server)); {
		case unknownActivity(err):
		case err != nil:
			return false, d.withGiveUpHint(explainServer(d.fleet, err))
		case state.Status == enums.ACTIVITY_EXECUTION_STATUS_RUNNING:
			return true, nil
		}
	}
	return false, nil
}

// awaitCall returns a call's result. A job that its workers could not do is an
// error to the driver that started it, and an interrupted call to the next.
func (d *driver) awaitCall(ctx context.Context, rec *record, start bool) (calls.Result, error) {
	server, err := d.server(ctx)
	if err != nil {
		return calls.Result{}, err
	}
	// A poller cannot start while the server is away.
	if err := d.outage().retry(ctx, d.serverName(), transient, func() error { return d.answerWorkers(server, rec.Job.place()) }); err != nil && ctx.Err() == nil {
		return calls.Result{}, explainServer(d.fleet, err)
	}
	seen := readProgress(d.logsOf(rec))
	end, err := d.run(ctx, rec, seen, start)
	if err != nil {
		return calls.Result{}, err
	}
	got, err := d.receive(ctx, rec, end)
	if err != nil {
		return calls.Result{}, err
	}
	var result calls.Result
	switch uncancelled := context.WithoutCancel(ctx); {
	case got.accepted != "":
		if result, err = d.unpackCall(uncancelled, rec, got, seen); err != nil {
			return calls.Result{}, err
		}
		d.skipBlockedLogin(uncancelled, rec, got.parcels[got.accepted].Worker, &result)
	case ctx.Err() != nil:
		result = rec.unfinished(errStopped.Error())
	case end.wentSilent():
		result = rec.unfinished(d.describeSilence(seen.Worker))
		result.Outcome = calls.Failed
	case start && !errors.Is(got.failure, errUnknown):
		return calls.Result{}, got.failure
	default:
		result = rec.unfinished(got.failure.Error())
	}
	heard := maps.Clone(seen.Spent)
	if end.receipt != nil {
		maps.Copy(heard, end.receipt.Spent)
	}
	rec.Arrived = slices.Sorted(maps.Keys(got.parcels))
	rec.Lost = got.lost(heard)
	result.Lost = byAttempt(rec.Lost)
	result.Notes = append(rec.Notes, result.Notes...)
	if err := d.pinWork(context.WithoutCancel(ctx), rec, got); err != nil {
		return calls.Result{}, err
	}
	return d.finish(rec, result)
}

// describeSilence says that a job's last attempt went silent. The name is empty unless a call's heartbeat gave it.
func (d *driver) describeSilence(name string) string {
	worker := "its worker"
	if name != "" {
		worker = "the worker " + name
	}
	return fmt.Sprintf("%s went silent for %s (fleet.silence), and no attempt is left", worker, d.fleet.Silence)
}

// unfinished is the result of a call of which no attempt counts. The work stands as it was handed in.
func (rec *record) unfinished(why string) calls.Result {
	reply := calls.Reply{Outcome: calls.Interrupted, Detail: why, Usage: calls.Usage{CostUSD: new(0.0)}}
	return calls.Result{Reply: reply, Commit: rec.Commit, Draft: rec.Draft}
}

func (d *driver) finish(rec *record, result calls.Result) (calls.Result, error) {
	rec.Result = &result
	return result, d.save(rec)
}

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
		// What went wrong with it may have been fixed since.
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
	case got.accepted != "":
		return d.unpackCheck(ctx, rec, got)
	case end.wentSilent():
		return job.CheckResult{}, fmt.Errorf("%s: check the workers of the task queue %s", d.describeSilence(""), rec.Queue)
	default:
		return job.CheckResult{}, got.failure
	}
}

// cancelOrphans cancels the checks that nobody waits for. Without a server they end by themselves.
func (d *driver) cancelOrphans(ctx context.Context) {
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

// orderCall puts a call's order on the remote, and records it.
func (d *driver) orderCall(ctx context.Context, c job.Call) (*record, error) {
	id, err := d.newJob(string(c.ID))
	if err != nil {
		return nil, err
	}
	rec := &record{Job: id, Queue: d.fleet.QueueOf(c.Role), Call: c.ID, agent: keyOf(c.Agent)}
	if c.Branch != "" {
		rec.Commit, rec.Draft = c.Commit, c.Draft
	}
	// A journal that was set back numbers its calls anew.
	if err := errors.Join(os.RemoveAll(d.logsOf(rec)), os.RemoveAll(d.fileOf(rec))); err != nil {
		return rec, err
	}
	if _, err := d.site.Repo.ReadCommit(ctx, c.Commit); err != nil {
		return rec, err
	}
	if rec.Notes, err = d.withholdEarlierWork(ctx, id, &c); err != nil {
		return rec, err
	}
	c.Prompt = d.secrets.Redact(c.Prompt)
	if resume := c.Resume; resume != nil && resume.Conversation != "" && agents.Resumes(c.Agent) {
		rec.Home, _ = splitWorktree(resume.Worktree)
		c.Resume = &job.Resume{Conversation: resume.Conversation, Worktree: resume.Worktree, Prompt: d.secrets.Redact(resume.Prompt), Wait: resume.Wait}
	} else {
		c.Resume = nil
	}
	// A journal from another clone may cite what never left that clone.
	c.Cited = slices.DeleteFunc(slices.Clone(c.Cited), func(commit sprints.Hash) bool {
		_, err := d.site.Repo.ReadCommit(ctx, commit)
		return err != nil
	})
	return rec, d.sendOrder(ctx, rec, d.newOrder(&c, nil), append(c.Cited, c.Commit, c.Draft, c.Tip)...)
}

func (d *driver) newOrder(call *job.Call, check *job.Check) order {
	return order{Call: call, Check: check, Config: poolSettings(d.site.Config), Driver: jobmark.DriverName(d.site.Repo)}
}

// poolSettings leaves out all else, since a change in these gives a worker a new pool to set up.
func poolSettings(c config.Config) config.Config {
	return config.Config{
		Workspace: config.Workspace{Copy: c.Workspace.Copy, Setup: c.Workspace.Setup, Keep: c.Workspace.Keep},
		Timeouts:  config.Timeouts{Agent: c.Timeouts.Agent, Idle: c.Timeouts.Idle, Check: c.Timeouts.Check},
		Proof:     config.ProofConfig{JUnit: c.Proof.JUnit}, Secrets: c.Secrets, Sandbox: c.Sandbox,
	}
}

// sendOrder pushes an order with the commits that its job needs, and then records the job.
func (d *driver) sendOrder(ctx context.Context, rec *record, o order, commits ...gitops.Hash) (err error) {
	ref := rec.Job.ref(orderName)
	if rec.Order, err = d.transport.commit(ctx, ref, o, nil, commits...); err != nil {
		return err
	}
	if err := d.transport.push(ctx, ref, rec.Order); err != nil {
		return err
	}
	return d.save(rec)
}
