package main

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/internal/corpus"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/fakehub/hubtest"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// The quick suite checks a sample in full, and the core answers of the finished
// entries, whose journals begin with most of the unfinished ones.
func TestCorpusReportsTheSame(t *testing.T) {
	t.Parallel()
	c := corpus.Load(t)
	for i, entry := range c.Entries {
		t.Run(entry.Name, func(t *testing.T) {
			inFull := gittest.IsLong() || i%20 == 0
			if !inFull && entry.Ending != nil {
				gittest.Long(t)
			}
			t.Parallel()
			s := corpusStage(t, c, entry)
			if !inFull {
				s.checkAnswers(t, coreAnswers(entry))
				return
			}
			s.checkAnswers(t, entry.Answers)
			for _, id := range slices.DeleteFunc(entry.Journals(), isMasterPlan) {
				printed, _ := s.scrum(t, 0, "events", id, "--json")
				checkData(t, "events", s.storedEvents(t, id), decodeAll(t, printed))
			}
			if clone := entry.Clone(); len(clone.Answers) > 0 {
				corpusStage(t, c, clone).checkAnswers(t, clone.Answers)
			}
		})
	}
}

// coreAnswers are those that open a journal, report on it and verify its tag.
func coreAnswers(entry corpus.Entry) []corpus.Answer {
	return slices.DeleteFunc(slices.Clone(entry.Answers), func(a corpus.Answer) bool {
		return !slices.Contains([]string{"status", "report", "verify"}, a.Args[0])
	})
}

func isMasterPlan(id string) bool { return strings.HasPrefix(id, "plan.") }

// A call that is repeated or left out shows against those that the release made from the same point.
func TestCorpusResumes(t *testing.T) {
	t.Parallel()
	c := corpus.Load(t)
	for i, entry := range slices.DeleteFunc(slices.Clone(c.Entries), func(e corpus.Entry) bool { return e.Ending == nil }) {
		t.Run(entry.Name, func(t *testing.T) {
			gittest.Sample(t, i, 50)
			t.Parallel()
			corpusStage(t, c, entry).checkEnding(t, entry)
		})
	}
}

// savedCalls has, for an entry, a call of the release's that the program has since taken over.
var savedCalls = map[string]string{
	// The revert conflicts only in a list.
	"paused-before-revert": "implementer:US-2",
}

func (s *stage) checkEnding(t *testing.T, entry corpus.Entry) {
	t.Helper()
	ending := entry.Ending
	want := slices.DeleteFunc(slices.Clone(ending.Calls), func(call string) bool { return call == savedCalls[entry.Name] })
	calls, result := s.finish(t, ending)
	if result != ending.Result {
		t.Errorf("it ends with %q, want %q", result, ending.Result)
	}
	if diff := cmp.Diff(want, calls, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the agent calls (-release +now):\n%s", diff)
	}
	for tag := range strings.FieldsSeq(gittest.Git(t, s.path("repo"), "tag")) {
		s.scrum(t, 0, "verify", tag)
	}
}

func TestCorpusHasEveryEventType(t *testing.T) {
	t.Parallel()
	c := corpus.Load(t)
	var heads []string
	for _, entry := range c.Entries {
		for _, id := range entry.Journals() {
			heads = append(heads, entry.Refs["refs/scrum/"+id+"/journal"])
		}
	}
	repo := t.TempDir()
	c.Unpack(t, c.Entries[0], repo)
	stored := gittest.Git(t, repo, append([]string{"log", "--format=%B"}, heads...)...)

	types, err := os.ReadFile("testdata/formats/corpus/event-types.txt")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, event := range decodeAll(t, stored) {
		seen[event.(map[string]any)["type"].(string)] = true
	}
	if diff := cmp.Diff(strings.Fields(string(types)), slices.Sorted(maps.Keys(seen))); diff != "" {
		t.Errorf("the event types (-release +corpus):\n%s", diff)
	}
}

// corpusStage unpacks the entry as the project, whose configuration calls the agent scripted-agent.
func corpusStage(t *testing.T, c *corpus.Corpus, entry corpus.Entry) *stage {
	t.Helper()
	s, err := setStage(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c.Unpack(t, entry, s.path("repo"))
	gittest.Write(t, s.dir, gittest.Files{
		"bin/scripted-agent": "#!/bin/sh\nexec sh \"$AGENT\" \"$WORK\"\n",
		// The agent counts its calls from 1 again, and its work has to differ from what is stored.
		"agent/implementer": "n=resumed-$n\n",
	})
	return s
}

// finish types the ending's commands, and returns the sorted agent calls and the last line.
func (s *stage) finish(t *testing.T, ending *corpus.Ending) (calls []string, result string) {
	t.Helper()
	gittest.Write(t, s.dir, ending.Files)
	if ending.GitHub != nil {
		s.restoreHub(t, ending.GitHub)
	}
	out := strings.TrimSpace(s.typeIn(t, 0, strings.Join(ending.Commands, " && ")))
	for _, line := range s.logged(t) {
		if line[0] == "start" {
			call, _, _ := strings.Cut(line[1], "@")
			calls = append(calls, call)
		}
	}
	slices.Sort(calls)
	return calls, out[strings.LastIndex(out, "\n")+1:]
}

// restoreHub makes a fake GitHub with the stored content the project's origin. Its CI passes every head.
func (s *stage) restoreHub(t *testing.T, stored *corpus.GitHub) {
	t.Helper()
	hub := hubtest.Start(t)
	s.env = append(s.env, hub.Environ()...)
	push := []string{"push", "--quiet", hub.Dir()}
	for ref, hash := range stored.Refs {
		push = append(push, hash+":"+ref)
	}
	gittest.Git(t, s.path("repo"), push...)
	gittest.Git(t, s.path("repo"), "remote", "add", "origin", hub.URL())
	for _, pull := range stored.Pulls {
		number := hub.As(pull.Author).OpenPull(fakehub.Pull{Title: pull.Title, Body: pull.Body, Head: pull.Head, Base: pull.Base})
		for _, comment := range pull.Comments {
			hub.As(comment.Author).Comment(number, comment.Body)
		}
		if pull.Closed {
			hub.As("maintainer").Close(number)
		}
	}
	hub.Configure(func(settings *fakehub.Settings) {
		settings.CI = func(fakehub.Pull) []fakehub.Check { return []fakehub.Check{green} }
	})
}

func (s *stage) storedEvents(t *testing.T, id string) []any {
	t.Helper()
	return decodeAll(t, gittest.Git(t, s.path("repo"), "log", "--reverse", "--format=%B", "refs/scrum/"+id+"/journal"))
}

func (s *stage) checkAnswers(t *testing.T, answers []corpus.Answer) {
	t.Helper()
	for _, answer := range answers {
		printed, _ := s.scrum(t, 0, answer.Args...)
		checkData(t, answer.Args[0], decodeAll(t, string(answer.JSON))[0], decodeAll(t, printed)[0])
	}
}

// decodeAll reads a stream of one or more JSON values.
func decodeAll(t *testing.T, text string) []any {
	t.Helper()
	var values []any
	for decoder := json.NewDecoder(strings.NewReader(text)); len(values) == 0 || decoder.More(); {
		var value any
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		values = append(values, value)
	}
	return values
}

// reworded lists the paths of what is worded anew each time that it is printed. It only has to be there.
var reworded = []string{
	"compile-report.lanes[].rounds.items[].setback.reason",
	"inbox.message",
	"master-plan.message",
	"master-plan.plan.warnings[]",
	"report.carried[].text",
	"report.gates[].evidence",
	"report.gates[].title",
	"report.incidents[]",
	"report.lapses[].text",
	"salvage.message",
	"status.changes[].what",
	"status.gates[].bound",
	"status.gates[].evidence",
	"status.gates[].title",
	"status.spec.drift",
	"trust.message",
	"trust.trust.parts[].counts",
	"trust.trust.reason",
	"verify.checks[].details[]",
	"verify.not_proved[]",
}

// checkData fails the test unless got has all that the release printed at the path. It may have more fields.
func checkData(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		if strings.HasSuffix(path, ".sprint") {
			// A receipt holds the sprint's status.
			path = "status"
		}
		if got, ok := got.(map[string]any); ok {
			for key, member := range want {
				if _, found := got[key]; !found {
					t.Errorf("%s.%s is missing", path, key)
					continue
				}
				checkData(t, path+"."+key, member, got[key])
			}
			return
		}
	case []any:
		items, ok := got.([]any)
		if path == "verify.checks" {
			items = withoutNewChecks(want, items)
		}
		if ok && len(items) == len(want) {
			for i := range want {
				checkData(t, path+"[]", want[i], items[i])
			}
			return
		}
	default:
		text, _ := got.(string)
		if want == got || want != "" && text != "" && slices.Contains(reworded, path) {
			return
		}
	}
	t.Errorf("%s is %#v, and the release gave %#v", path, got, want)
}

// withoutNewChecks leaves out the checks of verify that the release did not have.
func withoutNewChecks(released, checks []any) []any {
	name := func(check any) any { return check.(map[string]any)["name"] }
	return slices.DeleteFunc(checks, func(check any) bool {
		return !slices.ContainsFunc(released, func(old any) bool { return name(old) == name(check) })
	})
}
