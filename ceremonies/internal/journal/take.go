package journal

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/rebase"
)

// ErrDiverged means that taking another journal would lose a paid call, a
// decision of the user's or a whole sprint of the same name.
var ErrDiverged = errors.New("the journals have diverged")

// Taken is the result of Take. With ErrDiverged, it says what would be lost.
type Taken struct {
	// Replaced is false where the other journal had nothing new.
	Replaced bool
	rebase.Result
}

// Rebase works out what becomes of the local events when the other journal takes their place.
type Rebase[S any] func(local, other S, now time.Time) rebase.Result

// Take replaces the journal with one that was fetched to ref, unless that has
// nothing new, and carries the user's decisions over in the same move. Without
// force, it changes nothing where anything would be lost. This journal's own
// events are kept on a ref. The caller has the sprint's lock.
func (j *Of[S]) Take(ctx context.Context, ref gitops.Ref, force bool, onto Rebase[S]) (Taken, error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	theirs, err := j.repo.ReadRef(ctx, ref)
	if err != nil || theirs == "" {
		return Taken{}, err
	}
	var notice []sprints.Fact
	for range maxRaces {
		taken, err := j.take(ctx, ref, theirs, force, onto, notice)
		switch {
		case errors.Is(err, gitops.ErrRefMoved):
			// The user's commands write without the sprint's lock.
			err = j.catchUp(ctx)
		case errors.Is(err, gitops.ErrTampered):
			notice, err = j.repair(ctx)
		default:
			return taken, err
		}
		if err != nil {
			return Taken{}, err
		}
	}
	return Taken{}, errKeepsMoving
}

func (j *Of[S]) take(ctx context.Context, ref gitops.Ref, theirs gitops.Hash, force bool, onto Rebase[S], notice []sprints.Fact) (taken Taken, err error) {
	behind := j.head == ""
	if !behind {
		if known, err := j.repo.IsAncestor(ctx, theirs, j.head); err != nil || known {
			return taken, err
		}
		if behind, err = j.repo.IsAncestor(ctx, j.head, theirs); err != nil {
			return taken, err
		}
	}

	// It is folded before it is taken, so that a broken one costs nothing.
	other := &Of[S]{repo: j.repo, id: j.id, log: j.repo.Log(ref, filepath.Join(Dir(j.repo, j.id), "remote")), changed: make(chan struct{})}
	if err := other.catchUp(ctx); err != nil {
		return taken, err
	}
	if other.state.Parameters().ID != j.id {
		return taken, fmt.Errorf("%s is not a journal of %s", ref, j.id)
	}
	if err := other.validate(); err != nil {
		return taken, err
	}
	move := gitops.Append{After: j.head, With: headPins(j.id, other.state.Events())}
	if !behind {
		taken.Result = onto(j.state, other.state, now())
		if !force && (taken.Unrelated || taken.HasCalls || len(taken.Conflicts) > 0) {
			return taken, ErrDiverged
		}
		move.With = append(move.With, j.supersededPins(taken.Conflicts)...)
	}
	var next draft[S]
	if next, move.Payload, err = j.extend(draft[S]{state: other.state}, append(stamp(sprints.Program, notice), taken.Events...)); err != nil {
		return taken, err
	}
	head, err := j.log.Replace(ctx, other.head, move)
	if err != nil {
		return taken, err
	}
	j.publish(next, head)
	taken.Replaced = true
	return taken, nil
}

// headPins returns the pins of the tip, the record and the close commit that the events leave.
func headPins(id sprints.ID, events []sprints.Event) (found []gitops.RefUpdate) {
	wanted := map[gitops.Ref]bool{Ref(id, "tip"): true, RecordRef(id): true, Ref(id, "close"): true}
	for _, event := range slices.Backward(events) {
		for _, pin := range pins(id, event.Fact) {
			if wanted[pin.Ref] {
				found = append(found, pin)
				delete(wanted, pin.Ref)
			}
		}
	}
	return found
}

// supersededPins keep this journal, and the user's commits that only it has adopted.
func (j *Of[S]) supersededPins(conflicts []rebase.Conflict) []gitops.RefUpdate {
	pins := []gitops.RefUpdate{{Ref: Ref(j.id, "superseded", j.head.Short()), New: j.head, Force: true}}
	for _, conflict := range conflicts {
		if adopted, is := conflict.Event.Fact.(sprints.Adopted); is {
			pins = append(pins, gitops.RefUpdate{Ref: SavedRef(j.id, "adopted", adopted.Work.Short()), New: adopted.Work, Force: true})
		}
	}
	return pins
}

// validate checks a journal that was written elsewhere against the rules that it records.
func (j *Of[S]) validate() error {
	var empty S
	if _, err := empty.Apply(j.State().Events()...); err != nil {
		return fmt.Errorf("read the journal of %s: %w", j.id, err)
	}
	return nil
}
