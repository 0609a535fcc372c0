package backlog_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

func parse(t *testing.T, text string) backlog.Reading {
	t.Helper()
	b, err := backlog.Parse([]byte(text))
	if err != nil {
		t.Errorf("Parse(%q): %v", text, err)
	}
	return b
}

func sample(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

type summary struct {
	Stories []storySummary
	Dropped []backlog.StoryID
}

type storySummary struct {
	ID        backlog.StoryID
	Title     string
	Criteria  int               `json:"ac_count"`
	DependsOn []backlog.StoryID `json:"depends_on"`
	External  []backlog.StoryID `json:"external_depends_on"`
}

// expected returns the model-labelled results for the backlogs in testdata.
func expected(tb testing.TB) map[string]summary {
	tb.Helper()
	var all map[string]summary
	if err := json.Unmarshal([]byte(sample(tb, "expected.json")), &all); err != nil {
		tb.Fatal(err)
	}
	return all
}

func TestSamplesHoweverSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"as is":           func(s string) string { return s },
		"BOM and CRLF":    func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"trailing spaces": func(s string) string { return strings.ReplaceAll(s, "\n", " \t\n") },
		"no-break spaces": func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
		"double spaced":   func(s string) string { return strings.ReplaceAll(s, "\n", "\n\n") },
		"no blank lines":  func(s string) string { return strings.ReplaceAll(s, "\n\n", "\n") },
		"coloured":        func(s string) string { return strings.ReplaceAll(s, "\n", "\x1b[0m\n\x1b[32m") },
		"in a fence":      func(s string) string { return "Here it is.\n\n```markdown\n" + s + "\n```\n" },
		"in tildes":       func(s string) string { return "~~~~\n" + s + "\n~~~~\n" },
		"UTF-16": func(s string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return wide
		},
	}
	for name, want := range expected(t) {
		for saving, save := range savings {
			t.Run(name+"/"+saving, func(t *testing.T) {
				b := parse(t, save(sample(t, name)))
				got := summary{Dropped: b.Dropped}
				for _, s := range b.Stories {
					got.Stories = append(got.Stories, storySummary{s.ID, s.Title, len(s.Criteria), s.DependsOn, s.External})
					if strings.Contains(s.Text, "RESULT_") {
						t.Errorf("the text of %s has a closing line", s.ID)
					}
				}
				if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

// sketch writes a backlog as "id[criteria]<dependencies?external", with "-id" for a dropped story.
func sketch(b backlog.Reading) string {
	var words []string
	for _, s := range b.Stories {
		var criteria []backlog.CriterionID
		for _, c := range s.Criteria {
			criteria = append(criteria, c.ID)
		}
		word := fmt.Sprintf("%s%s", s.ID, criteria)
		for _, id := range s.DependsOn {
			word += "<" + string(id)
		}
		for _, id := range s.External {
			word += "?" + string(id)
		}
		words = append(words, word)
	}
	for _, id := range b.Dropped {
		words = append(words, "-"+string(id))
	}
	return strings.Join(words, " ")
}

func TestDashesInIDs(t *testing.T) {
	b := parse(t, "### US–1: A\n- AC-1.1: a\n- AC–1.2: b\n### US-2: B\n- AC-2.1: c\n### US-3: C – D\n- AC−3.1: d\n"+
		"### US-4: E\n**Dependencies:** US–1–US−3\n- AC-4.1: e\n")
	var got []string
	for _, s := range b.Stories {
		got = append(got, fmt.Sprintf("%s %s %d %v", s.ID, s.Title, len(s.Criteria), s.DependsOn))
	}
	if diff := cmp.Diff([]string{"US-1 A 2 []", "US-2 B 1 []", "US-3 C – D 1 []", "US-4 E 1 [US-1 US-2 US-3]"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestHeadings(t *testing.T) {
	for heading, want := range map[string]string{
		"# US-1: Export":                           "US-1|Export",
		"###### US-1 – Export ##":                  "US-1|Export",
		"###US-1 Export":                           "US-1|Export",
		"US-1: Export\n===":                        "US-1|Export",
		"US-1: Export\n---":                        "US-1|Export",
		"### **US-1 (P1): Export**":                "US-1|Export",
		"### **US-1** *(P1)* — Export `a_b` **c**": "US-1|Export `a_b` **c**",
		"### [US-1] Export":                        "US-1|Export",
		"### 🚀 2. US-1 [P0] - Export":              "US-1|Export",
		"### [P0] US-3a. Export":                   "US-3a|Export",
		"### US-M3.1: Export":                      "US-M3.1|Export",
		"### US-export: Export":                    "US-export|Export",
		"### US 4: Export":                         "US-4|Export",
		"### User Story #4: Export":                "4|Export",
		"### Story: US-4 — Export":                 "US-4|Export",
		"### Story B′ — Export":                    "B'|Export",
		"### Story 2b: --force":                    "2b|--force",
		"### Story S-1: .env files":                "S-1|.env files",
		"### PROJ-12 Export":                       "PROJ-12|Export",
		"### B1) Export":                           "B1|Export",
		"### 3. Export":                            "3|Export",
		"**US-1: Export**":                         "US-1|Export",
		"**US-1 (P1):** Export":                    "US-1|Export",
		"### US-1: Count DROPPED packets":          "US-1|Count DROPPED packets",
		"### US-1: DROPPED frames are counted":     "US-1|DROPPED frames are counted",
		"### US-1: Show the status: dropped":       "US-1|Show the status: dropped",
		"### US-1: Count packets (sent, dropped)":  "US-1|Count packets (sent, dropped)",
		"### US-1: Add the state DROPPED":          "US-1|Add the state DROPPED",
	} {
		for _, s := range parse(t, heading+"\n- AC-1.1: a\n").Stories {
			if got := string(s.ID) + "|" + s.Title; got != want || len(s.Criteria) != 1 {
				t.Errorf("%q is read as %q with %v, want %q", heading, got, s.Criteria, want)
			}
		}
	}
}

func TestStories(t *testing.T) {
	const one, two = "### US-1: a\n- AC-1.1: x\n", "### US-2: b\n- AC-2.1: y\n"
	const both = "US-1[AC-1.1] US-2[AC-2.1]"
	for text, want := range map[string]string{
		"# S3 — Sprint\n## Story map\n## P0 — must\n" + one + "## E2: Epic\n" + two + "## Open questions\n### Q1: why?": both,
		"## US-1: a\n### Description\nText.\n### S1. Scenario\n- AC-1.1: x\n" + two:                                     both,
		"### US-1: a\n### Description\nText.\n### Acceptance criteria\n- x\n" + two:                                     both,
		one + "#### US-1 notes\nText.\n" + two:                                                                          both,
		one + two + "## Progress\n### US-1: done\n- [x] AC-1.1: x":                                                      both,
		one + two + "## Out of scope\n### US-3: later":                                                                  both,
		one + two + "## Dependencies\n- US-2 depends on US-1":                                                           both,
		one + "<!--\n### US-9: old\n-->\n> ### US-8: quoted\n" + two:                                                    both,
		one + "<details>\n" + two + "</details>":                                                                        both,
		one + "\n**US-2: b**\n- AC-2.1: y":                                                                              both,
		"- US-1: a\n- US-2: b\n\n" + one + two:                                                                          both,
		"- US-1: a\n  - AC-1.1: x\n- US-2: b\n  - AC-2.1: y\n## Later\n- US-3: c":                                       both,
		"```md\n### US-9: sample\n- AC-9.1: z\n```\n" + one + two:                                                       both,
		"```markdown\n" + one + "```go\nx\n```\n" + two + "```":                                                         both,
		"```markdown\n" + one + "```\nx\n```\n" + two + "```":                                                           both,
		"```markdown\n" + one + "```\n\n```markdown\n" + two + "```":                                                    both,
		"```markdown\n" + one + two:                                                                                     both,
		"    ### US-1: a\n    - AC-1.1: x\n    ### US-2: b\n    - AC-2.1: y":                                            both,
		"## 1. Goal\nText.\n## 2. Stories\n" + one + two + "## 3. Risks":                                                both,
		one + "## Status page\n### US-2: b":                                                                             "US-1[AC-1.1] US-2[]",
		one + "### F2. b\nText.":                                                                                        "US-1[AC-1.1] F2[]",
		"## US-7: Epic\n### US-7.1: a\n- AC-1: x":                                                                       "US-7.1[AC-1]",
		"### US-1: a\n#### US-2: b\n- AC-2.1: y":                                                                        "US-1[] US-2[AC-2.1]",
		"## Stories\n### 1. a\nText.\n### 2. b\n- AC-2.1: y\n### 3. c":                                                  "1[] 2[AC-2.1] 3[]",
		one + "### US-2 (DROPPED): b\n### ~~US-3: c~~\n### US-4: d [dropped]":                                           "US-1[AC-1.1] -US-2 -US-3 -US-4",
		one + "### US-2: b — DROPPED (too big)\n### US-3: c\nStatus: dropped":                                           "US-1[AC-1.1] -US-2 -US-3",
		one + "Depends on: US-2\n## Dropped\n" + two:                                                                    "US-1[AC-1.1]?US-2 -US-2",
		one + "## Dropped frames\n" + two:                                                                               both,
	} {
		if got := sketch(parse(t, text)); got != want {
			t.Errorf("%q is read as %s, want %s", text, got, want)
		}
	}
}

func TestCriteria(t *testing.T) {
	for body, want := range map[string]string{
		"1. **AC-1.1:** `a` **b**\n2) [ ] AC-1.2 — c\n• ✅ [AC-1.3] d":                          "AC-1.1=`a` **b**|AC-1.2=c|AC-1.3=d",
		"AC-1.1: a\nAC-1.2: b\nwraps\n**Estimate:** S":                                         "AC-1.1=a|AC-1.2=b\nwraps",
		"- AC-1.1 a\n- AC-1.2 (bad input): b":                                                  "AC-1.1=a|AC-1.2=(bad input): b",
		"- AC-1.1: a\n  - b\n\n  ```\n  c\n\n  ```\n  AC-3.2 holds\n\nText.":                   "AC-1.1=a\n  - b\n\n  ```\n  c\n\n  ```\n  AC-3.2 holds",
		"- AC-1.1: prints\n```\n- AC-1.9: x\n```\n- AC-1.2: b":                                 "AC-1.1=prints\n```\n- AC-1.9: x\n```|AC-1.2=b",
		"- AC-1.1: a\n  - AC-1.1a: b\n  - AC-3.2 holds":                                        "AC-1.1=a|AC-1.1a=b\n  - AC-3.2 holds",
		"- AC-1.1: a\n- AC-1.1: or b":                                                          "AC-1.1=a\nor b",
		"- AC-1.1: a\n  - Type: chore\n  - Status: dropped":                                    "AC-1.1=a\n  - Type: chore\n  - Status: dropped",
		"#### AC-1.1: a\n- Given: b\n\nThen c.\n#### AC-1.2\nd\n\n**Estimate:** S":             "AC-1.1=a\n- Given: b\n\nThen c.|AC-1.2=d",
		"**AC-1.1** a\n- b\n\n**AC-1.2** c":                                                    "AC-1.1=a\n- b|AC-1.2=c",
		"| ID | Criterion |\n|---|---|\n| AC-1.1 | a |\n| **AC-1.2** | b |":                    "AC-1.1=a|AC-1.2=b",
		"Text.\n---\n- AC-1.1: a\n---\n- AC-1.2: b":                                            "AC-1.1=a|AC-1.2=b",
		"- AC-1.1: a\n\n**Test plan:**\n- AC-1.1: TestA\n- AC-3.2 stays green":                 "AC-1.1=a",
		"- AC-1.1: a\n\n**Out of scope:**\n- AC-1.2: b":                                        "AC-1.1=a",
		"**Out of scope:**\n- b\n\n- AC-1.1: a\n\nAC-3.2 was half met.":                        "AC-1.1=a",
		"**Acceptance criteria:**\n- a\n  - b\n- Bad input: c\n\n**Notes:**\n- d":              "AC-1.1=a\n  - b|AC-1.2=Bad input: c",
		"#### Acceptance Criteria\nAll of these:\n1. a\n2. b\n#### Design\n- c":                "AC-1.1=a|AC-1.2=b",
		"Acceptance criteria:\n\n**Good input**\n- a\n\n**Bad input**\n- b\n\nDoD:\n- c":       "AC-1.1=a|AC-1.2=b",
		"Acceptance criteria:\n- a\n\nOn bad input:\n- b":                                      "AC-1.1=a|AC-1.2=b",
		"- Acceptance criteria:\n  - [ ] a\n- Estimate: S\n- c":                                "AC-1.1=a",
		"**Acceptance criteria**\n| # | What |\n|---|---|\n| 1 | a |\n| 2 | b |":               "AC-1.1=a|AC-1.2=b",
		"**Acceptance criteria:**\nGiven a\nThen: b\n\nGiven c":                                "AC-1.1=Given a\nThen: b|AC-1.2=Given c",
		"**Acceptance:** it exits 0":                                                           "AC-1.1=it exits 0",
		"**Acceptance criteria:**\n- AC-1.1: a\n- b\n- AC-1.2: c":                              "AC-1.1=a\n- b|AC-1.2=c",
		"**Acceptance criteria:**\n- Status: 404 is returned\n- Files: none are left":          "AC-1.1=Status: 404 is returned|AC-1.2=Files: none are left",
		"**Acceptance criteria:**\n- None of the files change\n- It fails when:\n  - a is set": "AC-1.1=None of the files change|AC-1.2=It fails when:\n  - a is set",
		"- AC-1.1 a\n\n**Speed:**\n- AC-1.2 b":                                                 "AC-1.1=a|AC-1.2=b",
		"**Acceptance criteria:** TBD":                                                         "",
		"- Access is denied\n- ACL rules: none\n- AC power: on":                                "",
	} {
		var got []string
		for _, s := range parse(t, "### US-1: a\n"+body).Stories {
			for _, c := range s.Criteria {
				got = append(got, string(c.ID)+"="+c.Text)
			}
		}
		if got := strings.Join(got, "|"); got != want {
			t.Errorf("%q has\n%q, want\n%q", body, got, want)
		}
	}
}

func TestCriterionIDsAreUnique(t *testing.T) {
	for text, want := range map[string]string{
		"# US-1\n- AC1: a\n- AC3: b\n# Story A'\n- AC-1: c":                 "US-1[AC-1.1 AC-1.3] A'[AC-A'.1]",
		"# US-1\n- AC-1: a\n# US-2\n- AC-2: b":                              "US-1[AC-1] US-2[AC-2]",
		"# US-2\n- AC-1.1: a\n- AC-2.1: b\n# US-1\n- AC-1.1: c":             "US-2[AC-2.2 AC-2.1] US-1[AC-1.1]",
		"# US-1\nAcceptance criteria:\n- a\n# US-2\n- AC-1.1: b\n- AC-9: c": "US-1[AC-1.2] US-2[AC-1.1 AC-9]",
	} {
		if got := sketch(parse(t, text)); got != want {
			t.Errorf("%q is read as %s, want %s", text, got, want)
		}
	}
}

func TestDependencies(t *testing.T) {
	const others = "### US-1: a\n### US-2: b\n### US-3: c\n### Story A: d\n### Story B: e\n### G1. f\n### US-9: z"
	for want, bodies := range map[string][]string{
		"<US-1<US-2": {
			"\nDependencies: US-1, US-2", "\n- **Depends on**: `US-1` and **US-2**.", "\n_Blocked by:_ US-1/US-2", "\nDepends on US-1 & US-2", "\n**Deps:** us-1, US-02, US-1",
			"\n**Dependencies** — [US-1](#us-1), US-2's parser", "\n**Dependencies:**\n- US-1: the model\n- US-2 (not US-3)\n\nUS-3 is later.", "\n#### Dependencies\n\nUS-1, US-2", "\n- AC-9.1: x\n### Dependencies\n- US-1\n- US-2", "\nDependencies: no others than US-1, US-2",
			"\n**Dependencies:** US-1,\nUS-2", "\n**Dependencies:** US-1, US-2\n---", "\nPriority: P1 | Depends on: US-1, US-2 | Blocks: US-3", "\n**Dependencies:** US-1, US-2 **Feeds:** US-3",
			"\n| Field | Value |\n|---|---|\n| Dependencies | US-1, US-2 |", "\n| Size | Depends on |\n|---|---|\n| S | US-1, US-2 |", "\n| Size | S |\n|---|---|\n| Depends on | US-1, US-2 |", " (depends on US-1, US-2)",
			"\n**Dependencies:** US-1 (note: see (US-3)), US-2", "\n**Dependencies:** US-1 (the model, US-2", "\n**Dependencies:** Stories 1 and 2", "\n**Dependencies:** #1, #2",
			"\n> **Dependencies:** US-1, US-2", "\n**Dependencies:** US-1, US-2\n- AC-9.1: unlike US-3", "\n**Dependencies:** US-1, US-2\n**Parallel-safe with:** US-3", "\n- Dependencies:\n  - US-1\n  - US-2\n- Replaces US-3",
			"\n**Dependencies:** US-1, US-2; none on US-3", "\n**Dependencies:** **US-1:** the model, US-2", "\n- AC-9.1: x\n**Dependencies (hard):** US-1, US-2", "\nSize S. Depends on: US-1, US-2",
			"\n**Dependencies:**\n- **Hard:** US-1\n- **Soft:** US-2", "\n**Dependencies:** US-1 — for the type: a list; US-2", "\n**Dependencies:** US-1, US-2\nUS-3 builds on this.",
		},
		"<US-1<US-2<US-3": {"\nDependencies: US-1 through US-3", "\nDependencies: US-1..US-3", "\nDependencies: US-1–US-3"},
		"<A<B":            {"\nDependencies: A, B", "\nDependencies: A must land, then B", "\nDependencies: Story A must land before Story B", "\nDependencies: Stories A and B are merged"},
		"<G1?G7?US-40?C":  {"\nDependencies: G1, G7, US-40, Story C"},
		"": {
			"\nDependencies: None. US-1 builds on this", "\nDependencies: n/a, unlike US-1", "\nDependencies: —", "\nDependencies: A database, 2 servers, SHA-256, S3, AC-1.1, the US-East region",
			"\n```\nDependencies: US-1\n```", "\nIt has fewer dependencies than US-1.", "\n**Dependencies:** none\n- runs beside US-1", "\n- AC-9.1: prints\n  - After: 2", "\n- AC-9.1: shows \"Depends on: US-1\"",
			"\n**Dependencies:** Go 1.22, Python 3",
		},
	} {
		for _, body := range bodies {
			got := sketch(parse(t, others+body))
			if got = got[strings.LastIndex(got, "]")+1:]; got != want {
				t.Errorf("%q gives %q, want %q", body, got, want)
			}
		}
	}
}

func TestKinds(t *testing.T) {
	for body, want := range map[string]backlog.Kind{
		"": backlog.Feature, "**Kind:** spike": backlog.Feature, "Kind: docs and feature": backlog.Feature, "Kind: docs | feature": backlog.Feature,
		"**Kind:** `Bug`": backlog.Fix, "- Type: documentation (no code)": backlog.Docs, "**Size:** S **Kind:** refactor **Deps:** none": backlog.Refactor,
		"- AC-1.1: a\n**Kind:** chore.": backlog.Chore, "| Kind | tests |": backlog.Test, "- AC-1.1: a\n  - Kind: docs": backlog.Feature,
	} {
		if got := parse(t, "### US-1: a\n"+body).Stories[0].Kind; got != want {
			t.Errorf("%q gives %q, want %q", body, got, want)
		}
	}
}

func TestTexts(t *testing.T) {
	b := parse(t, "# Plan\r\n### US-1: a\r\nWhy.\r\n- AC-1.1: x\r\n\r\n---\r\n**RESULT_product-owner=READY**\r\n")
	if want := "### US-1: a\nWhy.\n- AC-1.1: x"; b.Stories[0].Text != want {
		t.Errorf("the story's text is %q, want %q", b.Stories[0].Text, want)
	}
	if want := "# Plan\n### US-1: a\nWhy.\n- AC-1.1: x\n\n---\n**RESULT_product-owner=READY**\n"; b.Text != want {
		t.Errorf("the backlog's text is %q, want %q", b.Text, want)
	}
}

func TestErrors(t *testing.T) {
	var many strings.Builder
	for i := range backlog.MaxStories + 1 {
		fmt.Fprintf(&many, "### US-%d: a\n", i)
	}
	for _, c := range []struct {
		text  string
		cause backlog.Cause
		line  int
	}{
		{"", backlog.NoStories, 0},
		{"# Plan\n## 1. Goal\n## Story points\n- AC-1.1: a", backlog.NoStories, 0},
		{"### US-1 — DROPPED", backlog.NoStories, 0},
		{"### US-1: a\n\n### US-1: b", backlog.DuplicateStory, 3},
		{"**US-1: a**\n- AC1: x\n\n**US-1: b**\n- AC1: y", backlog.DuplicateStory, 4},
		{"### US-1: a\n- AC-1.1: x\n## Notes\n### US-1: a\n- AC-1.2: y", backlog.DuplicateStory, 4},
		{"### US-1: a\n- AC-1.1: caf\xe9 x", backlog.NotText, 2},
		{"### US-1: a\x00", backlog.NotText, 1},
		{many.String(), backlog.TooLarge, backlog.MaxStories + 1},
		{strings.Repeat("a", backlog.MaxSize+1), backlog.TooLarge, 0},
	} {
		_, err := backlog.Parse([]byte(c.text))
		if got, ok := errors.AsType[*backlog.Error](err); !ok || got.Cause != c.cause || got.Line != c.line {
			t.Errorf("Parse(%.60q): %v, want %s on line %d", c.text, err, c.cause, c.line)
		}
	}
}

func TestFaults(t *testing.T) {
	story := func(id, needs string) string {
		return fmt.Sprintf("### %s: a\nDependencies: %s\n- AC1: x\n", id, needs)
	}
	one := story("US-1", "none")
	for text, want := range map[string]string{
		one + story("US-2", "US-1") + "## Non-goals\n- AC-3.1: later": "",
		one + "```\nan open fence at the end":                         "",
		"### US-1: a":                                                 `US-1 has no acceptance criteria: add at least one, as in "- AC-1.1:`,
		"### US-1: a\n- AC-1.1:":                                      "AC-1.1 of US-1 has no text",
		story("US-1", "US-8, US-9"):                                   "US-1 depends on US-8, US-9, which the backlog does not have",
		story("US-1", "US-2") + "### US-2: DROPPED":                   "US-1 depends on US-2, which is dropped",
		story("US-1", "US-1"):                                         "US-1 depends on itself",
		story("US-1", "US-2") + story("US-2", "US-1"):                 "US-1 -> US-2 -> US-1",
		story("US-1a", "none") + story("US-1A", "none"):               "US-1a and US-1A differ only in case",
		story("US-"+strings.Repeat("9", 70), "none"):                  "give the story a short id",
		one + "```\n" + story("US-2", "none"):                         "line 4 is not closed, which hides line 5",
		one + "### Export\n- AC-2.1: y":                               "AC-2.1 on line 5 is in no story",
		one + "### Export\n- AC1: y":                                  "AC1 on line 5 is in no story",
		one + "### Export\n**Acceptance criteria:**\n- y":             "on line 5 is in no story",
	} {
		got := parse(t, text).Faults()
		if len(got) != min(len(want), 1) || (want != "" && !strings.Contains(got[0], want)) {
			t.Errorf("%q has the faults %q, want %q", text, got, want)
		}
	}
}
