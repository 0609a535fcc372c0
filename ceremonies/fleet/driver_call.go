package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"go.temporal.io/api/enums/v1"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Call implements job.Runner.
func (r *Runner) Call(ctx context.Context, c job.Call) (sprints.CallResult, error) {
	rec, err := r.orderCall(ctx, c)
	if rec != nil && ctx.Err() != nil {
		return r.conclude(rec, rec.unfinished("interrupted before it started"))
	}
	var result sprints.CallResult
	if err == nil {
		result, err = r.awaitCall(ctx, rec, true)
	}
	if err != nil {
		return sprints.CallResult{}, fmt.Errorf("call %s: %w", c.ID, err)
	}
	return result, nil
}

// Collect implements job.Fleet.
func (r *Runner) Collect(ctx context.Context, id sprints.CallID) (sprints.CallResult, error) {
	switch rec, err := r.readCall(id); {
	case err != nil:
		return sprints.CallResult{}, err
	case rec == nil:
		return r.site.Local.Collect(context.WithoutCancel(ctx), id)
	case rec.Result != nil:
		return *rec.Result, nil
	default:
		result, err := r.awaitCall(ctx, rec, false)
		return result, r.orGiveUp(err)
	}
}

// Running implements job.Fleet.
func (r *Runner) Running(ctx context.Context, id sprints.CallID) (bool, error) {
	rec, err := r.readCall(id)
	if err != nil || rec == nil || rec.Result != nil {
		return false, err
	}
	server, err := r.server(ctx)
	if err != nil {
		return false, r.orGiveUp(err)
	}
	for _, l := range rec.legs() {
		switch state, err := describe(ctx, l.handle(server)); {
		case unknownActivity(err):
		case err != nil:
			return false, r.orGiveUp(explainServer(r.fleet, err))
		case state.Status == enums.ACTIVITY_EXECUTION_STATUS_RUNNING:
			return true, nil
		}
	}
	return false, nil
}

// orderCall puts a call's order on the remote, and records it.
func (r *Runner) orderCall(ctx context.Context, c job.Call) (*record, error) {
	id, err := r.newJob(string(c.ID))
	if err != nil {
		return nil, err
	}
	rec := &record{Job: id, Queue: r.fleet.QueueOf(c.Role), Call: c.ID}
	if c.Branch != "" {
		rec.Commit, rec.Draft = c.Commit, c.Draft
	}
	// A journal that was set back numbers its calls anew.
	if err := errors.Join(os.RemoveAll(r.logsOf(rec)), os.RemoveAll(r.fileOf(rec))); err != nil {
		return rec, err
	}
	if _, err := r.site.Repo.ReadCommit(ctx, c.Commit); err != nil {
		return rec, err
	}
	if rec.Notes, err = r.holdBack(ctx, id, &c); err != nil {
		return rec, err
	}
	c.Prompt = r.secrets.Redact(c.Prompt)
	if resume := c.Resume; resume != nil && resume.Conversation != "" && agents.Resumes(c.Agent) {
		rec.Home, _ = splitWorktree(resume.Worktree)
		c.Resume = &job.Resume{Conversation: resume.Conversation, Worktree: resume.Worktree, Prompt: r.secrets.Redact(resume.Prompt)}
	} else {
		c.Resume = nil
	}
	// A journal from another clone may cite what never left that clone.
	c.Cited = slices.DeleteFunc(slices.Clone(c.Cited), func(commit sprints.Hash) bool {
		_, err := r.site.Repo.ReadCommit(ctx, commit)
		return err != nil
	})
	return rec, r.sendOrder(ctx, rec, r.newOrder(&c, nil), append(c.Cited, c.Commit, c.Draft, c.Tip)...)
}

func (r *Runner) sendOrder(ctx context.Context, rec *record, o order, commits ...gitops.Hash) (err error) {
	ref := rec.Job.ref(orderName)
	if rec.Order, err = r.post.seal(ctx, ref, o, nil, commits...); err != nil {
		return err
	}
	if err := r.post.send(ctx, ref, rec.Order); err != nil {
		return err
	}
	return r.save(rec)
}

// awaitCall returns a call's result. A job that its workers could not do is an
// error to the driver that started it, and an interrupted call to the next.
func (r *Runner) awaitCall(ctx context.Context, rec *record, start bool) (sprints.CallResult, error) {
	seen := readSighting(r.logsOf(rec))
	end, err := r.run(ctx, rec, seen, start)
	if err != nil {
		return sprints.CallResult{}, err
	}
	got, err := r.receive(ctx, rec, end)
	if err != nil {
		return sprints.CallResult{}, err
	}
	var result sprints.CallResult
	switch lasting := context.WithoutCancel(ctx); {
	case got.counts != "":
		if result, err = r.unpackCall(lasting, rec, got, seen); err != nil {
			return sprints.CallResult{}, err
		}
	case ctx.Err() != nil:
		result = rec.unfinished(errStopped.Error())
	case end.lost():
		result = rec.unfinished(fmt.Sprintf("the worker %s went silent for %s (fleet.silence), and no attempt is left", seen.Worker, r.fleet.Silence))
		result.Outcome = sprints.Failed
	case start && !errors.Is(got.failure, errUnknown):
		return sprints.CallResult{}, got.failure
	default:
		result = rec.unfinished(got.failure.Error())
	}
	result.Lost = lostAttempts(seen, end, got)
	result.Notes = append(rec.Notes, result.Notes...)
	if err := r.pinWork(context.WithoutCancel(ctx), rec, got); err != nil {
		return sprints.CallResult{}, err
	}
	return r.conclude(rec, result)
}

// unfinished is the result of a call of which no attempt counts. The work stands as it was handed in.
func (rec *record) unfinished(why string) sprints.CallResult {
	reply := sprints.Reply{Outcome: sprints.Interrupted, Detail: why, Usage: sprints.Usage{CostUSD: new(0.0)}}
	return sprints.CallResult{Reply: reply, Commit: rec.Commit, Draft: rec.Draft}
}

func (r *Runner) conclude(rec *record, result sprints.CallResult) (sprints.CallResult, error) {
	rec.Result = &result
	return result, r.save(rec)
}

// lostAttempts returns what the attempts that do not count have consumed: by
// their parcels where those have arrived, and otherwise by their last heartbeats.
func lostAttempts(seen *sighting, end ending, got delivery) (lost []sprints.Usage) {
	spent := maps.Clone(seen.Spent)
	if end.receipt != nil {
		maps.Copy(spent, end.receipt.Spent)
	}
	for attempt, p := range got.parcels {
		if p.Call != nil {
			spent[attempt] = p.Call.Usage
		}
	}
	for _, attempt := range slices.Sorted(maps.Keys(spent)) {
		if attempt != got.counts {
			lost = append(lost, spent[attempt])
		}
	}
	return lost
}
