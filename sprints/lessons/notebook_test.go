package lessons_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func TestParseLesson(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"critic: Read it: twice.":                      "[critic] Read it: twice.",
		"**Tech lead and implementer:** Read it.":      "[tech-lead implementer] Read it.",
		"`critic`, `panel`: Read it.":                  "[critic panel] Read it.",
		"[auditor] Read it.":                           "[sprint-auditor] Read it.",
		"(for edge-case-verifier/all): Read it.":       "[edge-case-verifier all] Read it.",
		"product-owner — Read\n\x1bit.":                "[product-owner] Read it.",
		"Tests: read them.":                            "[] Tests: read them.",
		"critic, janitor: Read it.":                    "[] critic, janitor: Read it.",
		"The implementer should read it - and twice.":  "[] The implementer should read it - and twice.",
		"implementer: `make test` needs PATH=/x:/y so": "[implementer] `make test` needs PATH=/x:/y so",
	} {
		if lesson := lessons.ParseLesson(text); fmt.Sprint(lesson.For, " ", lesson.Text) != want {
			t.Errorf("%q gives %v %q, want %s", text, lesson.For, lesson.Text, want)
		}
	}
}

func TestLearnedLessonsAreFewAndShort(t *testing.T) {
	t.Parallel()
	items := []string{"all: Run the linter.", "critic: run linter!", "~~Rest.~~", strings.Repeat("長", 999), "One.", "Two.", "Three."}
	list := lessons.Learned("sprint-launch", items)
	if len(list) != lessons.MaxNewLessons || list[1].Text != "Rest." || utf8.RuneCountInString(list[2].Text) != lessons.MaxLesson {
		t.Errorf("got %v", list)
	}
	if diff := cmp.Diff(list, lessons.Notebook("").Add(list...).Lessons()); diff != "" {
		t.Errorf("written and read again (-want +got):\n%s", diff)
	}
}

func TestNotebookAsPeopleWriteIt(t *testing.T) {
	t.Parallel()
	const notebook lessons.Notebook = "# Ours\r\n\r\nProse is no lesson.\r\n\r\n" +
		"1. critic: Look at\r\n   the logs.\r\n" +
		"* ~~Use tabs. (sprint-1)~~\r\n" +
		"- Use tabs. (sprint-1)\r\n" +
		"- Say why. (sprint-2)\r\n" +
		"- Say why. (sprint-2)\r\n" +
		"```\r\n- An example.\r\n```\r\n"
	want := []lessons.Lesson{{For: []string{"critic"}, Text: "Look at the logs."}, {Text: "Say why.", From: "sprint-2"}}
	if diff := cmp.Diff(want, notebook.Lessons()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	added := notebook.Add(lessons.Learned("sprint-3", []string{"critic: Use tabs", "implementer: Say why", "verifier: Say why"})...)
	if want := notebook + "\n- verifier: Say why (sprint-3)\n"; added != want {
		t.Errorf("got %q, want %q", added, want)
	}
}

func TestNotebookLeavesOutCommentsAndExamples(t *testing.T) {
	t.Parallel()
	const notebook lessons.Notebook = "\ufeff- ⚠️ Say why.\n  <!-- A note. -->\n" +
		"<!--\n- Use tabs.\n-->\n" +
		"- <!-- Use spaces. -->\n" +
		"~~~\n- An example.\n~~~\n" +
		"* * *\n" +
		"- Run:\n  ```\n  make\n  ```\n"
	want := []lessons.Lesson{{Text: "⚠️ Say why."}, {Text: "Run: ``` make ```"}}
	if diff := cmp.Diff(want, notebook.Lessons()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNotebookStaysBoundedAndKeepsTheUsersOwn(t *testing.T) {
	t.Parallel()
	dice := rand.New(rand.NewPCG(1, 2))
	const own = "# Mine\n\n- Never force-push.\n- ~~Use tabs.~~ (sprint-1)\n"
	var notebook lessons.Notebook
	var learned []lessons.Lesson
	for n := range 40 {
		items := []string{"Use tabs."}
		for range dice.IntN(5) {
			items = append(items, fmt.Sprintf("%sMind thing%d.", []string{"", "critic: ", "all: "}[dice.IntN(3)], dice.IntN(90)))
		}
		learned = append(learned, lessons.Learned(fmt.Sprintf("sprint-%d", n), items)...)
		notebook = lessons.Notebook(own).Add(learned...)
		list, told, fresh := notebook.Lessons(), notebook.For(roles.Implementer), lessons.Notebook(own).Fresh(learned)
		switch {
		case !strings.HasPrefix(string(notebook), own), told[0].Text != "Never force-push.":
			t.Fatalf("the user's own lines are gone from %v or from:\n%s", told, notebook)
		case len(list) > lessons.MaxLessons+1, len(told) > lessons.MaxTold:
			t.Fatalf("%d lessons are kept, and %d told", len(list), len(told))
		case len(list) != strings.Count(string(notebook), "\n- ")-1:
			t.Fatalf("a lesson is there twice, or one that is struck through was added:\n%s", notebook)
		case len(fresh) > 0 && !cmp.Equal(fresh[len(fresh)-1], list[len(list)-1]):
			t.Fatalf("the last of %v does not end:\n%s", fresh, notebook)
		}
	}
	if len(notebook.Lessons()) != lessons.MaxLessons+1 {
		t.Errorf("the notebook never filled up:\n%s", notebook)
	}
}

func TestALessonCannotReorderTheTextAroundIt(t *testing.T) {
	t.Parallel()
	if got := lessons.Notebook("- run \u202ethe tests\n").Lessons(); len(got) != 1 || got[0].Text != "run the tests" {
		t.Errorf("got %q", got)
	}
}
