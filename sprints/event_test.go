package sprints_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

var wholly = cmp.Options{cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty()}

func stored(tb testing.TB, event sprints.Event) []byte {
	tb.Helper()
	line, err := json.Marshal(event)
	if err != nil {
		tb.Fatal(err)
	}
	return line
}

func reread(t *testing.T, event sprints.Event) (read sprints.Event) {
	t.Helper()
	line := stored(t, event)
	if err := json.Unmarshal(line, &read); err != nil || bytes.ContainsAny(line, "\n\x00") {
		t.Fatalf("%q is no line that can be read back: %v", line, err)
	}
	return read
}

func TestEveryFactSurvivesTheJournal(t *testing.T) {
	t.Parallel()
	s := sprinttest.Played(t, 1, sprinttest.Unbounded)
	for _, name := range factNames {
		for range 30 {
			event := invent(s, s.Last(), name)
			if diff := cmp.Diff(event, reread(t, event), wholly); diff != "" {
				t.Fatalf("%s (-written +read):\n%s", name, diff)
			}
		}
	}
}

func TestReplayGivesTheSameState(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 20, sprinttest.Unbounded, func(t *testing.T, s sprinttest.Sprint) {
		var journal []sprints.Event
		for _, event := range s.Events {
			journal = append(journal, reread(t, event))
		}
		for _, n := range []int{s.IntN(len(journal)), len(journal)} {
			if replayed := sprinttest.Apply(t, sprints.State{}, journal[:n]...); fingerprint(replayed) != fingerprint(s.States[n]) {
				t.Fatalf("after %d events (-live +replayed):\n%s", n, cmp.Diff(s.States[n].WithoutPast(), replayed.WithoutPast(), wholly))
			}
		}
	})
}

func TestUnreadableEvents(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`{"v":2,"type":"resumed","data":{}}`:             "upgrade scrum",
		`{"v":1,"type":"aborted"}`:                       "event aborted has no data",
		`{"v":1,"type":"aborted","data":null}`:           "event aborted has no data",
		`{"data":null,"v":1,"type":"sealed"}`:            "event sealed has no data",
		`{"v":1,"type":"aborted","data":[]}`:             "event aborted",
		`{"v":1,"data":{}}`:                              "lacks a format or a type",
		`{"v":1,"type":"teleported","data":{}}`:          `no event of type "teleported" in journal format 1: upgrade scrum`,
		`{"type":"resumed","data":{}}`:                   "lacks a format",
		`{"v":1,"type":"noticed","data":{"text":7}}`:     "event noticed",
		`{"v":1,"type":"checked","data":{"busy":"now"}}`: "not a duration",
		`null`: "no event",
	} {
		var event sprints.Event
		if err := json.Unmarshal([]byte(line), &event); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", line, err, want)
		}
	}
}

func TestEventKeysInAnyOrder(t *testing.T) {
	t.Parallel()
	var event sprints.Event
	err := json.Unmarshal([]byte(`{"data":{"text":"late","added_later":1},"actor":"user","type":"noticed","v":1}`), &event)
	if want := (sprints.Event{Actor: sprints.User, Fact: sprints.Noticed{Text: "late"}}); err != nil || event != want {
		t.Errorf("got %+v and %v, want %+v", event, err, want)
	}
}

func TestOnlyFactsAreWritten(t *testing.T) {
	t.Parallel()
	for _, fact := range []sprints.Fact{nil, &sprints.Noticed{}} {
		if line, err := json.Marshal(sprints.Event{Fact: fact}); err == nil {
			t.Errorf("wrote %s, which nothing can read back", line)
		}
	}
}

// FuzzJournal reads lines on top of a played sprint, so that short inputs reach its late states.
func FuzzJournal(f *testing.F) {
	var starts []sprints.State
	seeded := map[string]int{}
	for seed := range uint64(12) {
		s := sprinttest.Played(f, seed, sprinttest.Unbounded)
		for i, event := range s.Events {
			if seeded[event.Type()]++; seeded[event.Type()] > 3 {
				continue
			}
			var lines []byte
			for _, next := range s.Events[i:min(i+4, len(s.Events))] {
				lines = append(append(lines, stored(f, next)...), '\n')
			}
			f.Add(uint16(len(starts)), lines)
			starts = append(starts, s.States[i])
		}
	}
	f.Fuzz(func(t *testing.T, start uint16, journal []byte) {
		state := starts[int(start)%len(starts)]
		for line := range bytes.Lines(journal) {
			var event sprints.Event
			if json.Unmarshal(line, &event) != nil {
				continue
			}
			if next, err := state.Apply(event); err == nil {
				state = next
				query(state)
				checkSound(t, state, event)
			}
		}
	})
}
