package fleet

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/jobmark"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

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
