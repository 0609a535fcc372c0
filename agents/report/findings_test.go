package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// ticked writes a backtick for each ´, since a raw string can hold none.
func ticked(text string) string { return strings.ReplaceAll(text, "´", "`") }

func found(t *testing.T, text, verdict string, options report.FindingOptions) report.Found {
	t.Helper()
	text = ticked(text) + "\n\nRESULT_critic=" + verdict
	line, err := report.Closing(text, "critic")
	if err != nil {
		t.Fatalf("Closing(%q): %v", text, err)
	}
	return report.Findings(text, line, options)
}

func TestReproShapes(t *testing.T) {
	const plain, heredoc = `grep -q 'a\_b' *_x.go`, "python3 - <<'EOF'\nif a:\n    b()\nEOF"
	for want, shapes := range map[string][]string{
		plain: {
			"\n- REPRO: CMD", "\n  - REPRO: ´CMD´", "\n  REPRO: CMD", "\nREPRO: CMD", "\n\n- **REPRO:** ´CMD´", "\n- **REPRO**: CMD", "\n- Repro: ´CMD´ (exits 1 now)",
			"\n- REPRO — CMD", "\n- ´REPRO: CMD´", "\n- ´REPRO:´ CMD", "\n- ´REPRO´: ´CMD´", "\n- REPRO: $ CMD", "\n- REPRO: CMD — it fails now", "\n- REPRO: CMD (it's red now)",
			"\n- REPRO (fails now): ´CMD´", "\n- Repro command: ´CMD´.", "\n- REPRO: run ´CMD´", "\n- REPRO: ´´´CMD´´´", " REPRO: ´CMD´", " — **Repro:** ´CMD´", " REPRO: CMD",
			"\n- REPRO:\n´´´\nCMD\n´´´", "\n- REPRO:\n\n  ´´´sh\n  CMD\n  ´´´", "\n- REPRO: ´´´bash\n  CMD\n  ´´´", "\n- REPRO: from the top:\n  ~~~\n  CMD\n  ~~~",
			"\n- REPRO:\n  ´CMD´", "\n- REPRO:\n      CMD", "\n**REPRO**\n´´´console\n$ CMD\nno match\n´´´", "\n- REPRO: CMD\n- REPRO: false", " REPRO:\n  ´´´\n  CMD\n  ´´´",
		},
		heredoc: {
			"\n- REPRO: " + heredoc, "\n- REPRO:\n´´´\n" + heredoc + "\n´´´", "\n  - REPRO: ´" + heredoc + "´",
			"\n- REPRO:\n  ´´´sh\n  " + strings.ReplaceAll(heredoc, "\n", "\n  ") + "\n  ´´´", "\n- REPRO: " + strings.ReplaceAll(heredoc, "\n", "\n  "),
		},
		"test \"´./app´\" = 1":      {"\n- REPRO: test \"´./app´\" = 1", "\n- REPRO: ´´ test \"´./app´\" = 1 ´´"},
		"make && \\\n./app":         {"\n- REPRO: make && \\\n  ./app"},
		"make && (cd a && ./app)":   {"\n- REPRO: make && (cd a && ./app)"},
		"echo 'a — b' | ./app":      {"\n- REPRO: echo 'a — b' | ./app"},
		"! ./app":                   {"\n- REPRO: ! ./app"},
		"[ -f a ]":                  {"\n- REPRO: [ -f a ]"},
		"echo 'open":                {"\n- REPRO: echo 'open"},
		"# why\n- HIGH: not one\nb": {"\n- REPRO:\n´´´\n# why\n- HIGH: not one\nb\n´´´"},
		"": {
			"", "\n- REPRO: none", "\n- REPRO: n/a — it needs a browser", "\n- REPRO: ´<command>´", "\n> - REPRO: CMD", "\n´´´\n- REPRO: CMD\n´´´",
			"\n- AC-1.1: FAIL — no\n- REPRO: CMD", "\n## Other\n- REPRO: CMD", "\n- REPRO: echo " + strings.Repeat("a", 5000),
		},
	} {
		for _, shape := range shapes {
			for _, newline := range []string{"\n", "\r\n"} {
				text := strings.ReplaceAll("- HIGH: it leaks"+strings.ReplaceAll(shape, "CMD", plain)+"\n- LOW: it's a nit", "\n", newline)
				wanted := []verdicts.Finding{{Severity: verdicts.High, Text: "it leaks", Repro: verdicts.Repro{Command: ticked(want)}}, {Severity: verdicts.Low, Text: "it's a nit"}}
				if diff := cmp.Diff(wanted, found(t, text, "HAS_FINDINGS_0_1", report.FindingOptions{}).Open); diff != "" {
					t.Errorf("%.200q:\n%s", text, diff)
				}
			}
		}
	}
}

func TestReprosBelongToTheFindingAbove(t *testing.T) {
	text := "## HIGH\n- first\n  - REPRO: one\n  and more\n- second\n\n## Others\n### MED: third\n- File: a.go\n- REPRO: three\n### LOW: (fixed) fourth\n- REPRO: four"
	want := []verdicts.Finding{
		{Severity: verdicts.High, Text: "first and more", Repro: verdicts.Repro{Command: "one"}},
		{Severity: verdicts.High, Text: "second"},
		{Severity: verdicts.Medium, Text: "third", Repro: verdicts.Repro{Command: "three"}},
	}
	if diff := cmp.Diff(want, found(t, text, "HAS_FINDINGS_0_2", report.FindingOptions{Repeat: true}).Open); diff != "" {
		t.Error(diff)
	}
}

func TestReprosAreBounded(t *testing.T) {
	began := time.Now()
	open := found(t, strings.Repeat("- HIGH: it leaks\n- REPRO: echo 'a (b\n", 2000), "HAS_FINDINGS", report.FindingOptions{}).Open
	if len(open) != 2000 || open[4].Repro.Command == "" || open[5].Repro.Command != "" || time.Since(began) > 30*time.Second {
		t.Errorf("%d findings after %s, starting with %v", len(open), time.Since(began), open[:6])
	}
}

func TestClosedFindingsAreNotOpen(t *testing.T) {
	for _, text := range []string{
		"- HIGH: (fixed) it leaks", "- HIGH (closed): it leaks", "- **HIGH** [RESOLVED] it leaks", "- HIGH: Fixed. It no longer leaks.", "- HIGH: fixed — the old tests still pass",
		"- HIGH: a.go:4 — (now fixed) it leaks", "- HIGH: ´a.go:4´ — it leaks — fixed", "- HIGH: it leaks (fixed)", "- HIGH: it leaks. Fixed in ´1a2b3c4´ by closing it.",
		"- HIGH: it leaks: FIXED", "- HIGH: it leaks → resolved", "- HIGH (earlier, now fixed): it leaks", "- HIGH: the leak is now fixed.", "- HIGH: it leaks. This has been addressed.",
		"- HIGH: the earlier finding about the leak is closed", "- HIGH: it leaks — no longer applies", "- HIGH: it leaks — withdrawn, as the implementer is right", "- HIGH: Fixed, and I ran it",
		"- FIXED: HIGH — it still leaks", "- Resolved (HIGH): it leaks", "- ✅ Fixed — HIGH: it leaks", "- HIGH: ~~it leaks~~ gone", "- HIGH: it leaks\n  - Status: fixed",
		"## Resolved\n- HIGH: it leaks\n- CRITICAL: it drops data", "**Earlier findings (all fixed):**\n\n- HIGH: it leaks\n\n- MED: vague", "Fixed since the last review:\n1. HIGH: it leaks",
		"## Closed findings\n### HIGH: it leaks\n### MED\n- vague", "- Resolved:\n  - HIGH: it leaks", "### HIGH: it leaks\n**Status:** Resolved", "## HIGH\n- FIXED: it leaks",
		"| Severity | Finding | Status |\n|-|-|-|\n| HIGH | it leaks | Fixed |", "## HIGH (resolved)\n- it leaks",
	} {
		for _, verdict := range []string{"CLEAN", "HAS_FINDINGS_0_0"} {
			if got := found(t, text, verdict, report.FindingOptions{Repeat: true}); got.Open != nil || got.Worst != "" && (got.Closed != nil || verdict == "CLEAN") {
				t.Errorf("%q under %s: %+v", text, verdict, got)
			}
		}
		if got := found(t, text, "CLEAN", report.FindingOptions{}); !got.Worst.Blocks() {
			t.Errorf("%q in a first review: %+v", text, got)
		}
	}
}

func TestRealFindingsStayOpen(t *testing.T) {
	for _, text := range []string{
		"- HIGH: fixed-size buffer overflows", "- HIGH: Fixed width of 80 cuts names", "- HIGH: the timeout is fixed", "- HIGH: it cannot be set; it is fixed.", "- HIGH: it leaks. Fixed by closing it.",
		"- HIGH: the file is never closed", "- HIGH: the path is not resolved", "- HIGH: (not fixed) it leaks", "- HIGH: (partly fixed) it leaks", "- HIGH: it leaks — should be fixed",
		"- HIGH: Fixed, but it now leaks", "- HIGH: (fixed) for ASCII, and still wrong for UTF-8", "- HIGH: fixed for ASCII only", "- HIGH: the header has position: fixed", "- HIGH: tickets (closed) count",
		"- HIGH: it counts states (open, closed)", "- HIGH: it prints ´a — fixed´", "- HIGH: it prints \"done. Fixed.\"", "- HIGH: it leaks until it has been fixed", "- HIGH: the reply says it is now fixed",
		"- HIGH: the socket is now closed", "- HIGH: fixed.go:4 — it leaks", "- HIGH: closed tickets are counted", "- HIGH: it leaks — unresolved", "- HIGH: the crash is now fixed, but it leaks",
		"## Unresolved\n- HIGH: it leaks", "## Not fixed\n- HIGH: it leaks", "## To be fixed\n- HIGH: it leaks", "## Fixed-size buffers\n- HIGH: it leaks", "The earlier finding is fixed.\n\n- HIGH: it leaks",
		"## Resolved\n- MED: vague\n## Findings\n- HIGH: it leaks", "Resolved:\n- MED: vague\n\nOne more thing.\n- HIGH: it leaks", "## Resolved\n- MED: vague\n\n**New:**\n- HIGH: it leaks",
		"## Resolved\n- HIGH: it still leaks", "## Resolved\n- MED: vague\n- HIGH (new): it leaks", "- Resolved:\n  - MED: vague\n- HIGH: it leaks", "- FIXED: the crash\n- HIGH: it leaks",
		"## Earlier findings\n- HIGH: it leaks", "- HIGH: the timeout (30s) is fixed", "- HIGH: Fixed, guessable seed",
		"**The earlier finding is fixed.**\n\n- HIGH: it leaks", "## The earlier finding is fixed\n- HIGH: it leaks", "**All fixed.**\n- HIGH: it leaks",
		"- HIGH: a.go:2 — the quoting has been fixed. The name now reaches eval", "- HIGH: the earlier finding is fixed. The name reaches eval",
		"- HIGH: the name reaches eval. The quoting has been fixed.", "- HIGH: the quoting — fixed — lets the name reach eval",
		"## Resolved\n- FIXED: x\nI found one more problem.\n- HIGH: it leaks", "## Resolved\n- MED: vague\nI found one more problem.\n- HIGH: it leaks",
		"## Resolved\n- FIXED: x\n- One more problem:\n  - HIGH: it leaks", "## Resolved\n- FIXED: x\n### Also\n- HIGH: it leaks",
	} {
		if got := found(t, text, "CLEAN", report.FindingOptions{Repeat: true}); len(got.Open) != 1 || got.Worst != verdicts.High {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestACountOfClosedFindingsIsUnclear(t *testing.T) {
	for text, want := range map[string]bool{"- HIGH: (fixed) a": true, "- HIGH: (fixed) a\n- HIGH: b": false, "It leaks.": false} {
		if got := found(t, text, "HAS_FINDINGS_0_1", report.FindingOptions{Repeat: true}); got.Unclear != want || got.Worst != verdicts.High {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestAFailKeepsClosedFindingsOpen(t *testing.T) {
	options := report.FindingOptions{TaggedOnly: true, Repeat: true, Failing: true}
	got := found(t, "## Resolved\n- MED: a\n- CRITICAL: b\n- REPRO: false", "CLEAN", options)
	want := report.Found{
		Open:   []verdicts.Finding{{Severity: verdicts.Critical, Text: "b", Repro: verdicts.Repro{Command: "false"}}},
		Closed: []verdicts.Finding{{Severity: verdicts.Medium, Text: "a"}},
		Worst:  verdicts.Critical, Unclear: true,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, text := range []string{"- FIXED: a", "- MED: (fixed) a", "- CRITICAL: (fixed) a\n- HIGH: b"} {
		if got := found(t, text, "CLEAN", options); got.Unclear || got.Worst == verdicts.Critical {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestFindingsBesideRulingsAndVotes(t *testing.T) {
	for want, texts := range map[verdicts.Severity][]string{
		verdicts.High: {
			"- HIGH: leaks", "1. [High] leaks", "- **high** leaks", "- HIGH a.go:4 leaks", "- leaks (HIGH)", "- ´a.go:4´ — HIGH — leaks", "## HIGH\n- leaks", "### Leak\n**Severity:** High",
			"| Severity | What |\n|-|-|\n| High | leaks |", "- VOTE: security FAIL confidence=0.8 — HIGH: leaks", "- VOTE: style PASS confidence=0.8 — fine\n  - HIGH: leaks", "- AC-1.1: PASS — ran it\n- HIGH: leaks",
			"HIGH: leaks", "### High — leaks", "**High severity findings:**\n- leaks", "- AC-1.1: FAIL — ran it\n  - HIGH: leaks", "Confidence: 0.9\n- HIGH: leaks",
			"## Confidence\nLow — no time\n\n- HIGH: leaks", "## Confidence\nI am sure.\n- HIGH: leaks", "## Confidence\n## Findings\n- HIGH: leaks",
		},
		"": {
			"- AC-1.1: PASS — it printed buy milk (HIGH)", "- AC-1.1: PASS — it prints:\n  - high: 3 tasks", "- it lists tasks [high] first", "- Test coverage: HIGH", "- Risk: LOW",
			"- VOTE: style PASS confidence=0.9 (HIGH)", "- Confidence: HIGH — I ran it", "| Input | Priority |\n|-|-|\n| 9 | HIGH |", "| High | Low |\n|-|-|\n| 2 | 1 |", "- it printed ´a (HIGH)´", "2 high, 1 low",
			"## Confidence\n\nHigh — I ran it", "## Confidence\n\nHIGH — I ran it", "**Confidence:**\n- High: I ran it\n- Medium: on Windows", "## Confidence\nHigh\n\nI ran it.",
			"- Confidence:\n  - HIGH — I ran it", "High — I ran it, with LOW limits", "How sure am I?\n\nHigh\n\nI ran it.", "- it prints:\n  - High: pay rent", "- it prints:\n  - High:\n    - pay rent",
			"- AC-1.1: PASS — ran it:\n  - High: pay rent\n  - Low: water plants", "- **AC-1.1** (groups): PASS\n\n  HIGH: pay rent", "1. AC-1.1 — PASS\n   - HIGH\n     - pay rent",
		},
	} {
		for _, text := range texts {
			if got := found(t, text, "CLEAN", report.FindingOptions{TaggedOnly: true}); got.Worst != want {
				t.Errorf("%q: %+v", text, got)
			}
		}
	}
}

func TestDisputes(t *testing.T) {
	type reasons = map[string]string
	for text, want := range map[string]reasons{
		"- DISPUTE: R1 — unlike R2, it is wrong": {"R1": "unlike R2, it is wrong"},
		"- **DISPUTE:** `R1` and R2: wrong":      {"R1": "wrong", "R2": "wrong"},
		"- DISPUTE R2: wrong":                    {"R2": "wrong"},
		"- DISPUTE: the command of R2 is wrong":  {"R2": "the command of R2 is wrong"},
		"- Disputed: it is wrong":                {"R1": "it is wrong", "R2": "it is wrong"},
		"- DISPUTE: R1":                          {"R1": "R1"},
		"- DISPUTE: R7 — wrong":                  {},
		"- DISPUTE: none":                        {},
		"I do not dispute R1.":                   {},
	} {
		if diff := cmp.Diff(want, report.Disputes(text, []string{"R1", "R2"})); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func FuzzFindings(f *testing.F) {
	f.Add("- HIGH: a (fixed)\n- REPRO: cat <<E\nb\nE\n## Resolved\n- MED: c REPRO: `d`\n- REPRO: ```sh\n$ e\n```\n- DISPUTE: R1 — f", true, true)
	f.Fuzz(func(t *testing.T, text string, taggedOnly, repeat bool) {
		line, _ := report.Closing(text, "critic")
		got := report.Findings(text, line, report.FindingOptions{TaggedOnly: taggedOnly, Repeat: repeat})
		commands := 0
		for _, finding := range got.Open {
			if verdicts.Worse(got.Worst, finding.Severity) != got.Worst || len(finding.Repro.Command) > 4<<10 {
				t.Errorf("worst is %q beside %v", got.Worst, finding)
			}
			if finding.Repro.Command != "" {
				commands++
			}
		}
		if commands > 5 || !repeat && got.Closed != nil {
			t.Errorf("Findings = %+v", got)
		}
		report.Disputes(text, []string{"R1"})
	})
}
