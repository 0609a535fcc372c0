package sprints_test

import (
	"errors"
	"hash/maphash"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/sprints/overview"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Every state gets several futures, the real one among them, and none may show in another.
func TestApplyNeverChangesAState(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 10, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		var state sprints.State
		for i, next := range s.Events {
			kept, prints := []sprints.State{state}, []uint64{fingerprint(state)}
			// Two facts of one kind are the likeliest to write to one place.
			for _, event := range []sprints.Event{next, invent(s, state, next.Type()), invent(s, state, next.Type()), arbitrary(s, state), arbitrary(s, state)} {
				if future, err := state.Apply(event); err == nil {
					kept, prints = append(kept, future), append(prints, fingerprint(future))
				}
			}
			for k := range kept {
				if fingerprint(kept[k]) != prints[k] {
					t.Fatalf("at event %d, %s: state %d of %d changed after it was returned", i, next.Type(), k, len(kept))
				}
			}
			if fingerprint(s.States[i]) != prints[0] {
				t.Fatalf("the state before event %d was changed by the rest of its sprint", i)
			}
			state = kept[1]
		}
	})
}

func TestRefusedBatchChangesNothing(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 10, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for i, event := range s.Events {
			before := fingerprint(s.States[i])
			after, err := s.States[i].Apply(event, arbitrary(s, s.States[i+1]), sprints.Event{Fact: sprints.Opened{}})
			if _, refused := errors.AsType[sprints.Refusal](err); !refused {
				t.Fatalf("a second opening gave %v, want a refusal", err)
			}
			if fingerprint(after) != before || fingerprint(s.States[i]) != before {
				t.Fatalf("a refused batch that starts with %s changed the state", event.Type())
			}
		}
	})
}

// A walk leaves the sprint's real path at a random point, and takes whatever the rules accept.
func TestNoFactsBreakTheState(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 30, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		for range 6 {
			state := s.States[s.IntN(len(s.States))]
			for range 100 {
				event := arbitrary(s, state)
				if next, err := state.Apply(event); err == nil && !next.Finished() {
					state = next
					query(state)
					checkSound(t, state, event)
				}
			}
		}
	})
}

// Reading judges nothing, so whatever a damaged journal folds to has to be safe to show.
func TestNoFactsBreakAReader(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 30, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		unjudged := 0
		for range 6 {
			state := s.States[1+s.IntN(len(s.States)-1)]
			for range 100 {
				event := arbitrary(s, state)
				next, err := state.Fold(event)
				if err != nil {
					continue
				}
				if _, err := state.Apply(event); err != nil {
					unjudged++
				}
				state = next
				query(state)
			}
			_ = []any{overview.Of(state, false, state.Updated), stats.NewReport(state, false), sprints.Next(state, sprints.Target{}, nil)}
		}
		if unjudged == 0 {
			t.Error("no event that the rules refuse was folded")
		}
	})
}

func checkSound(t *testing.T, state sprints.State, last sprints.Event) {
	t.Helper()
	spent := state.Calls.Spent()
	if spent.USD < 0 || spent.Tokens < 0 || math.IsInf(estimate.Forecast(state), 0) || estimate.Room(state) < 1 {
		t.Fatalf("after %+v: spent %+v, forecast %v, room for %d", last.Fact, spent.Cost, estimate.Forecast(state), estimate.Room(state))
	}
	if spent.Calls+len(state.Calls.Running) != state.Calls.Count {
		t.Fatalf("after %+v: of %d calls, %d are paid for and %d run", last.Fact, state.Calls.Count, spent.Calls, len(state.Calls.Running))
	}
	if slices.Contains(state.Stories.IDs(), "") {
		t.Fatalf("after %+v: a story has no id", last.Fact)
	}
	if state.NeedsBacklog() && !state.Refinable() {
		t.Fatalf("after %+v: the sprint needs a backlog that nobody may write", last.Fact)
	}
	// A call that could not finish would keep every later driver from resuming.
	for _, call := range state.Calls.Running {
		if _, err := state.Apply(sprints.Event{Fact: sprints.CallFinished{ID: call.ID}}); err != nil {
			t.Fatalf("after %+v: the call of %s cannot finish: %v", last.Fact, call.Assignee, err)
		}
	}
}

func TestResumeCallsEveryStoppedAssigneeAgain(t *testing.T) {
	t.Parallel()
	state := sprinttest.DriveTo(t, pipeline.StepPanel)
	seats := []calls.Assignee{{Role: roles.SecurityVerifier, Story: "A"}, {Role: roles.StyleVerifier, Story: "A"}}
	for _, assignee := range seats {
		state = sprinttest.Record(t, state, sprints.CallStarted{ID: "call", Assignee: assignee, Commit: "work"}, sprinttest.Finished("call", 0))
	}
	state = sprinttest.Record(t, state, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseNoVerdict, Story: "A", Role: seats[0].Role}}, sprints.Resumed{})
	for _, assignee := range seats {
		if thread := state.Calls.Thread(assignee); len(thread) > 0 {
			t.Errorf("%s still has %d useless replies, and would stop the story again uncalled", assignee, len(thread))
		}
	}
}

func TestOwnerIsAskedAgainAfterANewRequest(t *testing.T) {
	t.Parallel()
	owner := calls.Assignee{Role: roles.ProductOwner}
	state := sprinttest.Record(t, sprinttest.Opened(t), sprints.BacklogAccepted{Backlog: sprinttest.Backlog("A", "B")},
		sprints.RefinementAsked{Story: "A", Request: "Which file?"},
		sprints.CallStarted{ID: "call", Assignee: owner}, sprints.Answered{Story: "A", Choice: sprints.Drop}, sprinttest.Finished("call", 0),
		sprints.RefinementAsked{Story: "B", Request: "Which format?"})
	if len(state.Calls.Thread(owner)) > 0 {
		t.Error("the backlog that was written for A's request would pass for the answer to B's")
	}
}

func TestDroppingAgainResumesAStoppedRemoval(t *testing.T) {
	t.Parallel()
	drop := sprints.Answered{Story: "A", Choice: sprints.Drop}
	state := sprinttest.Record(t, sprinttest.DriveTo(t, pipeline.StepLanded), drop)
	if _, err := state.Apply(sprints.Event{Fact: drop}); err == nil {
		t.Error("a story whose removal has not stopped was dropped twice")
	}
	state = sprinttest.Record(t, state, sprints.RoundOpened{Story: "A"}, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: "A"}}, drop)
	if !state.Runnable(state.Story("A")) {
		t.Error("the removal does not go on")
	}
}

func TestStateKeepsItsEvents(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 5, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		n := s.IntN(len(s.Events))
		if diff := cmp.Diff(s.Events[:n], s.States[n].Events(), wholly); diff != "" {
			t.Error(diff)
		}
	})
}

var factNames = slices.Sorted(maps.Keys(sprints.Facts))

// vocabulary holds, by type, the words that make a random fact plausible.
var vocabulary = map[reflect.Type][]string{
	reflect.TypeFor[roles.Role]():          words(append(roles.All(), "", "stranger")...),
	reflect.TypeFor[sprints.Choice]():      words(sprints.Explain, sprints.Retry, sprints.Accept, sprints.Drop, ""),
	reflect.TypeFor[calls.Outcome]():       words(calls.Replied, calls.Failed, calls.RateLimited, calls.Interrupted),
	reflect.TypeFor[verdicts.Severity]():   words(verdicts.High, verdicts.Low, ""),
	reflect.TypeFor[pipeline.Step]():       words(pipeline.StepAudit, pipeline.StepCheck, pipeline.StepLand, pipeline.StepPanel, pipeline.StepPull, ""),
	reflect.TypeFor[sprints.PullMode]():    words(sprints.NoPull, sprints.SprintPull, sprints.StoryPulls),
	reflect.TypeFor[sprints.PullOutcome](): words(sprints.PullReady, sprints.PullMerged, ""),
	reflect.TypeFor[verdicts.Verdict](): words(verdicts.Pass, verdicts.Pass, verdicts.Done, verdicts.Fail, verdicts.Clean, verdicts.Delivered,
		verdicts.Missed, verdicts.Escalate, verdicts.Inconclusive, verdicts.Approved, ""),
	reflect.TypeFor[sprints.Cause](): words(sprints.CauseEscalated, sprints.CauseHighRisk, sprints.CauseExhausted, sprints.CauseClarification,
		sprints.CauseNoVerdict, sprints.CausePaused, ""),
	reflect.TypeFor[phases.Phase]():        words(append(phases.All(), "")...),
	reflect.TypeFor[phases.Trust]():        words(append(phases.TrustLevels(), "")...),
	reflect.TypeFor[gates.ID]():            words(gates.Match, gates.Design, gates.Errors, ""),
	reflect.TypeFor[messages.Party]():      words(messages.TheUser, "implementer", "tech-lead", ""),
	reflect.TypeFor[messages.Intent]():     words(messages.IntentQuestion, messages.IntentInformation),
	reflect.TypeFor[backlog.Output]():      words(backlog.Code, backlog.Code, backlog.ReportOnly),
	reflect.TypeFor[sprints.LaneState]():   words(sprints.LaneCompleted, sprints.LaneCancelled, ""),
	reflect.TypeFor[backlog.CriterionID](): {"AC-1.1", "AC-2.1", ""},
	reflect.TypeFor[string]():              {"", "text", "**", "[", "<良い>\n\"\x00\u2028"},
}

func words[T ~string](values ...T) []string {
	var all []string
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// arbitrary returns a fact that no driver need ever record in that state: one
// from elsewhere in the sprint, or one made up from the state's own names.
func arbitrary(s sprinttest.Sprint, state sprints.State) sprints.Event {
	if s.IntN(2) == 0 {
		return s.Events[s.IntN(len(s.Events))]
	}
	return invent(s, state, factNames[s.IntN(len(factNames))])
}

func invent(s sprinttest.Sprint, state sprints.State, name string) sprints.Event {
	known := maps.Clone(vocabulary)
	hashes, list := words(state.Tip, state.Tip, state.Product, "", "other"), []string{"other"}
	for _, story := range state.Stories {
		if claim := story.Round().Claim; claim != nil {
			hashes = append(hashes, words(claim.Commit, claim.Product)...)
		}
	}
	for _, call := range state.Calls.Running {
		list = append(list, string(call.ID))
	}
	known[reflect.TypeFor[sprints.Hash]()], known[reflect.TypeFor[calls.ID]()] = hashes, list
	known[reflect.TypeFor[backlog.StoryID]()] = words(append(state.Stories.IDs(), "", "US-9")...)

	fact := reflect.New(reflect.TypeOf(sprints.Facts[name])).Elem()
	fill(s, fact, known)
	return sprints.Event{Time: state.Updated, Actor: sprints.User, Fact: fact.Interface().(sprints.Fact)}
}

// fill gives a random value to everything in v.
func fill(s sprinttest.Sprint, v reflect.Value, known map[reflect.Type][]string) {
	switch v.Kind() {
	case reflect.String:
		choices, ok := known[v.Type()]
		if !ok {
			choices = known[reflect.TypeFor[string]()]
		}
		v.SetString(choices[s.IntN(len(choices))])
	case reflect.Bool:
		v.SetBool(s.IntN(2) == 0)
	case reflect.Int, reflect.Int64:
		huge := int64(1 << 62)
		if v.Type() == reflect.TypeFor[verdicts.Confidence]() {
			huge = int64(2 * verdicts.Certain)
		}
		v.SetInt([]int64{0, 0, 1, -1, 800_000, huge}[s.IntN(6)])
	case reflect.Float64:
		v.SetFloat([]float64{0, 0.1, -1, 1e308}[s.IntN(4)])
	case reflect.Pointer:
		if s.IntN(2) == 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fill(s, v.Elem(), known)
		}
	case reflect.Slice:
		for i := range s.IntN(3) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			fill(s, v.Index(i), known)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(s, key, known)
		fill(s, value, known)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(s.Int64N(1<<32), s.Int64N(1e9)).UTC()))
			return
		}
		for _, field := range v.Fields() {
			fill(s, field, known)
		}
	default:
		panic("no way to invent a " + v.Type().String())
	}
}

var printSeed = maphash.MakeSeed()

// fingerprint digests all that a state holds or points to, exported or not,
// but for the events behind it.
func fingerprint(state sprints.State) uint64 { return digest(reflect.ValueOf(state.WithoutPast())) }

func digest(v reflect.Value) (sum uint64) {
	mix := func(a, b uint64) uint64 { return maphash.Comparable(printSeed, [2]uint64{a, b}) }
	switch v.Kind() {
	case reflect.String:
		return maphash.String(printSeed, v.String())
	case reflect.Bool:
		return maphash.Comparable(printSeed, v.Bool())
	case reflect.Float64:
		return maphash.Comparable(printSeed, v.Float())
	case reflect.Int, reflect.Int64:
		return uint64(v.Int())
	case reflect.Uint64:
		return v.Uint()
	case reflect.Pointer:
		if !v.IsNil() {
			return mix(1, digest(v.Elem()))
		}
	case reflect.Slice:
		for i := range v.Len() {
			sum = mix(sum, digest(v.Index(i)))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			sum = mix(sum, digest(v.Field(i)))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			sum += mix(digest(entry.Key()), digest(entry.Value()))
		}
	default:
		panic("no way to digest a " + v.Type().String())
	}
	return sum
}

// query asks a state what the ceremonies and the commands ask, none of which may panic.
func query(state sprints.State) {
	addressee, err := sprints.Addressee(state)
	_ = []any{
		state.Status(false), state.Ceremony(), state.Standstill(), state.Questions(), addressee, err, state.Designable(),
		state.Dispatch(nil), state.Stories.Waves(), state.Calls.Spent().String(), state.Budget().Overshoot(), estimate.Of(state), estimate.Room(state),
		stats.Rejections(state), state.Audit().Judge(state.AuditScope()), state.Audit().Notes(), estimate.Shortfall(state, roles.Implementer),
		state.AwaitsPull(""), state.Pull("").Untriaged(), state.Pull("").Unsettled(),
	}
	for _, story := range state.Stories {
		_ = []any{state.Lane(story), state.Rivals(story), stats.Gaps(story), story.Stalled(),
			story.AttemptsLeft(state.Config.MaxAttempts), story.Earlier(), story.Round().Objections(), state.AwaitsPull(story.ID)}
	}
}
