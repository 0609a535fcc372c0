package sprinttest

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
)

// Sprint is a played journal, with the state before each event and after the last.
type Sprint struct {
	*rand.Rand
	Events []sprints.Event
	States []sprints.State
}

// ForSprints is ForAllSprints in `make test-long`, and otherwise checks a quarter of them.
func ForSprints(t *testing.T, n int, spending Spending, check func(*testing.T, Sprint)) {
	t.Helper()
	if os.Getenv("SCRUM_TEST_LONG") == "" {
		n = (n + 3) / 4
	}
	ForAllSprints(t, n, spending, check)
}

// ForAllSprints checks n random sprints. SCRUM_TEST_EFFORT multiplies n.
func ForAllSprints(t *testing.T, n int, spending Spending, check func(*testing.T, Sprint)) {
	t.Helper()
	effort, _ := strconv.Atoi(os.Getenv("SCRUM_TEST_EFFORT"))
	for seed := range uint64(n * max(effort, 1)) {
		if !t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { check(t, Played(t, seed, spending)) }) {
			return
		}
	}
}

// ForMoments checks random sprints at their end, and at one moment before it.
func ForMoments(t *testing.T, check func(*testing.T, sprints.State)) {
	t.Helper()
	t.Parallel()
	ForSprints(t, 40, Unbounded, func(t *testing.T, s Sprint) {
		check(t, s.Last())
		check(t, s.States[1+s.IntN(len(s.Events))])
	})
}

// Played plays one random sprint.
func Played(tb testing.TB, seed uint64, spending Spending) Sprint {
	tb.Helper()
	events, err := Play(seed, spending)
	if err != nil {
		for _, event := range events[max(len(events)-8, 0):] {
			line, _ := json.Marshal(event.Fact)
			tb.Logf("%s %.200s", event.Type(), line)
		}
		tb.Fatal(err)
	}
	s := Sprint{Rand: rand.New(rand.NewPCG(seed, 1)), Events: events, States: []sprints.State{{}}}
	for _, event := range events {
		s.States = append(s.States, Apply(tb, s.Last(), event))
	}
	return s
}

// Last is the state after the last event.
func (s Sprint) Last() sprints.State { return s.States[len(s.States)-1] }

// Steps yields each fact with the state before it.
func (s Sprint) Steps() iter.Seq2[sprints.State, sprints.Fact] {
	return func(yield func(sprints.State, sprints.Fact) bool) {
		for i, event := range s.Events {
			if !yield(s.States[i], event.Fact) {
				return
			}
		}
	}
}

// Apply returns the state after the events, and fails the test if one is refused.
func Apply(tb testing.TB, state sprints.State, events ...sprints.Event) sprints.State {
	tb.Helper()
	next, err := state.Apply(events...)
	if err != nil {
		tb.Fatal(err)
	}
	return next
}
