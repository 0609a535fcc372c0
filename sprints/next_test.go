package sprints_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Play fails where the driver would spin, be refused, or offer an answer that does not work.
func TestSprintIsNeverStuck(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	sprinttest.ForAllSprints(t, 200, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			seen[event.Type()] = true
			reach := func(name string, holds bool) { seen[name] = seen[name] || holds }
			switch fact := event.Fact.(type) {
			case sprints.PullCleared:
				reach("a story's pull request", fact.Story != "")
			case sprints.DeliveryChosen:
				reach("an offer after the close", s.States[i].Closed())
				reach("a withdrawal", s.States[i].Delivery.On() && !fact.On())
			case sprints.Closed:
				reach("the close of a fix", s.States[i].Purpose == sprints.ForFix)
				reach("a close on remote checks", s.States[i].Config.ChecksRemotely())
			case sprints.Blocked:
				seen[string(fact.Stop.Cause)] = true
			case sprints.SentBack:
				seen["back at "+string(fact.Step)] = true
			case sprints.Landed:
				reach("the landing of a hand-in", s.States[i].Story(fact.Story).Round().ByUser)
				reach("the landing of a resolution", s.States[i].Story(fact.Story).Round().Claim.Resolves != nil)
			case sprints.CallStarted:
				if story := s.States[i].Story(fact.Story); fact.Role == roles.Implementer && story.Taken() {
					t.Errorf("an implementer is called for %s, which the user has taken over", story.ID)
				}
			}
		}
	})

	// The other properties are worth only as much as the sprints reach.
	wanted := []string{
		"needs-clarification", "needs-descope", "panel-escalated", "high-risk", "story-blocked", "iteration-exhausted",
		"quality-gate-fail", "no-verdict", "could-not-rule", "agent-failed", "back at claim", "back at checks", "back at proof",
		"back at verifier", "back at critic", "back at panel", "back at land", "back at audit", "back at revert",
		"back at pull-request", "back at steer", "a story's pull request", "an offer after the close", "a withdrawal", "the close of a fix", "a close on remote checks",
		"taken-over", "the landing of a hand-in", "the landing of a resolution",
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

// clash knows the one glob among the played files that covers others.
func clash(a, b *sprints.Story) bool {
	if a.Output != backlog.Code || b.Output != backlog.Code {
		return false
	}
	if a.Design == nil || b.Design == nil || len(a.Design.Files) == 0 || len(b.Design.Files) == 0 {
		return true
	}
	covers := func(glob, file string) bool { return glob == file || glob == "lib/**" && file[:4] == "lib/" }
	return slices.ContainsFunc(a.Design.Files, func(x string) bool {
		return slices.ContainsFunc(b.Design.Files, func(y string) bool { return covers(x, y) || covers(y, x) })
	})
}

func chainOf(state sprints.State, story *sprints.Story) int {
	longest := 0
	for _, other := range state.Stories {
		if other.Unfinished() && slices.Contains(other.Dependencies(), story.ID) {
			longest = max(longest, chainOf(state, other))
		}
	}
	return longest + 1
}

func TestDispatchStartsOnlyWhatMayRun(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 40, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for i, state := range s.States {
			active := slices.DeleteFunc(state.Stories.IDs(), func(id backlog.StoryID) bool { return !state.Runnable(state.Story(id)) || s.IntN(3) > 0 })
			started := state.Dispatch(active)
			if len(started) > 0 && (len(active)+len(started) > state.Config.Parallel || state.Stops.Halt() != nil) {
				t.Fatalf("state %d: %v start beside %v, with %d lanes and the halt %v", i, started, active, state.Config.Parallel, state.Stops.Halt())
			}
			for k, id := range started {
				story := state.Story(id)
				if state.Stops.Of(story.ID) != nil || !story.Unfinished() || story.Design == nil {
					t.Fatalf("state %d: %s starts, and is %s", i, id, state.Lane(story))
				}
				for _, other := range slices.Concat(active, started[:k]) {
					if clash(story, state.Story(other)) {
						t.Fatalf("state %d: %s starts beside %s, and they share a file", i, id, other)
					}
				}
				for _, dependency := range story.Dependencies() {
					if !story.Dropped && state.Story(dependency).Step() != pipeline.StepLanded {
						t.Fatalf("state %d: %s starts before %s has landed", i, id, dependency)
					}
				}
			}
		}
	})
}

// With money enough, a story is passed over only for those that are more urgent.
func TestDispatchPrefersTheLongestChain(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 40, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for i, state := range s.States {
			state.Config.Budget, state.Stops = config.Budget{USD: 1e6, Tokens: 1e12}, nil
			urgency := func(story *sprints.Story) []int {
				inProgress := 0
				if round := story.Round(); story.Released() && round.Landing == "" && !round.Filed && round.Resolution == "" {
					inProgress = 1
				}
				return []int{inProgress, chainOf(state, story), -slices.Index(state.Stories, story)}
			}
			started := state.Dispatch(nil)
			for _, story := range state.Stories {
				if !state.Runnable(story) || slices.Contains(started, story.ID) {
					continue
				}
				ahead := slices.DeleteFunc(slices.Clone(started), func(id backlog.StoryID) bool { return slices.Compare(urgency(state.Story(id)), urgency(story)) < 0 })
				if len(ahead) < state.Config.Parallel && !slices.ContainsFunc(ahead, func(id backlog.StoryID) bool { return clash(story, state.Story(id)) }) {
					t.Fatalf("state %d: %v start, and %s waits for no reason", i, started, story.ID)
				}
			}
		}
	})
}

func TestWavesHoldEachStoryOnceAndInOrder(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 50, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for state, fact := range s.Steps() {
			if _, publishing := fact.(sprints.Documented); !publishing {
				continue
			}
			waves, placed := state.Stories.Waves(), 0
			waveOf := func(id backlog.StoryID) int {
				return slices.IndexFunc(waves, func(wave []*sprints.Story) bool { return slices.Contains(wave, state.Story(id)) })
			}
			for n, wave := range waves {
				for k, story := range wave {
					placed++
					earliest := 0
					for _, id := range story.Dependencies() {
						earliest = max(earliest, waveOf(id)+1)
					}
					clashes := func(other *sprints.Story) bool { return clash(story, other) }
					if n < earliest || story.Dropped || slices.ContainsFunc(wave[:k], clashes) {
						t.Fatalf("%s does not belong in wave %d", story.ID, n)
					}
					if slices.ContainsFunc(waves[earliest:n], func(w []*sprints.Story) bool { return !slices.ContainsFunc(w, clashes) }) {
						t.Fatalf("%s is in wave %d, and fits an earlier one", story.ID, n)
					}
				}
			}
			if wanted := len(slices.DeleteFunc(slices.Clone(state.Stories), func(s *sprints.Story) bool { return s.Dropped })); placed != wanted {
				t.Fatalf("the waves hold %d of %d stories", placed, wanted)
			}
		}
	})
}

func TestDispatchFundsStartedLanesFirst(t *testing.T) {
	t.Parallel()
	state := sprinttest.Planned(t, "A", "B", "C", "D:C")
	// Closing takes $1.30 and a lane $2.90. The last lane needs only its implementer's $2 to start.
	for usd, want := range map[float64]string{3.29: "[]", 3.30: "[C]", 6.19: "[C]", 6.20: "[C A]", 20: "[C A B]"} {
		state.Config.Budget.USD = usd
		if got := fmt.Sprint(state.Dispatch(nil)); got != want {
			t.Errorf("$%.2f starts %s, want %s", usd, got, want)
		}
	}
}
