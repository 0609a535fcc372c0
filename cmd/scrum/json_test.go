package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/cmd/internal/cli"
)

var updateJSON = flag.Bool("update-json", false, "rewrite testdata/json/shapes.golden")

// TestJSON pins what --json prints. The scripts in testdata/json have one more command:
//
//	json CODE ARG...  run scrum with --json, expect the exit code, and note the output's shape
//
// The golden file has, under each command, every path that was seen and its
// values. A later release may add to it, and must not take away.
func TestJSON(t *testing.T) {
	t.Parallel()
	seen := &shapes{of: map[string]shape{}}
	withJSON := maps.Clone(commands)
	withJSON["json"] = plain(2, seen.run)
	// The scripts run in parallel, and have all ended when their parent has.
	t.Run("scripts", func(t *testing.T) {
		testscript.Run(t, testscript.Params{Dir: "testdata/json", Cmds: withJSON, Setup: setUp})
	})
	if t.Failed() {
		return
	}
	for _, path := range commandsWithJSON(cli.Tree()) {
		if seen.of[path] == nil {
			t.Errorf("no script in testdata/json runs %s", path)
		}
	}

	const golden = "testdata/json/shapes.golden"
	if *updateJSON {
		if err := os.WriteFile(golden, []byte(seen.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(seen.String(), "\n")); diff != "" {
		t.Errorf("the JSON has changed: if that is meant, run go test ./cmd/scrum -run TestJSON -update-json\n%s", diff)
	}
}

// commandsWithJSON leaves out those that only hold others.
func commandsWithJSON(cmd *cobra.Command) (paths []string) {
	for _, sub := range cmd.Commands() {
		if !sub.Hidden && (!sub.HasSubCommands() || sub.HasLocalFlags()) {
			paths = append(paths, sub.CommandPath())
		}
		paths = append(paths, commandsWithJSON(sub)...)
	}
	return paths
}

// shape has the set of values at each path, such as .stories[].state.
type shape map[string]map[string]bool

type shapes struct {
	mu sync.Mutex
	of map[string]shape
}

func (s *shapes) run(ts *testscript.TestScript, args []string) {
	cmdExits(ts, slices.Concat(args[:1], []string{"scrum"}, args[1:], []string{"--json"}))
	s.mu.Lock()
	defer s.mu.Unlock()
	cmd, _, err := cli.Tree().Find(args[1:])
	ts.Check(err)
	for values := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))); values.More(); {
		var object map[string]any
		ts.Check(values.Decode(&object))
		path := ""
		if status, isReceipt := object["sprint"].(map[string]any); isReceipt && object["ok"] != nil {
			s.note("scrum status", "", status)
			object["sprint"] = asStatus
		} else if cmd.Name() == "events" {
			path = fmt.Sprintf("(%s)", object["type"])
		}
		s.note(cmd.CommandPath(), path, object)
	}
}

// asStatus stands for the sprint in a receipt.
const asStatus = "<status>"

func (s *shapes) note(command, path string, value any) {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	for key, member := range object {
		s.note(command, path+"."+key, member)
	}
	for _, item := range list {
		s.note(command, path+"[]", item)
	}
	if len(object)+len(list) > 0 {
		return
	}
	if s.of[command] == nil {
		s.of[command] = shape{}
	}
	if s.of[command][path] == nil {
		s.of[command][path] = map[string]bool{}
	}
	// What the doctor finds depends on the machine.
	s.of[command][path][normalised(value, command != "scrum doctor")] = true
}

var (
	hashValue = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
	wordValue = regexp.MustCompile(`^([A-Za-z_][A-Za-z_-]*|[A-Z][0-9])?$`)
)

// normalised gives a value's type. A word, which may be of an enumeration, can stay as it is.
func normalised(value any, keepWords bool) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return "<bool>"
	case float64:
		return "<number>"
	case []any:
		return "[]"
	case string:
		_, notTime := time.Parse(time.RFC3339, value)
		_, notDuration := time.ParseDuration(value)
		switch {
		case value == asStatus:
			return value
		case notTime == nil:
			return "<time>"
		case notDuration == nil:
			return "<duration>"
		case hashValue.MatchString(value):
			return "<hash>"
		case keepWords && wordValue.MatchString(value):
			return `"` + value + `"`
		}
		return "<text>"
	default:
		return "{}"
	}
}

func (s *shapes) String() string {
	var text strings.Builder
	for _, command := range slices.Sorted(maps.Keys(s.of)) {
		fmt.Fprintf(&text, "-- %s --\n", command)
		for _, path := range slices.Sorted(maps.Keys(s.of[command])) {
			fmt.Fprintln(&text, path, strings.Join(slices.Sorted(maps.Keys(s.of[command][path])), " "))
		}
	}
	return text.String()
}
