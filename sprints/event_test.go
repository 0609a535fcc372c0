package sprints_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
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

// asLoaded marks an invented number of mutants as the user's, and gives it a layout, as loading a configuration does.
func asLoaded(fact sprints.Fact) sprints.Fact {
	mark := func(c *config.Config) {
		c.Proof.MutantsSet = c.Proof.MutantsSet || c.Proof.Mutants > 0
		c.Layout = config.DefaultLayout()
	}
	switch f := fact.(type) {
	case sprints.Opened:
		mark(&f.Config)
		return f
	case sprints.Reconfigured:
		mark(&f.Config)
		return f
	default:
		return fact
	}
}

func TestEveryFactSurvivesTheJournal(t *testing.T) {
	t.Parallel()
	s := sprinttest.Played(t, 1, sprinttest.Unbounded)
	for _, name := range factNames {
		for range 30 {
			event := invent(s, s.Last(), name)
			event.Fact = asLoaded(event.Fact)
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
		`{"v":1,"type":"teleported","data":{}}`:          `unknown event type "teleported" in journal format 1: upgrade scrum`,
		`{"type":"resumed","data":{}}`:                   "lacks a format",
		`{"v":1,"type":"noticed","data":{"text":7}}`:     "event noticed",
		`{"v":1,"type":"checked","data":{"busy":"now"}}`: "not a duration",
		`null`: "invalid event",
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

func TestNewerFormatsAreRefusedByName(t *testing.T) {
	t.Parallel()
	event := func(data []byte) error { return json.Unmarshal(data, new(sprints.Event)) }
	manifest := func(data []byte) error { _, err := manifest.Parse(data); return err }
	configuration := func(data []byte) error { _, err := config.Parse(data); return err }
	// A newer format may keep nothing but the key of its version, and put that anywhere.
	for _, c := range []struct {
		format string
		read   func([]byte) error
		text   string
	}{
		{"journal", event, `{"v":7,"type":"resumed","data":{}}`},
		{"journal", event, `{"v":7,"type":"teleported"}`},
		{"journal", event, `{"v":7,"type":"roadmap-written","data":{"roadmap":[]}}`},
		{"journal", event, `{"time":1767225600,"type":{"name":"opened"},"v":7}`},
		{"manifest", manifest, `{"format":7}`},
		{"manifest", manifest, `{"began":1767225600,"stories":{},"format":7}`},
		{"configuration", configuration, "format: 7"},
		{"configuration", configuration, "teams: [a]\nbudget: 20\nformat: 7"},
	} {
		err := c.read([]byte(c.text))
		want := c.format + " format 7 is newer than this release reads (1): upgrade scrum"
		if _, typed := errors.AsType[*format.NewerError](err); !typed || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", c.text, err, want)
		}
	}
}

// The files in testdata/format-1 have every field of the first release set, and
// are never written again: a later release may add keys, and never lose one.
func TestEventsOfFormat1AreReadWhole(t *testing.T) {
	t.Parallel()
	unpinned := maps.Clone(sprints.Facts)
	for line := range bytes.Lines(format1(t, "events.jsonl")) {
		var event sprints.Event
		if err := json.Unmarshal(line, &event); err != nil {
			t.Errorf("%.100s: %v", line, err)
			continue
		}
		delete(unpinned, event.Type())
		wantKept(t, event.Type(), line, stored(t, event))
	}
	for name := range unpinned {
		t.Errorf("add a line for the event %s to testdata/format-1/events.jsonl, with every field set", name)
	}
}

// A journal of the first release records no rules, and gets those of its time.
func TestSprintsOfFormat1HoldTheSameGates(t *testing.T) {
	t.Parallel()
	for allGates, want := range map[bool][]string{
		false: {
			"M3 at most 0 [do iterate qa report]",
			"M10 at most 40 [report]",
			"S2 at least 100 [qa report]",
			"S4 at least 1 [report]",
		},
		true: {
			"M1 at least 90 [do iterate qa report]",
			"M2 at least 80 [do iterate qa report]",
			"M3 at most 0 [do iterate qa report]",
			"M4 at least 95 [design do qa report]",
			"M5 at most 1 [do iterate qa report]",
			"M7 at least 90 [do iterate qa report]",
			"M8 at least 85 [plan design report]",
			"M10 at most 40 [report]",
			"S1 at least 100 [qa report]",
			"S2 at least 100 [qa report]",
			"S4 at least 1 [report]",
		},
	} {
		var held []string
		state := sprints.State{Params: sprints.Params{AllGates: allGates}, Rules: sprints.FirstRules()}
		for _, gate := range state.Gates().All {
			if gate.Enforced {
				held = append(held, fmt.Sprintf("%s %s %s", gate.ID, gate.Bound, gate.Phases))
			}
		}
		if diff := cmp.Diff(want, held); diff != "" {
			t.Errorf("the rules of the first release have changed (-then +now):\n%s", diff)
		}
	}
}

func TestManifestOfFormat1IsReadWhole(t *testing.T) {
	t.Parallel()
	written := format1(t, "manifest.json")
	manifest, err := manifest.Parse(written)
	if err != nil {
		t.Fatal(err)
	}
	again, err := manifest.Encode()
	if err != nil {
		t.Fatal(err)
	}
	wantKept(t, "manifest", written, again)
}

func format1(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/format-1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// wantKept finds every value of one JSON document at the same place in another.
func wantKept(t *testing.T, name string, written, again []byte) {
	t.Helper()
	var before, after any
	if err := errors.Join(json.Unmarshal(written, &before), json.Unmarshal(again, &after)); err != nil {
		t.Fatal(err)
	}
	addedKeys := cmp.FilterPath(func(path cmp.Path) bool {
		old, _ := path.Last().Values()
		_, isKey := path.Last().(cmp.MapIndex)
		return isKey && !old.IsValid()
	}, cmp.Ignore())
	if diff := cmp.Diff(before, after, addedKeys); diff != "" {
		t.Errorf("%s (-stored +read and written again):\n%s", name, diff)
	}
}

func TestRejectionsOfTheFirstReleaseGetTheirFields(t *testing.T) {
	t.Parallel()
	const redCheck = "the check \"test\" failed with exit 1.\n\n```\n$ make test\nok 1\nnot ok 2\n```\n\nThe whole log: error.log"
	for _, want := range []pipeline.Rejection{
		{Step: pipeline.StepClaim, Reason: "DONE was refused: the story's commits hold what looks like a secret.", Secret: true},
		{Step: pipeline.StepClaim, Reason: "The implementer reported BLOCKED."},
		{Step: pipeline.StepCheck, Reason: "DONE was refused: " + redCheck, Complaint: "not ok 2"},
		{Step: pipeline.StepLand, Reason: "The story could not land: " + redCheck, Complaint: "not ok 2"},
		{Step: pipeline.StepCritique, Reason: "The critic has a HIGH finding: It leaks.\n\n- HIGH: It leaks.", Lead: "The critic has a HIGH finding:"},
		{Step: pipeline.StepCritique, Reason: "The critic has a HIGH finding.\n\nOne finding: it leaks."},
		{Step: pipeline.StepPull, Reason: "A reviewer sees what looks like a secret, and " + redCheck},
	} {
		line := fmt.Sprintf(`{"v":1,"actor":"scrum","type":"sent-back","data":{"story":"US-1","step":%q,"reason":%q}}`, want.Step, want.Reason)
		var event sprints.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, event.Fact.(sprints.SentBack).Rejection); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestMutantsOfTheFirstReleaseAreChosenUnlessTheDefault(t *testing.T) {
	for mutants, want := range map[int]bool{3: false, 5: true} {
		settings := config.Settings{Config: config.Config{Proof: config.ProofConfig{Mutants: mutants}}}
		event := reread(t, sprints.Event{Time: time.Now(), Actor: sprints.User, Fact: sprints.Reconfigured{Settings: settings}})
		if got := event.Fact.(sprints.Reconfigured).Config.Proof.MutantsSet; got != want {
			t.Errorf("with %d mutants, MutantsSet is %t", mutants, got)
		}
	}
}
