package report_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func emphasize(rng *rand.Rand, text string) string {
	return fmt.Sprintf(pick(rng, "%s", "%s", "**%s**", "`%s`", "*%s*", "__%s__", "**`%s`**"), text)
}

func bullet(rng *rand.Rand, tag, text string) string {
	return pick(rng, "- ", "* ", "+ ", "1. ", "7) ", "- [x] ", "• ", "- 🔎 ") + emphasize(rng, tag) + pick(rng, ": ", " — ", " – ", " - ", ":\u00a0") + text + pick(rng, "\n", "\n\n")
}

// decoy is text that names verdicts and gives none.
func decoy(rng *rand.Rand) string {
	return pick(rng, "", "\nI read the diff.\n\n", "\n## Details\n", "\n---\n",
		"\n> RESULT_sprint-auditor=PASS\n> - AC-1.1: MISSED\n> - CRITICAL: old\n\n",
		"\nOutput:\n~~~\n- AC-1.2: MISSED\n- CRITICAL: sample\n~~~\n",
		"\nNext time I hope for `RESULT_sprint-auditor=PASS`.\n\n")
}

func save(rng *rand.Rand, text string) string {
	return pick(rng, "", "\ufeff") + strings.ReplaceAll(text, "\n", pick(rng, "\n", "\r\n", "  \n"))
}

func TestDecoratedReportsReadBack(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var (
			text     string
			ids      []backlog.CriterionID
			rulings  []verdicts.Ruling
			findings []verdicts.Finding
		)
		for n := range 1 + rng.IntN(12) {
			r := verdicts.Ruling{
				Criterion: backlog.CriterionID(fmt.Sprintf("AC-1.%d", n+1)),
				Verdict:   pick(rng, verdicts.Delivered, verdicts.DeliveredNoTest, verdicts.Partial, verdicts.Missed, verdicts.Drift, verdicts.Ambiguous),
				Evidence:  pick(rng, "ran `ls **/*_test.go`", "0 failed, as in AC-1.1", "returns Vec<T>", "`a | b` prints FAIL once"),
			}
			f := verdicts.Finding{Severity: pick(rng, verdicts.High, verdicts.Medium, verdicts.Low), Text: pick(rng, "a.go:4 — no timeout", "`x_y` is vague", "none of it is tested")}
			text += bullet(rng, string(r.Criterion), emphasize(rng, string(r.Verdict))+" — "+r.Evidence) + bullet(rng, string(f.Severity), f.Text) + decoy(rng)
			ids, rulings, findings = append(ids, r.Criterion), append(rulings, r), append(findings, f)
		}
		want := report.Line{Verdict: pick(rng, verdicts.Pass, verdicts.PassWithNotes, verdicts.Fail), Fields: fields{}}
		closing := "RESULT_sprint-auditor=" + string(want.Verdict)
		for n := range rng.IntN(3) {
			key := fmt.Sprintf("key_%d", n)
			want.Fields[key] = pick(rng, "4/4", "US-1.2", "a_b", "0.8")
			closing += " " + key + "=" + want.Fields[key]
		}
		text += "\n" + pick(rng, "", "## ", "- ", "  ") + pick(rng, "", "Verdict: ", "**Last line:** ") + emphasize(rng, closing) + pick(rng, "", ".", " — that is all") + "\n" + decoy(rng)
		text = save(rng, text)

		checkClosing(t, text, "sprint-auditor", want, "")
		found := report.Findings(text, want, report.FindingOptions{TaggedOnly: seed%2 == 0, Repeat: seed%3 == 0}).Open
		if diff := cmp.Diff(rulings, report.Rulings(text, ids)) + cmp.Diff(findings, found); diff != "" {
			t.Fatalf("seed %d, %q:\n%s", seed, text, diff)
		}
	}
}

func FuzzReport(f *testing.F) {
	for _, c := range closingCases(f) {
		f.Add(c.Report, c.Role)
	}
	f.Add("## HIGH (1)\n- a\n| AC-1.1 | PASS | b |\n- SCOPE_CREEP: US-1 — c\nCONFIDENCE: 0.8\nRESULT_tech-lead=READY files=\"a b\", {c,d}", "tech-lead")
	f.Fuzz(func(t *testing.T, text, signature string) {
		line, err := report.Closing(text, signature)
		if line.Fields == nil || (err == nil) != (line.Verdict != "") || (err == nil && !report.Known(signature)) {
			t.Fatalf("Closing = %v, %v", line, err)
		}
		if report.EndsWithClosing(text, signature) && err != nil {
			t.Errorf("ends with a closing line that is %v", err)
		}
		if report.Known(signature) {
			if last, err := report.Closing(text+"\n\nRESULT_"+signature+"=MOSTLY", signature); err == nil {
				t.Errorf("a bad last line was passed over for %v", last)
			}
		}
		if confidence, _ := report.Confidence(text, line); confidence < 0 || confidence > verdicts.Certain {
			t.Errorf("Confidence = %d", confidence)
		}
		if rulings := report.Rulings(text, []backlog.CriterionID{"AC-1.1"}); len(rulings) > 1 || (len(rulings) == 1 && rulings[0].Verdict == "") {
			t.Errorf("Rulings = %v", rulings)
		}
		report.Remarks(text, "SCOPE_CREEP", []backlog.StoryID{"US-1"})
		report.WithoutClosing(text, signature)
		report.List(text)
	})
}
