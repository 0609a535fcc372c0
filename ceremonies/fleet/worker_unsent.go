package fleet

import (
	"context"
	"errors"
	"os"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/gitops"
)

// A call is a debt from just before its agent starts until its parcel is on the
// remote. So what it cost and made still arrives after the worker was killed,
// or the remote was away.

func (w *worker) debtPath(a *attempt) string { return w.path("debts", string(a.callID())+".json") }

func (w *worker) debts() (debts []*attempt) {
	for _, path := range jsonFiles(w.path("debts")) {
		// One that cannot be read has just been settled.
		if a := new(attempt); readJSON(path, a) == nil {
			debts = append(debts, a)
		}
	}
	return debts
}

// settleDebts leaves out the jobs that an attempt is at.
func (w *worker) settleDebts(ctx context.Context) {
	for _, a := range w.debts() {
		end, _ := w.turns.try(string(a.Ticket.Job))
		if end == nil {
			continue
		}
		if err := w.settleDebtsOf(ctx, a.Ticket.Job); err != nil && ctx.Err() == nil {
			w.note("%s cannot be sent for now: %v", a.Ticket.Job, err)
		}
		end()
	}
}

// settleDebtsOf is for whoever has the job's turn.
func (w *worker) settleDebtsOf(ctx context.Context, id jobID) error {
	for _, a := range w.debts() {
		if a.Ticket.Job != id {
			continue
		}
		if err := w.settle(ctx, a); err != nil {
			return err
		}
		if err := os.Remove(w.debtPath(a)); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) settle(ctx context.Context, a *attempt) error {
	// The order counts only if the remote still has it: its sprint may have closed.
	if err := w.Repo.ClearLocks(string(a.Ticket.Job.ref(""))); err != nil {
		return err
	}
	if err := w.Repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: a.Ticket.Job.ref(orderName), Force: true}); err != nil {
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
	if _, err := w.sendCall(ctx, a, result, newNarration(a).all()); err != nil {
		return err
	}
	w.note("%s: attempt %s is sent late, as %s", a.Ticket.Job, a.Name, result.Outcome)
	return nil
}
