package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// GateResult is a gate-measurer's result for one gate.
type GateResult struct {
	// Value is nil where the measurer says that the gate does not apply, or could not be measured.
	Value         *float64
	NotApplicable bool
	Evidence      string
}

const (
	// aside is a gate's title or a hop's path, repeated before the ruling.
	aside = `(?:\(?[^()]{0,80}\)` + styling + `\s*[:—–-]\s*)?`
	// valueEnd keeps "96 of 120" and "3/7" from being read as a number.
	valueEnd      = styling + `(?:\s*$|\s*[—–:;(]|\s+-+\s|[.,]\s|\.$)`
	notApplicable = `(?i:N/?A|NOT[ _]APPLICABLE|WAIVED)`
)

var (
	figure = lazy.Regexp(`^` + aside + styling + `(?:(-?\d+(?:\.\d+)?)(?:\s*%|\s*/\s*100)?|(` + notApplicable + `)|(?i:UNMEASURED))` + valueEnd)
	hop    = lazy.Regexp(`^` + aside + styling + `(?:((?i:PASS|FAIL))|` + notApplicable + `)` + valueEnd)
	gap    = lazy.Regexp(`^` + styling + `([\pL\pN_-]+?)` + styling + `((?:\s+` + styling + `\w+=[\w-]+` + styling + `)*)(?:\s*[—–:]|\s+-+\s)`)
)

// Gate reads a line such as "- M4: 96 — evidence". If there are several, the last one counts.
func Gate(text string, id gates.ID) (found GateResult, ok bool) {
	for _, item := range readProse(text).entries(string(id)) {
		if m := figure().FindStringSubmatch(item); m != nil {
			found, ok = GateResult{NotApplicable: m[2] != "", Evidence: restAfter(item, m[0])}, true
			if value, err := strconv.ParseFloat(m[1], 64); err == nil {
				found.Value = &value
			}
		}
	}
	return found, ok
}

// Hops reads the lines such as "- H1: PASS — evidence", and leaves out a hop that
// has none. A later line never overrides a FAIL.
func Hops(text string) []gates.Hop {
	var hops []gates.Hop
	p := readProse(text)
	for _, id := range gates.HopIDs() {
		found := gates.Hop{ID: id}
		for _, item := range p.entries(string(id)) {
			if m := hop().FindStringSubmatch(item); m != nil && found.Verdict != verdicts.Fail {
				found.Verdict, found.Evidence = verdicts.NotApplicable, restAfter(item, m[0])
				if m[1] != "" {
					found.Verdict = verdicts.Verdict(strings.ToUpper(m[1]))
				}
			}
		}
		if found.Verdict != "" {
			hops = append(hops, found)
		}
	}
	return hops
}

func restAfter(item, head string) string {
	if strings.HasSuffix(head, "(") {
		return item[len(head)-1:]
	}
	return strings.TrimSpace(item[len(head):])
}

// Gaps reads the lines such as "- GAP: M1 kind=fix — what" that are about one gate.
func Gaps(text string, id gates.ID) []gates.Gap {
	var gaps []gates.Gap
	for _, item := range Items(text, "GAP") {
		m := gap().FindStringSubmatch(item)
		if m == nil || !strings.EqualFold(m[1], string(id)) {
			continue
		}
		fields := inlineFields(m[2])
		found := gates.Gap{Text: markdown.After(item, len(m[0])), Critical: strings.EqualFold(fields["severity"], string(verdicts.Critical))}
		if kind := backlog.Kind(strings.ToLower(fields["kind"])); kind.Known() {
			found.Kind = kind
		}
		if !isEmptyEntry(found.Text) && !slices.Contains(gaps, found) {
			gaps = append(gaps, found)
		}
	}
	return gaps
}
