package backlog_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

// plans has the model-labelled reading of each sample in testdata/plans.
var plans = map[string]struct{ title, stories, notice string }{
	"spec-kit.md":       {"Ferry bookings", "1 Book a crossing/2, 2 Cancel a booking/1<1", "NEEDS CLARIFICATION is left outside the stories, on line 43"},
	"spec-kit-first.md": {"Ferry timetable", "1 see today's sailings/2", ""},
	"kiro.md":           {"", "1 book a seat/3, 2 Review bookings/1", ""},
	"openspec.md":       {"", "1 Waiting list/2, 2 Status page (`/status`)/1", ""},
	"backlog-md.md":     {"Refund: a cancelled booking", "TASK-12 Refund: a cancelled booking/2", ""},
	"tasks.md":          {"Ferry bookings", "2 Book a seat/2, 3 Review page/2<2, 4 Cancel a booking/1<3", "Skipping 1 story marked as done: 1. Checkboxes outside the tasks are context, and are not built: see line 40"},
	"ralph.json":        {"Book and cancel seats", "US-002 Cancel a booking/2<US-003, US-003 Book a seat/1", "Skipping 1 story marked as done: US-001"},
}

// outline writes each story as "id title/criteria<dependencies".
func outline(b backlog.Reading) string {
	var stories []string
	for _, s := range b.Stories {
		story := fmt.Sprintf("%s %s/%d", s.ID, s.Title, len(s.Criteria))
		for _, id := range slices.Concat(s.DependsOn, s.External) {
			story += "<" + string(id)
		}
		stories = append(stories, story)
	}
	return strings.Join(stories, ", ")
}

func TestPlansOfOtherTools(t *testing.T) {
	for name, want := range plans {
		t.Run(name, func(t *testing.T) {
			text := sample(t, "plans/"+name)
			for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n")} {
				b := parse(t, saved)
				if got := outline(b); got != want.stories || b.Title != want.title || b.Faults() != nil {
					t.Errorf("read as %q: %s %q\nwant %q: %s", b.Title, got, b.Faults(), want.title, want.stories)
				}
				if got := strings.Join(b.Notices, " "); !strings.HasPrefix(got, want.notice) || (got == "") != (want.notice == "") {
					t.Errorf("the notices are %q, want %q", got, want.notice)
				}
			}
			if got := backlog.DocumentTitle(text); got != want.title {
				t.Errorf("as a spec its title is %q, want %q", got, want.title)
			}
		})
	}
}

// A sprint stores a backlog's Text, changes a lane in it, adds one at its end, and `scrum edit` reads it again.
func TestPlansReadBack(t *testing.T) {
	for name := range plans {
		t.Run(name, func(t *testing.T) {
			first := parse(t, sample(t, "plans/"+name)).Backlog
			if diff := cmp.Diff(first, parse(t, first.Text).Backlog); diff != "" {
				t.Fatalf("(-first +again):\n%s", diff)
			}
			for i, story := range first.Stories {
				replanned := backlog.Draft{Title: "Another title"}.Over(story)
				added := backlog.Draft{ID: "US-70", Title: "Added", Criteria: []string{"It is there."}}.Over(backlog.Spec{})
				want := append(slices.Clone(first.Stories), added)
				want[i] = replanned
				text := strings.Replace(first.Text, story.Text, replanned.Text, 1) + "\n\n" + added.Text
				again := parse(t, text)
				if diff := cmp.Diff(want, again.Stories); diff != "" || again.Faults() != nil {
					t.Errorf("%q (-changed +read):\n%s", again.Faults(), diff)
				}
			}
		})
	}
}

func TestPlansKeepTheirWords(t *testing.T) {
	for name, want := range map[string]string{
		"openspec.md":   "Scenario: A seat comes free\n- **WHEN** a booking is cancelled\n- **THEN** the first on the list gets the seat\n- **AND** is told",
		"tasks.md":      "**Step 2: Lower the count**\n  - [ ] also for children",
		"backlog-md.md": "A second cancellation refunds nothing - and says so",
		"ralph.json":    "Status: done",
	} {
		if got := parse(t, sample(t, "plans/"+name)).Stories[0].Criteria[1].Text; got != want {
			t.Errorf("%s has the criterion %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]string{"ralph.json": "notes: Mind the waiting list.", "backlog-md.md": "The linter passes"} {
		if got := parse(t, sample(t, "plans/"+name)).Stories[0].Text; !strings.Contains(got, want) {
			t.Errorf("%s has lost %q:\n%s", name, want, got)
		}
	}
}

// edges writes the dependencies as "story<needed".
func edges(b backlog.Reading) string {
	var words []string
	for _, s := range b.Stories {
		for _, id := range slices.Concat(s.DependsOn, s.External) {
			words = append(words, fmt.Sprintf("%s<%s", s.ID, id))
		}
	}
	return strings.Join(words, " ")
}

func wantFault(t *testing.T, text, want string) {
	t.Helper()
	if got := strings.Join(parse(t, text).Faults(), " "); !strings.Contains(got, want) {
		t.Errorf("%q has the faults %q, want %q", text, got, want)
	}
}

// epics puts a text on line 7, in the third of five stories.
func epics(text string) string {
	return "## Epic 1\n### Story 1.1: Count seats\n- AC1: x\n### Story 1.2: b\n- AC1: x\n" +
		"### Story 1.3: c\n" + text + "\n\n- AC1: x\n## Epic 2\n### Story 2.1: d\n- AC1: x\n### Story 2.2: e\n- AC1: x\n"
}

func TestOrder(t *testing.T) {
	for want, texts := range map[string][]string{
		"1.3<1.1": {
			"Dependencies: Task 1.1", "Prerequisite: Story 1.1", "**Requires:** 1.1 complete", "After: Story 1.1", "**Blocked by:** Story 1.1 of Epic 1",
			"Dependency: must come after Story 1.1", "Dependency: Story 1.1 must land before this one", "Dependencies: Story 1.1 has to precede Story 1.3",
			"Dependencies: cannot start before Story 1.1", "Dependencies: not until Story 1.1 is merged", "Dependencies: Story 1.1, not Story 1.2",
			"Dependencies: Story 1.1; independent of Story 1.2", "Dependencies: Story 1.1. Story 1.2 is not required", "Dependencies: none except Story 1.1",
			"Dependencies: Story 1.1, can run in parallel with Story 2.1", "Dependencies: Count seats", "This story depends on Story 1.1.",
			"It counts. Must be done after Story 1.1.", "**Must come after:** 1.1", "Dependencies: Story 1.1 blocks this", "Dependencies: none, but needs Story 1.1",
			"Dependencies: Epic 1, Story 1.1", "**Order:** after Story 1.1", "Precondition: Story 1.1", "Story 1.1 must be done first.",
		},
		"2.1<1.3": {
			"Dependency: Has to land before Story 2.1", "Blocks: 2.1", "**Blocks:**\n- Story 2.1", "Dependencies: None. Blocks Story 2.1", "Before: Story 2.1",
			"Depends on: none | Blocks: Story 2.1", "Dependencies: prerequisite for Story 2.1", "Dependencies: Story 2.1 depends on this", "Required by: Story 2.1",
			"Dependencies: Story 1.3 must come before Story 2.1", "Must land before Story 2.1.", "Blocks: the next story", "Dependencies: required by Story 2.1",
			"Story 2.1 depends on this story.", "Story 2.1 cannot start until this is done.", "**Sequence:** Must be done before Story 2.1",
			"Order: before Story 2.1", "Followed by: Story 2.1", "Note: must precede Story 2.1", "Dependencies: precondition for Story 2.1",
		},
		"1.3<1.1 2.1<1.3": {"Dependencies: after Story 1.1 and before Story 2.1", "Dependencies: Story 1.1, blocks Story 2.1", "Dependencies:\n- Requires: 1.1\n- Blocks: 2.1"},
		"1.3<1.1 1.3<1.2": {
			"Dependencies: Stories 1.1-1.2", "Dependencies: Tasks 1.1 – 1.2", "Dependencies: Stories 1.1 and 1.2 both merged", "Dependencies: all previous stories",
			"Dependencies: all of the above", "Dependencies: Epic 1",
		},
		"1.3<1.1 1.3<1.2 1.3<2.1": {"Dependencies: Story 1.1 through Story 1.2, 2.1"},
		"1.3<2.1 1.3<2.2":         {"Dependencies: Epic 2 complete"},
		"1.3<1.2":                 {"Prerequisites: the previous story"},
		"": {
			"Dependencies: no dependency on Story 1.1", "Dependencies: does not depend on Story 1.1", "Dependencies: doesn't block Story 2.1",
			"Dependencies: Story 1.1 is not a prerequisite", "**Before:** 3 clicks", "Blocks: none", "After Story 2.1, this helper can go.",
			"Dependencies: need not come after Story 1.1", "**Not blocked by:** Story 1.1", "**Parallel with:** Story 1.1",
			"Story 2.1 does not depend on this.", "Story 2.1 needs this helper to be quick.",
		},
	} {
		for _, text := range texts {
			if b := parse(t, epics(text)); edges(b) != want || b.Faults() != nil {
				t.Errorf("%q gives %q %q, want %q", text, edges(b), b.Faults(), want)
			}
		}
	}
	b := parse(t, strings.Replace(epics(""), "## Epic 2\n", "## Epic 2\n**Depends on:** Story 1.2\n", 1))
	if want := "2.1<1.2 2.2<1.2"; edges(b) != want {
		t.Errorf("an epic's dependency gives %q, want %q", edges(b), want)
	}
}

func TestUnclearOrderIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"Dependencies: Story 1.1 must land before Story 2.1":       "The order on line 7 is ambiguous",
		"Dependencies: Story 1.1 and Story 1.2 can be in parallel": "The order on line 7 is ambiguous",
		"Dependencies: none (but after Story 1.1)":                 "By line 7, Story 1.3 waits for Story 1.1",
		"Dependencies: feeds into Story 2.1":                       "The order on line 7 is ambiguous",
		"Dependencies: Story 2.1 (must come after this)":           "The order on line 7 is ambiguous",
		"Dependencies: before starting, finish Story 1.1":          "The order on line 7 is ambiguous",
		"Dependencies: 1.1, 7.7":                                   "depends on Story 7.7, which the backlog does not have",
		"Dependencies: Phase 4":                                    "depends on Phase 4, which the backlog does not have",
	} {
		wantFault(t, epics(text), want)
	}
	for text, want := range map[string]string{
		"- Story 2.1 depends on Story 1.3":                                "By line 16, Story 2.1 waits for Story 1.3",
		"- Story 1.3 must be done before Story 2.1":                       "By line 16, Story 2.1 waits for Story 1.3",
		"Story 1.3 → Story 2.1":                                           "The arrow on line 16 orders Story 1.3 and Story 2.1",
		"| Story | Depends on |\n|---|---|\n| Story 2.1 | Story 1.3 |":    "By line 18, Story 2.1 waits for Story 1.3",
		"| ID | Title | Depends on |\n|---|---|---|\n| 2.1 | d | 1.3 |\n": "By line 18, Story 2.1 waits for Story 1.3",
	} {
		wantFault(t, epics("")+"## Dependencies\n"+text, want)
		if got := parse(t, epics("Blocks: 2.1")+"## Dependencies\n"+text).Faults(); got != nil {
			t.Errorf("%q agrees with the stories, and has the faults %q", text, got)
		}
	}
}

func TestTasksFollowEachOther(t *testing.T) {
	plan := func(fields ...string) string {
		var text string
		for i, field := range fields {
			text += fmt.Sprintf("### Task %d: t\n%s\n\n- [ ] x\n", i+1, field)
		}
		return text
	}
	for text, want := range map[string]string{
		plan("", "", ""):                                                                  "2<1 3<2",
		plan("", "Status: done", ""):                                                      "3<1",
		plan("", "Dependencies: none", ""):                                                "3<1 3<2",
		plan("", "", "Depends on: T1"):                                                    "2<1 3<1",
		plan("", "Dependencies: the `yaml` package"):                                      "2<1",
		plan("Depends on: Task 2", ""):                                                    "1<2",
		plan("Status: done", "", "Depends on: Task 1"):                                    "",
		plan("", "Depends on: —", "Depends on: -", "Depends on: Tasks 1-3"):               "4<1 4<2 4<3",
		"## Tasks\n### 1. a\n- [ ] x\n### 2. b\n- [ ] y":                                  "2<1",
		"## Task 1: a\n### Task 1.1: b\n- [ ] x\n## Task 2: c\nRequires: Task 1\n- [ ] y": "2<1.1",
		"### US-1: a\n- AC1: x\n#### Task 1: b\n- [ ] y\n#### Task 2: c\n- [ ] z":         "",
	} {
		if b := parse(t, text); edges(b) != want || b.Faults() != nil {
			t.Errorf("%q gives %q %q, want %q", text, edges(b), b.Faults(), want)
		}
	}
}

func TestDone(t *testing.T) {
	const next = "\n## Open\n### US-2: b\nDepends on: US-1\n- AC-2.1: y\n"
	for want, stories := range map[string][]string{
		"US-2[AC-2.1]": {
			"### US-1: a\nStatus: done", "### US-1: a\n**Status**: ✅ Completed (2026-03-01)\n- [ ] AC-1.1: x", "### US-1: a\n- **Status:** ✅", "### US-1: a\n#### Status\n\nDone",
			"### US-1: a\n| Status | Shipped |", "### US-1: a\nSize: S | Status: `merged`", "### US-1: a\nCompleted: 2026-03-01", "### US-1: a\n> **Status:** Done",
			"### ✅ US-1: a", "### US-1: a ✅", "### US-1: a ✔️ DONE", "### [x] US-1: a", "### US-1: a (done)", "### US-1 [DONE]: a", "### US-1: a — Complete", "### DONE: US-1: a",
			"### ~~US-1: a~~ ✅", "### ~~US-1: a~~ done", "### US-1: a (completed in PR #4)", "### US-1: a\n- [x] AC-1.1: x\n- [X] AC-1.2: z",
			"### US-1: a :white_check_mark:", "### US-1: a (shipped v1.2)", "### US-1: a\nResolution: Done",
			"## Done\n### US-1: a\n- AC-1.1: x", "## Epic 1 (complete)\n### US-1: a\n- AC-1.1: x",
		},
		"US-1[AC-1.1] US-2[AC-2.1]<US-1": {
			"### US-1: Mark a todo as done\n- AC-1.1: x", "### US-1: Complete an order\n- AC-1.1: x", "### US-1: a - complete the form\n- AC-1.1: x", "### [ ] US-1: a\n- AC-1.1: x",
			"### US-1: a\nStatus: not done\n- AC-1.1: x", "### US-1: a\nStatus: ready-for-dev\n- AC-1.1: x", "### US-1: a\n- AC-1.1: x\n  - Status: done",
			"### US-1: a\nStatus: Draft | Done\n- AC-1.1: x", "### US-1: a\nDone: when it ships\n- AC-1.1: x", "### US-1: a\n- [~] AC-1.1: x",
			"### US-1: a\nStatus: to do\n- AC-1.1: x\n\nReady:\n- [x] estimated", "- US-1: complete rewrite\n- [x] US-1 is estimated\n### US-1: a\n- AC-1.1: x",
			"---\nstatus: complete\n---\n### US-1: a\n- AC-1.1: x", "## Out of scope\n- photos\n\n### US-1: a\n**Kind:** fix\n- AC-1.1: x",
		},
	} {
		for _, story := range stories {
			if b := parse(t, story+next); sketch(b) != want || b.Faults() != nil || len(b.Done)+len(b.Stories) != 2 {
				t.Errorf("%q is read as %s %q, want %s", story, sketch(b), b.Faults(), want)
			}
		}
	}
	for story, want := range map[string]string{
		"### US-1: a\nStatus: in review\n- AC-1.1: x":                             "By line 2, US-1 may be done already",
		"### US-1: a\nStatus: done except the docs\n- AC-1.1: x":                  "By line 2, US-1 may be done already",
		"### US-1: a ✅\nStatus: to do\n- AC-1.1: x":                               "By line 2, US-1 may be done already",
		"### US-1: a\nStatus: in progress\n- [x] AC-1.1: x":                       "By line 2, US-1 may be done already",
		"### US-1: a\n- AC-1.1: x\n\n**Tasks:**\n- [x] write it":                  "By line 1, US-1 may be done already",
		"### US-1: a\n- AC-1.1: x\n\n**Done:** commit `1c9e0aa`":                  "By line 4, US-1 may be done already",
		"### US-1: a\n\n✅ Done\n- AC-1.1: x":                                      "By line 3, US-1 may be done already",
		"### US-1: a\nAlready merged in PR #4.\n- AC-1.1: x":                      "By line 2, US-1 may be done already",
		"### US-1: a (cancelled)\n- AC-1.1: x":                                    "By line 1, US-1 may not be wanted",
		"# Todo app ✅\n### US-1: a\n- AC-1.1: x":                                  "By line 1, US-1 may be done already",
		"## ✅ Must have\n### US-1: a\n- AC-1.1: x":                                "By line 1, US-1 may be done already",
		"## Epic 1\nStatus: done\n### US-1: a\n- AC-1.1: x":                       "By line 2, US-1 is done, and its own section does not say so",
		"- [x] US-1: a\n\n### US-1: a\n- AC-1.1: x":                               "By line 1, US-1 is done",
		"| ID | Status |\n|---|---|\n| US-1 | Done |\n\n### US-1: a\n- AC-1.1: x": "By line 3, US-1 is done",
		"### ~~US-1: a~~":                       "US-2 depends on US-1, which is dropped",
		"### US-1: a\nStatus: Won't do":         "US-2 depends on US-1, which is dropped",
		"## Deferred\n### US-1: a\n- AC-1.1: x": "US-2 depends on US-1, which is dropped",
	} {
		wantFault(t, story+next, want)
	}
}

func TestNothingIsLostInSilence(t *testing.T) {
	const task = "### Task 1: a\n- [ ] x\n"
	for text, want := range map[string]string{
		task + "## Phase 2: Polish\n- [ ] y":                                      "The work on line 4 is in no story",
		epics("") + "## Epic 3\n### Refunds\nAs a guest, I want a refund":         "The work on line 17 is in no story",
		task + "### Task two\n- [ ] y":                                            "The checklist under line 3 is in no task",
		task + "### Wire it up\n- [ ] y\n### Task 2: c\n- [ ] z":                  "The checklist under line 3 is in no task",
		task + "## A heading of a sample\n- [ ] Step 2: y":                        "The step on line 4 is in no task",
		task + "```\n### Task 2: b\n- [ ] y\n```":                                 "The heading on line 4 is inside a code fence",
		"### US-1: a\n- AC-1.1: x\n## Status page\n**Acceptance criteria:**\n- y": "The list of criteria on line 4 is in no story",
		"### US-1: a\n- AC-1.1: for [NEEDS CLARIFICATION: how long?]":             "US-1 has an open question on line 2",
		"### Requirement: a\n#### Scenario: x\n### Returns\n#### Scenario: y":     "The scenario on line 4 is in no story",
		"## REMOVED Requirements\n### Requirement: Fax\n#### Scenario: It faxes":  "The requirement on line 2 is to be removed",
	} {
		wantFault(t, text, want)
	}
	for text, want := range map[string]string{
		"## 1. Search\nAcceptance criteria:\n- x\n## 2. Results page\nAcceptance criteria:\n- y":                                   "1 Search/1, 2 Results page/1",
		"### US-1: a\n- AC-1.1: x\n## Schedule\n### Phase 1\n- [ ] y":                                                              "US-1 a/1",
		"## Review workflow\n" + task + "## Notes app\n### Task 2: Status page\n- [ ] y":                                           "1 a/1, 2 Status page/1<1",
		"## REMOVED Requirements\n### Requirement: Fax\n**Acceptance criteria:**\n- `send --fax` is refused":                       "1 Remove: Fax/1",
		"### Requirement 1: a\n#### Acceptance Criteria\n1.1 WHEN a THEN it SHALL b\n1.2 THE system SHALL c\nIF d THEN it SHALL e": "1 a/3",
		"### Requirement: New\n#### Scenario: x\n### Requirement 1: Old\n#### Scenario: y":                                         "2 New/1, 1 Old/1",
	} {
		if b := parse(t, text); outline(b) != want || b.Faults() != nil {
			t.Errorf("%q is read as %s %q, want %s", text, outline(b), b.Faults(), want)
		}
	}
}

func TestRalph(t *testing.T) {
	for stories, want := range map[string]string{
		`{"id": 1.10, "title": "a", "acceptance_criteria": "x"}, {"id": "set up/db", "name": "b", "criteria": [{"text": "y"}], "depends_on": [1.10]}`:        "1.10 a/1, US-SET-UP-DB b/1<1.10",
		`{"id": "api-1", "title": "a", "criteria": ["x"], "blocks": ["B"]}, {"id": "B", "title": "b", "criteria": ["y"]}, {"title": "c", "criteria": ["z"]}`: "API-1 a/1, B b/1<API-1, US-3 c/1",
		`{"id": "A", "title": "a", "priority": "low"}, {"id": "B", "title": "b", "priority": "high"}`:                                                        "A a/0<B, B b/0",
		`{"id": "A", "title": "a", "needs": ["B"]}, {"id": "B", "title": "b"}`:                                                                               "A a/0<B, B b/0",
		`{"id": "A", "status": "completed"}, {"id": "B", "title": "b", "criteria": ["y"], "dependsOn": ["A", "C"]}`:                                          "B b/1<C",
	} {
		if got := outline(parse(t, `{"userStories": [`+stories+`]}`)); got != want {
			t.Errorf("%s is read as %s, want %s", stories, got, want)
		}
	}
}

func TestPlansThatCannotBeRead(t *testing.T) {
	for _, c := range []struct {
		text  string
		cause backlog.Cause
		says  string
	}{
		{"{\n\"userStories\": [\n{},\n]}", backlog.Malformed, "line 4: invalid JSON"},
		{`{"name": "a package"}`, backlog.NoStories, "userStories"},
		{`{"userStories": [{"id": "A"}], "bugs": [{"id": "B", "passes": false}]}`, backlog.Malformed, "a second list of open stories"},
		{`{"userStories": ["a"]}`, backlog.Malformed, "story 1 is not an object"},
		{`{"userStories": [{"id": "A", "passes": "soon"}]}`, backlog.Malformed, "make it true or false"},
		{`{"userStories": [{"id": "A", "passes": false, "status": "done"}]}`, backlog.Malformed, "correct one of them"},
		{`{"userStories": [{"id": "A"}, {"id": "a"}]}`, backlog.DuplicateStory, "two stories have the id A"},
		{`{"userStories": [{"id": "A", "passes": true}]}`, backlog.AllDone, "nothing is left to build"},
		{"### Task 1: a\n- [x] x", backlog.AllDone, "nothing is left to build"},
		{"---\nid: task-1\ntitle: a: b\nstatus: To Do\n---", backlog.Malformed, "line 3"},
		{"---\nid: task-1\ntitle: a\nstatus: In Review\n---", backlog.Malformed, "may be done already"},
		{"# How to plan\n```markdown\n### Task 1: a\n- [ ] x\n```", backlog.NoStories, "no stories"},
		{"Summary,Status\nBook a seat,Open", backlog.NoStories, "no stories"},
		{"### US-1: a\n" + ranges(), backlog.TooLarge, "ranges"},
	} {
		_, err := backlog.Parse([]byte(c.text))
		if got, ok := errors.AsType[*backlog.Error](err); !ok || got.Cause != c.cause || !strings.Contains(got.Error(), c.says) {
			t.Errorf("Parse(%.60q): %v, want %s and %q", c.text, err, c.cause, c.says)
		}
	}
}

// ranges returns stories whose dependencies name them all, over and over.
func ranges() string {
	var text strings.Builder
	for n := 2; n < backlog.MaxStories; n++ {
		fmt.Fprintf(&text, "### US-%d: a\nDependencies: %s\n", n, strings.Repeat("US-1..US-499, ", 3))
	}
	return text.String()
}

func TestDirectoryOfTasks(t *testing.T) {
	file := func(id, status, more string) backlog.File {
		const format = "---\nid: %s\ntitle: t\nstatus: %s\n%s\n---\n## Acceptance Criteria\n- [ ] #1 x\n"
		return backlog.File{Name: id + ".md", Data: fmt.Appendf(nil, format, id, status, more)}
	}
	files := []backlog.File{
		file("FERRY-10", "To Do", "dependencies:\n  - task-2\n  - FERRY-1\n  - FERRY-3"),
		file("FERRY-2", "In Progress", ""),
		file("FERRY-2.1", "To Do", "parent_task_id: FERRY-2"),
		file("FERRY-3", "Done", ""),
		{Name: "README.md", Data: []byte("# Tasks")},
	}
	text, err := backlog.JoinTasks(files, []backlog.File{file("FERRY-1", "Done", "")})
	if err != nil {
		t.Fatal(err)
	}
	const want = "FERRY-2 t/1<FERRY-2.1, FERRY-2.1 t/1, FERRY-10 t/1<FERRY-2"
	if b := parse(t, string(text)); outline(b) != want || b.Faults() != nil || !slices.Equal(b.Done, []backlog.StoryID{"FERRY-3"}) {
		t.Errorf("read as %s, with %v done and the faults %q, want %s", outline(b), b.Done, b.Faults(), want)
	}
	for want, extra := range map[string]backlog.File{
		"notes.md: not a task":                       {Name: "notes.md", Data: []byte("# Notes")},
		"FERRY-3.md and ferry-3.md have the same id": file("ferry-3", "To Do", ""),
	} {
		if _, err := backlog.JoinTasks(append(files, extra), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v, want %q", extra.Name, err, want)
		}
	}
}

// BenchmarkParse reads a plan of tasks at the limits of a backlog.
func BenchmarkParse(b *testing.B) {
	var plan strings.Builder
	for n := range backlog.MaxStories {
		fmt.Fprintf(&plan, "### Task %d: Book a seat\n\n**Files:**\n- Create: `book.go`\n\n", n+1)
		plan.WriteString(strings.Repeat("- [ ] **Step 1: Write the failing test**\n\n```go\nfunc TestBook(t *testing.T) {\n\tbook(t)\n}\n```\n\nRun it after the count is lowered.\n\n", 15))
	}
	b.SetBytes(int64(plan.Len()))
	for b.Loop() {
		if _, err := backlog.Parse([]byte(plan.String())); err != nil {
			b.Fatal(err)
		}
	}
}
