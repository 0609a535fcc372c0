package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Rulings returns what a report rules on each of the criteria, in their order,
// as in "- AC-1.1: PASS — evidence", a table row, or a heading with a verdict
// below it. Of two rulings on one criterion the worse counts. A criterion
// with no clear verdict is left out.
func Rulings(text string, criteria []backlog.CriterionID) []verdicts.Ruling {
	worst := readProse(text).rulings()
	var rulings []verdicts.Ruling
	for _, id := range criteria {
		if r, ok := worst[criterionKey(string(id))]; ok {
			rulings = append(rulings, verdicts.Ruling{Criterion: id, Verdict: r.verdict, Evidence: r.evidence})
		}
	}
	return rulings
}

// rulings returns the worst ruling on each criterion, by its key.
func (p prose) rulings() map[string]ruling {
	worst := map[string]ruling{}
	startsEntry := func(l markdown.Line) bool { ids, _ := subjects(l); return ids != nil }
	// waiting are the criteria that the line at since named without a verdict.
	var waiting []string
	since, previous := 0, 0
	for i, l := range p {
		if l.Code || l.Blank() {
			continue
		}
		ids, rest := subjects(l)
		if ids == nil && waiting != nil {
			if rest = verdictBelow(l, previous == since); !isBelow(l, p[since]) {
				waiting = nil
			} else if rest != "" {
				ids = waiting
			}
		}
		if previous = i; ids == nil {
			continue
		}
		r := rule(rest, l)
		if waiting = nil; r.verdict == "" {
			waiting, since = ids, i
			continue
		}
		r.evidence, _ = p.continued(i, r.evidence, startsEntry)
		for _, id := range ids {
			worst[id] = worse(worst[id], r)
		}
	}
	return worst
}

// isBelow reports whether a line is still part of what another one opened.
func isBelow(l, opener markdown.Line) bool {
	return l.Heading == 0 && !l.Rule && opener.Cells() == nil && (!opener.Item || l.Indent > opener.Indent) && !anyClosing().MatchString(l.Text)
}

// verdictBelow returns the verdict and evidence on a line under a criterion's
// name, or "". Only the first line there needs no label such as "Verdict:".
func verdictBelow(l markdown.Line, first bool) string {
	if label := verdictLabel().FindString(l.Text); label != "" {
		return markdown.After(l.Text, len(label))
	}
	if _, whole := readVerdict(l.Text); whole && first {
		return l.Text
	}
	return ""
}

const criterionID = `(?i:AC)[-_ ]?[A-Za-z0-9]+'*(?:[._-][A-Za-z0-9]+'*)*`

var (
	criterionIDs = lazy.Regexp(criterionID)
	// The criteria that a line is about, perhaps after their story or their verdict.
	criteriaAtStart = lazy.Regexp("^[*_`\\[\\s\\p{So}\\x{fe0f}]*" +
		"(?:(?:(?:Story \\S+|[A-Z]+-?\\d[\\w.-]*?)|([A-Z][A-Z_ ]{2,18}?))[*_`\\]]*(?:\\s*[:/—–-])?[*_`\\s]+)??" +
		"(" + criterionID + "(?:[*`]*(?:, and |, ?| and | & | ?/ ?)[*`]*" + criterionID + ")*)\\]?")
	verdictLabel = lazy.Regexp(`^[*_]*(?i:verdict|status|result|ruling|outcome|class|classification)[*_]*\s*[:—–]`)
	// A word such as "Access" starts like an id, but has no digit or hyphen.
	idLike = lazy.Regexp(`^..[- ]?(?:[^a-z]|.*\d)`)
)

// subjects returns the keys of the criteria with which a line starts, and what it says of them.
func subjects(l markdown.Line) (ids []string, rest string) {
	text := flat(l)
	m := criteriaAtStart().FindStringSubmatch(text)
	if m == nil || !idLike().MatchString(m[2]) {
		return nil, ""
	}
	rest = markdown.After(text, len(m[0]))
	if m[1] != "" {
		if verdict, whole := readVerdict(m[1]); verdict == "" || !whole {
			return nil, ""
		}
		rest = m[1] + " — " + rest
	}
	for _, id := range criterionIDs().FindAllString(m[2], -1) {
		ids = append(ids, criterionKey(id))
	}
	return ids, rest
}

// criterionKey is the same for AC-1.1, AC1.1 and ac 1.1.
func criterionKey(id string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(id), "AC"), "-_ ")
}

type ruling struct {
	verdict  verdicts.Verdict
	evidence string
}

var bestFirst = []verdicts.Verdict{
	"", verdicts.Delivered, verdicts.Pass, verdicts.DeliveredNoTest, verdicts.Ambiguous,
	verdicts.Inconclusive, verdicts.Partial, verdicts.Drift, verdicts.Missed, verdicts.Fail,
}

// worse returns the worse ruling, or of two alike the first that has evidence.
func worse(a, b ruling) ruling {
	if slices.Index(bestFirst, b.verdict) > slices.Index(bestFirst, a.verdict) || (a.verdict == b.verdict && a.evidence == "") {
		return b
	}
	return a
}
