// Package journal keeps the events of a sprint or a master plan on a git ref, and their fold in memory.
package journal

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// pollEvery is how soon a driver notices another command's event.
const pollEvery = 200 * time.Millisecond

// State is what a journal's events fold to. Its zero value has seen none.
type State[S any] interface {
	// Fold takes stored events in, and Apply new ones, which it may refuse.
	Fold(...sprints.Event) (S, error)
	Apply(...sprints.Event) (S, error)
	Events() []sprints.Event
	Parameters() sprints.Params
}

// Journal is a sprint's journal.
type Journal = Of[sprints.State]

// Of is a journal whose events fold to an S. It is safe for concurrent use, and
// any number of processes may write to the same one.
type Of[S State[S]] struct {
	// Observe, if set before use, is called in order with each new event and
	// the state after it, once the event is durable. It must not write.
	Observe func(sprints.Event, S)

	repo *gitops.Repository
	id   sprints.ID
	// log is nil for a journal that is InMemory.
	log *gitops.Log

	// writing is held while the log is read or written.
	writing sync.Mutex
	head    gitops.Hash
	// trusted means that the events so far are known to have been validated.
	trusted bool

	mu      sync.Mutex
	state   S
	changed chan struct{}
	waiting []*entry[S]
}

// New returns a journal that is about to open.
func New[S State[S]](repo *gitops.Repository, id sprints.ID) *Of[S] {
	return &Of[S]{repo: repo, id: id, log: repo.Log(Ref(id, "journal"), Dir(repo, id)), changed: make(chan struct{})}
}

// InMemory returns a journal that keeps only its state, and writes no ref. No other process can see it.
func InMemory(repo *gitops.Repository, id sprints.ID) *Journal {
	return &Journal{repo: repo, id: id, trusted: true, changed: make(chan struct{})}
}

// Open reads a sprint's journal.
func Open(ctx context.Context, repo *gitops.Repository, id sprints.ID) (*Journal, error) {
	return OpenOf[sprints.State](ctx, repo, id)
}

// OpenOf reads a journal of any kind.
func OpenOf[S State[S]](ctx context.Context, repo *gitops.Repository, id sprints.ID) (*Of[S], error) {
	j := New[S](repo, id)
	return j, j.open(ctx)
}

// OpenOrNew is OpenOf, or New where this clone does not have the journal.
func OpenOrNew[S State[S]](ctx context.Context, repo *gitops.Repository, id sprints.ID) (*Of[S], error) {
	if ids, err := listAll(ctx, repo); err != nil || !slices.Contains(ids, id) {
		return New[S](repo, id), err
	}
	return OpenOf[S](ctx, repo, id)
}

func (j *Of[S]) open(ctx context.Context) error {
	if err := j.catchUp(ctx); err != nil {
		return err
	}
	if j.state.Parameters().ID != j.id {
		return fmt.Errorf("%s has no journal at %s: restore that ref, or delete the refs under %s", j.id, Ref(j.id, "journal"), Ref(j.id))
	}
	return nil
}

// ID names the journal's sprint, also before it has opened.
func (j *Of[S]) ID() sprints.ID { return j.id }

// State returns the fold of the events so far.
func (j *Of[S]) State() S {
	state, _ := j.Watch()
	return state
}

// Watch returns the present state, and a channel that closes when it is outdated.
func (j *Of[S]) Watch() (S, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state, j.changed
}

// Head returns the present state, and the journal's commit that it is the fold of.
func (j *Of[S]) Head() (S, gitops.Hash) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state, j.head
}

// Follow takes in other processes' events until ctx ends or the log cannot be read.
func (j *Of[S]) Follow(ctx context.Context) error {
	ticks := time.Tick(pollEvery)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			if err := j.Refresh(context.WithoutCancel(ctx)); err != nil {
				return err
			}
		}
	}
}

// Refresh takes in other processes' events, at almost no cost if there are none.
func (j *Of[S]) Refresh(ctx context.Context) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.log == nil || !j.log.Changed(j.head) {
		return nil
	}
	return j.catchUp(ctx)
}

func (j *Of[S]) catchUp(ctx context.Context) error {
	payloads, head, err := j.log.Read(ctx, j.head)
	if err != nil {
		return fmt.Errorf("read the journal of %s: %w", j.id, err)
	}
	takeIn := S.Fold
	if j.trusted {
		// A writer acts on what others append, and anyone with a shell can forge the witness too.
		takeIn = S.Apply
	}
	next, err := j.withPaths(draft[S]{state: j.State(), observed: j.Observe != nil}, func(d *draft[S], paths localpath.Map) error {
		var all decoded
		for _, entry := range iter.Map(payloads, func(lines *[]byte) decoded { return decode(paths.ExpandJSON(*lines)) }) {
			all.events, all.err = append(all.events, entry.events...), entry.err
			if all.err != nil {
				break
			}
		}
		return d.advance(takeIn, all)
	})
	if err != nil {
		return fmt.Errorf("read the journal of %s: %w", j.id, err)
	}
	j.publish(next, head)
	return nil
}

// Paths returns the directories that the journal stores as markers. Its state
// has them in full, as they are on this machine.
func (j *Of[S]) Paths() localpath.Map { return pool.Paths(j.repo, j.State().Parameters().Config) }

// withPaths carries a draft forward. The configuration says where the worktrees
// are, so a step whose own events change that is taken again.
func (j *Of[S]) withPaths(from draft[S], step func(*draft[S], localpath.Map) error) (draft[S], error) {
	next := from
	if err := step(&next, pool.Paths(j.repo, from.state.Parameters().Config)); err != nil {
		return from, err
	}
	if next.state.Parameters().Config.Workspace.Root == from.state.Parameters().Config.Workspace.Root {
		return next, nil
	}
	err := step(&from, pool.Paths(j.repo, next.state.Parameters().Config))
	return from, err
}

func (j *Of[S]) publish(d draft[S], head gitops.Hash) {
	for _, step := range d.steps {
		j.Observe(step.event, step.state)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.head, j.state = head, d.state
	close(j.changed)
	j.changed = make(chan struct{})
}

// draft is a state that runs ahead of the published one.
type draft[S any] struct {
	state    S
	observed bool
	steps    []step[S]
}

type step[S any] struct {
	event sprints.Event
	state S
}

// decoded is the events in some JSON lines, up to the first that cannot be read.
type decoded struct {
	events []sprints.Event
	err    error
}

func decode(lines []byte) (d decoded) {
	for line := range bytes.Lines(lines) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var event sprints.Event
		if d.err = event.UnmarshalJSON(line); d.err != nil {
			break
		}
		d.events = append(d.events, event)
	}
	return d
}

// advance takes the events in with State.Fold, or for new ones State.Apply. It is
// given what writers have encoded too, so the state in memory is always the one
// that a later reader will fold.
func (d *draft[S]) advance(by func(S, ...sprints.Event) (S, error), entry decoded) error {
	// A state is large, so only an observer gets a copy of it for each event.
	size := max(len(entry.events), 1)
	if d.observed {
		size = 1
	}
	for events := range slices.Chunk(entry.events, size) {
		state, err := by(d.state, events...)
		if err != nil {
			return err
		}
		d.state = state
		if d.observed {
			d.steps = append(d.steps, step[S]{events[0], state})
		}
	}
	return entry.err
}
