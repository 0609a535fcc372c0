package sprints_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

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
			if gate.Held {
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
