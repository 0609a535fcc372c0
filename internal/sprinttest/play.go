// Package sprinttest plays random sprints against the rules, for tests. It asks
// sprints.Next what to do, as the driver does, with dice for the agents, git,
// GitHub and the user.
package sprinttest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Spending is how far the agents of a sprint let themselves go.
type Spending int

// The kinds of spending.
const (
	// Unbounded calls cost anything, and some have no price.
	Unbounded Spending = iota
	// WithinReservation calls cost no more than their role's usual figure.
	WithinReservation
	// WithinLimit calls are those of a CLI that stops at the limit which it is given.
	WithinLimit
)

// maxEvents is many times what a sprint needs that makes any progress.
const maxEvents = 20_000

type player struct {
	*rand.Rand
	spending Spending
	// trouble scales the chance of everything that can go wrong.
	trouble float64

	state  sprints.State
	events []sprints.Event
	err    error

	hashes int
	limits map[calls.ID]float64
	target sprints.Target
	// active are the actions that have a worker.
	active []sprints.Action
}

// Play returns the journal of a sprint, or of a pull request's fix, that ends
// closed or aborted. The same arguments give the same journal. An error means
// that the rules refused the driver or left it with no way on, and the journal
// then goes up to that point.
func Play(seed uint64, spending Spending) ([]sprints.Event, error) {
	p := &player{Rand: rand.New(rand.NewPCG(seed, uint64(spending))), spending: spending, limits: map[calls.ID]float64{}}
	p.trouble = oneOf(p, 0, 0.5, 1, 1, 1.5)
	p.begin()
	for p.err == nil && (!p.state.Finished() || p.offerAgain()) {
		before := len(p.events)
		if p.meddle(); len(p.events) == before {
			p.advance()
		}
		switch {
		case len(p.events) == before:
			p.fail("nothing can happen in %s, and no stop says why", p.state.Ceremony())
		case len(p.events) > maxEvents:
			p.fail("the sprint does not end")
		}
	}
	return p.events, p.err
}

func (p *player) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("after %d events: %w", len(p.events), fmt.Errorf(format, args...))
	}
}

func (p *player) record(facts ...sprints.Fact) {
	for _, fact := range facts {
		event := sprints.Event{Time: p.now(), Actor: sprints.Program, Fact: fact}
		next, err := p.state.Apply(event)
		if err != nil {
			p.fail("the rules refused %s: %w", event.Type(), err)
			return
		}
		p.state, p.events = next, append(p.events, event)
	}
}

// refusal returns why the rules would refuse the fact, or nil.
func (p *player) refusal(fact sprints.Fact) error {
	_, err := p.state.Apply(sprints.Event{Fact: fact})
	return err
}

func (p *player) now() time.Time {
	return time.Date(2030, time.January, 1, 0, 0, len(p.events), 0, time.UTC)
}

// hash returns an id that the sprint has not seen.
func (p *player) hash() sprints.Hash {
	p.hashes++
	return sprints.Hash(fmt.Sprintf("%08x%032d", p.hashes, 0))
}

func (p *player) chance(probability float64) bool { return p.Float64() < probability }

func (p *player) unlucky(probability float64) bool { return p.chance(probability * p.trouble) }

func oneOf[T any](p *player, choices ...T) T { return choices[p.IntN(len(choices))] }

// prose stands for whatever an agent or a user writes: it has fences, a table's
// bar and the closing line that passes for the role.
func prose(signature string, verdict verdicts.Verdict) string {
	return fmt.Sprintf("Fine | 良い\n```sh\nmake test\n```\n\nRESULT_%s=%s confidence=0.9", signature, verdict)
}
