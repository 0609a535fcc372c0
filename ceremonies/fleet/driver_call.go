package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.temporal.io/api/enums/v1"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Call implements job.Runner.
func (d *driver) Call(ctx context.Context, c job.Call) (calls.Result, error) {
	rec, err := d.orderCall(ctx, c)
	if rec != nil && ctx.Err() != nil {
		return d.conclude(rec, rec.unfinished("interrupted before it started"))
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
		return result, d.orGiveUp(err)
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
		return false, d.orGiveUp(err)
	}
	for _, l := range rec.legs() {
		switch state, err := describe(ctx, l.handle(server)); {
		case unknownActivity(err):
		case err != nil:
			return false, d.orGiveUp(explainServer(d.fleet, err))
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
	if err := d.outage().retry(ctx, d.theServer(), transient, func() error { return d.answerWorkers(server, rec.Job.place()) }); err != nil && ctx.Err() == nil {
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
	switch lasting := context.WithoutCancel(ctx); {
	case got.counts != "":
		if result, err = d.unpackCall(lasting, rec, got, seen); err != nil {
			return calls.Result{}, err
		}
		d.passOverSpentLogin(lasting, rec, got.parcels[got.counts].Worker, &result)
	case ctx.Err() != nil:
		result = rec.unfinished(errStopped.Error())
	case end.wentSilent():
		result = rec.unfinished(fmt.Sprintf("the worker %s went silent for %s (fleet.silence), and no attempt is left", seen.Worker, d.fleet.Silence))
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
	rec.Arrived, rec.Lost = slices.Sorted(maps.Keys(got.parcels)), got.lost(heard)
	result.Lost = byAttempt(rec.Lost)
	result.Notes = append(rec.Notes, result.Notes...)
	if err := d.pinWork(context.WithoutCancel(ctx), rec, got); err != nil {
		return calls.Result{}, err
	}
	return d.conclude(rec, result)
}

// unfinished is the result of a call of which no attempt counts. The work stands as it was handed in.
func (rec *record) unfinished(why string) calls.Result {
	reply := calls.Reply{Outcome: calls.Interrupted, Detail: why, Usage: calls.Usage{CostUSD: new(0.0)}}
	return calls.Result{Reply: reply, Commit: rec.Commit, Draft: rec.Draft}
}

func (d *driver) conclude(rec *record, result calls.Result) (calls.Result, error) {
	rec.Result = &result
	return result, d.save(rec)
}
