package fleet

import (
	"context"
	"errors"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
)

// A call has a file under unsent from just before its agent starts until its parcel
// is on the remote. So what it cost and made still arrives after the worker was killed,
// or the remote was away.

func (w *worker) unsentPath(a *attempt) string { return w.path("unsent", string(a.callID())+".json") }

func (w *worker) unsent() (unsent []*attempt) {
	for _, path := range jsonFiles(w.path("unsent")) {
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
