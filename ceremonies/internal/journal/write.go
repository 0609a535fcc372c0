package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// maxRaces bounds how often a write starts over because another came first.
const maxRaces = 200

var errKeepsMoving = errors.New("something else keeps moving the journal's ref")

type entry[S any] struct {
	actor  sprints.Actor
	decide func(S) ([]sprints.Fact, error)
	err    error
}

// Record appends the facts, all or none, and returns once they are durable.
// The error is a sprints.Refusal where the rules forbid one.
func (j *Of[S]) Record(ctx context.Context, facts ...sprints.Fact) error {
	return j.Decide(ctx, func(S) ([]sprints.Fact, error) { return facts, nil })
}

// Decide records the facts that decide makes of the newest state, all or none,
// with no event in between. decide may be called more than once, and must not
// block. Writers that arrive together share a commit. It goes on when ctx is
// cancelled: what has happened must be written down.
func (j *Of[S]) Decide(ctx context.Context, decide func(S) ([]sprints.Fact, error)) error {
	return j.DecideAs(ctx, sprints.Program, decide)
}

// DecideAs is Decide for facts that are the actor's. The user's come through user.Record.
func (j *Of[S]) DecideAs(ctx context.Context, actor sprints.Actor, decide func(S) ([]sprints.Fact, error)) error {
	own := &entry[S]{actor: actor, decide: decide}
	j.mu.Lock()
	j.waiting = append(j.waiting, own)
	j.mu.Unlock()

	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	batch := j.waiting
	j.waiting = nil
	j.mu.Unlock()

	if err := j.write(context.WithoutCancel(ctx), batch); err != nil {
		for _, e := range batch {
			e.err = fmt.Errorf("write the journal of %s: %w", j.id, err)
		}
	}
	return own.err
}

// Trust validates a journal that was fetched by hand, and so has no witness.
// Every write does that first. Call it before building on a journal in any other way.
func (j *Of[S]) Trust() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	return j.trust()
}

func (j *Of[S]) trust() error {
	if !j.trusted && !j.log.Witnessed() {
		if err := j.validate(); err != nil {
			return err
		}
	}
	j.trusted = true
	return nil
}

func (j *Of[S]) write(ctx context.Context, batch []*entry[S]) error {
	if j.log == nil {
		next, _ := j.compose(batch)
		j.publish(next, "")
		return nil
	}
	if err := j.trust(); err != nil {
		return err
	}
	for range maxRaces {
		if j.head != "" && j.log.Changed(j.head) {
			if err := j.catchUp(ctx); err != nil {
				return err
			}
		}
		next, addition := j.compose(batch)
		if len(addition.Payload) == 0 {
			return nil
		}
		head, err := j.log.Append(ctx, addition)
		switch {
		case err == nil:
			j.publish(next, head)
			return nil
		case errors.Is(err, gitops.ErrRefMoved):
			err = j.catchUp(ctx)
		case errors.Is(err, gitops.ErrTampered):
			var notice []sprints.Fact
			notice, err = j.repair(ctx)
			batch = slices.Insert(batch, 0, &entry[S]{actor: sprints.Program, decide: func(S) ([]sprints.Fact, error) { return notice, nil }})
		}
		if err != nil {
			return err
		}
	}
	return errKeepsMoving
}

// compose asks each entry for its facts, and leaves out those that are refused.
func (j *Of[S]) compose(batch []*entry[S]) (draft[S], gitops.Append) {
	d := draft[S]{state: j.State(), observed: j.Observe != nil}
	addition := gitops.Append{After: j.head}
	for _, e := range batch {
		facts, err := e.decide(d.state)
		var lines []byte
		trial := d
		if err == nil {
			trial, lines, err = j.extend(d, stamp(e.actor, facts))
		}
		e.err = err
		if err != nil {
			continue
		}
		d = trial
		addition.Payload = append(addition.Payload, lines...)
		for _, fact := range facts {
			for _, pin := range pins(j.id, fact) {
				addition.With = append(slices.DeleteFunc(addition.With, func(u gitops.RefUpdate) bool { return u.Ref == pin.Ref }), pin)
			}
		}
	}
	return d, addition
}

// extend is the one way by which new events enter the journal. It returns the
// draft after them, and the lines to store, which hold no local path.
func (j *Of[S]) extend(from draft[S], events []sprints.Event) (next draft[S], lines []byte, err error) {
	plain, err := encode(events)
	if err != nil {
		return from, nil, err
	}
	next, err = j.withPaths(from, func(d *draft[S], paths localpath.Map) error {
		lines = paths.HideJSON(plain)
		return d.advance(S.Apply, decode(paths.ExpandJSON(lines)))
	})
	return next, lines, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func stamp(actor sprints.Actor, facts []sprints.Fact) []sprints.Event {
	events, at := make([]sprints.Event, len(facts)), now()
	for i, fact := range facts {
		events[i] = sprints.Event{Time: at, Actor: actor, Fact: fact}
	}
	return events
}

func encode(events []sprints.Event) ([]byte, error) {
	var lines bytes.Buffer
	for _, event := range events {
		if err := json.NewEncoder(&lines).Encode(event); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

// repair puts back a journal ref that someone else moved, and returns the notice to record.
func (j *Of[S]) repair(ctx context.Context) ([]sprints.Fact, error) {
	tampering, err := j.log.Repair(ctx)
	if err != nil || !tampering.Found {
		return nil, err
	}
	text := fmt.Sprintf("Something other than scrum changed the journal, %s. It was put back, and nothing of the change counts.", Ref(j.id, "journal"))
	if tampering.Kept != "" {
		text += fmt.Sprintf(" The foreign entries are kept at %s.", tampering.Kept)
	}
	return []sprints.Fact{sprints.Noticed{Text: text}}, nil
}
