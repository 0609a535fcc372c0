package sprints_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

// sprint is a played journal, with the state before each event and after the last.
type sprint struct {
	*rand.Rand
	events []sprints.Event
	states []sprints.State
}

// forSprints is forAllSprints in `make test-long`, and otherwise checks a quarter of them.
func forSprints(t *testing.T, n int, spending sprinttest.Spending, check func(*testing.T, sprint)) {
	t.Helper()
	if os.Getenv("SCRUM_TEST_LONG") == "" {
		n = (n + 3) / 4
	}
	forAllSprints(t, n, spending, check)
}

// forAllSprints checks n random sprints. SCRUM_TEST_EFFORT multiplies n.
func forAllSprints(t *testing.T, n int, spending sprinttest.Spending, check func(*testing.T, sprint)) {
	t.Helper()
	effort, _ := strconv.Atoi(os.Getenv("SCRUM_TEST_EFFORT"))
	for seed := range uint64(n * max(effort, 1)) {
		if !t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { check(t, play(t, seed, spending)) }) {
			return
		}
	}
}

func play(tb testing.TB, seed uint64, spending sprinttest.Spending) sprint {
	tb.Helper()
	events, err := sprinttest.Play(seed, spending)
	if err != nil {
		for _, event := range events[max(len(events)-8, 0):] {
			line, _ := json.Marshal(event.Fact)
			tb.Logf("%s %.200s", event.Type(), line)
		}
		tb.Fatal(err)
	}
	s := sprint{Rand: rand.New(rand.NewPCG(seed, 1)), events: events, states: []sprints.State{{}}}
	for _, event := range events {
		s.states = append(s.states, apply(tb, s.last(), event))
	}
	return s
}

func (s sprint) last() sprints.State { return s.states[len(s.states)-1] }

// steps yields each fact with the state before it.
func (s sprint) steps() iter.Seq2[sprints.State, sprints.Fact] {
	return func(yield func(sprints.State, sprints.Fact) bool) {
		for i, event := range s.events {
			if !yield(s.states[i], event.Fact) {
				return
			}
		}
	}
}

func apply(tb testing.TB, state sprints.State, events ...sprints.Event) sprints.State {
	tb.Helper()
	next, err := state.Apply(events...)
	if err != nil {
		tb.Fatal(err)
	}
	return next
}

// Play fails where the driver would spin, be refused, or offer an answer that does not work.
func TestSprintIsNeverStuck(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	forAllSprints(t, 200, sprinttest.Unbounded, func(_ *testing.T, s sprint) {
		for i, event := range s.events {
			seen[event.Type()] = true
			reach := func(name string, holds bool) { seen[name] = seen[name] || holds }
			switch fact := event.Fact.(type) {
			case sprints.PullCleared:
				reach("a story's pull request", fact.Story != "")
			case sprints.DeliveryChosen:
				reach("an offer after the close", s.states[i].Closed())
				reach("a withdrawal", s.states[i].Delivery.On() && !fact.On())
			case sprints.Closed:
				reach("the close of a fix", s.states[i].Purpose == sprints.ForFix)
				reach("a close on remote checks", s.states[i].Config.ChecksRemotely())
			case sprints.Blocked:
				seen[string(fact.Stop.Cause)] = true
			case sprints.SentBack:
				seen["back at "+string(fact.Step)] = true
			}
		}
	})

	// The other properties are worth only as much as the sprints reach.
	wanted := []string{
		"needs-clarification", "needs-descope", "panel-escalated", "high-risk", "story-blocked", "iteration-exhausted",
		"quality-gate-fail", "no-verdict", "could-not-rule", "agent-failed", "back at claim", "back at checks", "back at proof",
		"back at verifier", "back at critic", "back at panel", "back at land", "back at audit", "back at revert",
		"back at pull-request", "back at steer", "a story's pull request", "an offer after the close", "a withdrawal", "the close of a fix", "a close on remote checks",
	}
	for name := range sprints.Facts {
		// A master plan is no sprint, and has tests of its own.
		if name != "roadmap-written" {
			wanted = append(wanted, name)
		}
	}
	for _, name := range wanted {
		if !seen[name] && !t.Failed() {
			t.Errorf("no sprint reached %q", name)
		}
	}
}
