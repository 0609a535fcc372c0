package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// maxLog is how much of one log file travels, in bytes: its start, and mostly its end.
const maxLog = 8 << 20

// sendCall pushes a call's redacted result, with the work that holds no secret.
func (w *worker) sendCall(ctx context.Context, a *attempt, result calls.Result, entries []transcript.Entry) (gitops.Hash, error) {
	uncancelled := context.WithoutCancel(ctx)
	c := a.order.Call
	if result.Worktree != "" {
		result.Worktree = worktreeOn(w.Name, result.Worktree)
	}
	p := parcel{
		Worker: w.Name, Call: &result, Transcript: entries, Kept: map[string]gitops.Hash{},
		Logs: a.callDir(), Saved: a.pool.Saved + gitops.Ref("/"+a.callID()+"/"),
	}
	saved, err := w.Repo.Refs(uncancelled, string(p.Saved))
	if err != nil {
		return "", err
	}
	for ref, commit := range saved {
		// Work in a nested repository never travels, even where the first release saved it among the rest.
		if name := strings.TrimPrefix(string(ref), string(p.Saved)); !strings.HasPrefix(name, pool.NestedPrefix) {
			p.Kept[name] = commit
		}
	}
	f := leakFilter{w.Repo, a.secrets, a.order.Config.Secrets.Allow, []gitops.Hash{a.Ticket.Order}}
	if err := f.withhold(uncancelled, c.Commit, &p); err != nil {
		return "", err
	}
	var commit gitops.Hash
	refused := func(err error) bool {
		return len(p.Kept) > 0 && ctx.Err() == nil && !errors.Is(err, gitops.ErrUnreachable)
	}
	err = retryPolicy.retry(ctx, "", refused, func() (err error) {
		commit, err = w.send(ctx, a, p)
		return err
	})
	if err != nil && refused(err) && p.Kept[pool.ArtifactsName] != "" {
		// A call does not fail for its artifacts.
		p.dropArtifacts("the remote refused the push from the worker " + w.Name)
		commit, err = w.send(ctx, a, p)
	}
	if err == nil || !refused(err) {
		return commit, err
	}
	// If the rest goes through, it is the work that the remote will not have, and the agent must hear why.
	p.Kept = nil
	result.Commit, result.Draft = c.Commit, c.Draft
	why := a.secrets.Redact(err.Error())
	result.Notes = append(result.Notes, fmt.Sprintf("The last work could not be pushed, and stays on the worker %s: %s. Do it again without what the remote objects to.", w.Name, why))
	if !result.Outcome.CutShort() {
		result.Outcome, result.Conversation, result.Detail = calls.Failed, "", "its work cannot be pushed: "+why
	}
	return w.send(ctx, a, p)
}

func (w *worker) send(ctx context.Context, a *attempt, p parcel) (gitops.Hash, error) {
	logs, err := a.packLogs(p.Logs)
	if err != nil {
		return "", err
	}
	ref := a.Ticket.Job.ref(a.Name)
	commit, err := w.transport.commit(context.WithoutCancel(ctx), ref, p, logs, append(slices.Collect(maps.Values(p.Kept)), a.Ticket.Order)...)
	if err != nil {
		return "", err
	}
	return commit, w.transport.push(ctx, ref, commit)
}

// packLogs returns the redacted output of a job's processes. The agent's own
// stdout stays here, since a secret may be spread over its events.
func (a *attempt) packLogs(dir string) (logs []gitops.Edit, err error) {
	if dir == "" {
		return nil, nil
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !isOutput(entry) || name == process.StdoutPath("") {
			return err
		}
		text, err := process.Excerpt(filepath.Join(dir, name), maxLog)
		logs = append(logs, gitops.Edit{Path: path.Join(logsDir, name), Content: []byte(a.secrets.Redact(text))})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return logs, nil
	}
	return logs, err
}

// A call has a file under unsent from just before its agent starts until its parcel
// is on the remote. So what it cost and made still arrives after the worker was killed,
// or the remote was away.

func (w *worker) unsentPath(a *attempt) string { return w.path("unsent", string(a.callID())+".json") }

func (w *worker) unsent() (unsent []*attempt) {
	for _, path := range jsonfile.List(w.path("unsent")) {
		// One that cannot be read has just been sent.
		if a := new(attempt); jsonfile.Read(path, a) == nil {
			unsent = append(unsent, a)
		}
	}
	return unsent
}

// sendUnsent leaves out the jobs that an attempt is working on.
func (w *worker) sendUnsent(ctx context.Context) {
	for _, a := range w.unsent() {
		unlock, _ := w.locks.tryLock(string(a.Ticket.Job))
		if unlock == nil {
			continue
		}
		if err := w.sendUnsentOf(ctx, a.Ticket.Job); err != nil && ctx.Err() == nil {
			w.note("%s cannot be sent for now: %v", a.Ticket.Job, err)
		}
		unlock()
	}
}

// sendUnsentOf is for whoever holds the job's lock.
func (w *worker) sendUnsentOf(ctx context.Context, id jobID) error {
	for _, a := range w.unsent() {
		if a.Ticket.Job != id {
			continue
		}
		if err := w.sendLate(ctx, a); err != nil {
			return err
		}
		if err := os.Remove(w.unsentPath(a)); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) sendLate(ctx context.Context, a *attempt) error {
	// The order counts only if the remote still has it: its sprint may have closed.
	if err := w.transport.deleteLocal(ctx, string(a.Ticket.Job.ref(""))); err != nil {
		return err
	}
	pushed, done, err := w.prepare(ctx, a)
	if errors.Is(err, errNoOrder) {
		return nil
	} else if err != nil {
		return err
	}
	defer done()
	if _, arrived := pushed.parcels[a.Name]; arrived {
		return nil
	}
	result, err := secrets.Guard(a.pool, a.secrets).Collect(ctx, a.callID())
	if err != nil {
		return err
	}
	if _, err := w.sendCall(ctx, a, result, newTranscriptFeed(a).all()); err != nil {
		return err
	}
	w.note("%s: attempt %s is sent late, as %s", a.Ticket.Job, a.Name, result.Outcome)
	return nil
}
