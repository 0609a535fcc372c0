package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Rulings returns a report's ruling on each of the criteria, in their order, as in
// "- AC-1.1: PASS — evidence", a table row, or a heading with a verdict below it. If
// a criterion has two rulings, the worse one counts. A criterion with no clear
// verdict is left out.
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
			rest = verdictBelow(l, previous == since)
			if !isBelow(l, p[since]) {
				waiting = nil
			} else if rest != "" {
				ids = waiting
			}
		}
		previous = i
		if ids == nil {
			continue
		}
		r := readRuling(rest, l)
		waiting = nil
		if r.verdict == "" {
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
	return immutable.Map(criterionIDs().FindAllString(m[2], -1), criterionKey), rest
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

// worse returns the worse ruling, or if they are equal the first that has evidence.
func worse(a, b ruling) ruling {
	if slices.Index(bestFirst, b.verdict) > slices.Index(bestFirst, a.verdict) || (a.verdict == b.verdict && a.evidence == "") {
		return b
	}
	return a
}

// phrases are the ways to say each verdict. One that starts with another comes before it.
var phrases = []struct {
	verdict verdicts.Verdict
	pattern func() *regexp.Regexp
}{
	{verdicts.DeliveredNoTest, phrase(`delivered[,( —–-]+(?:but )?(?:no|without(?: a)?|with no|not|un) ?test(?:s|ed)?\)?`)},
	{verdicts.Partial, phrase(`(?:partially|partly|mostly|not fully)[ -](?:delivered|met|pass(?:ed|es)?)|` +
		`(?:delivered|pass(?:ed)?)[,( —–-]+(?:but )?(?:only )?(?:partial(?:ly)?|partly|in part)(?:\)|$| ?[—–:;.])|partial(?:ly)?(?: pass)?`)},
	{verdicts.Missed, phrase(`(?:not(?: yet)?[ -]|un)(?:delivered|implemented)|missed|missing`)},
	{verdicts.Fail, phrase(`fail(?:ed|s|ing|ure)?|(?:(?:does|did) )?not (?:pass(?:ed|ing)?|met)`)},
	{verdicts.Inconclusive, phrase(`inconclusive|(?:not |un)(?:verified|tested|run)|skipped`)},
	{verdicts.Drift, phrase(`drift(?:ed)?`)},
	{verdicts.Ambiguous, phrase(`ambiguous`)},
	{verdicts.Delivered, phrase(`delivered`)},
	{verdicts.Pass, phrase(`pass(?:ed|es)?`)},
}

func phrase(pattern string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)^(?:` + pattern + `)`)
}

const (
	verdictWords = `(?:PASS|FAIL|INCONCLUSIVE|DELIVERED|DELIVERED_NO_TEST|PARTIAL|MISSED|DRIFT|AMBIGUOUS)`
	// A verdict is short, so only the start of a clause is looked at.
	maxPhrase = 64
)

var (
	echoedRuling     = lazy.Regexp("^[<\\[({*`]*" + verdictWords + "[*`]*(?: ?\\\\?[|/] ?| or )[*`]*" + verdictWords + `\b|^\S+ [—–-] <[a-z ]+>$`)
	codeSpan         = lazy.Regexp("`[^`]*[a-z][^`]*`|\"[^\"]*\"")
	clauseBreak      = lazy.Regexp(`\s*(?:[—–|→]|[-=]+>|\s-+\s|[:;,.](?:[*_]*\s|$)|[()])\s*`)
	clauseEnd        = lazy.Regexp(`^\]?\s*(?:$|[—–|→(]|[-=]+>|-+\s|[:;,.!](?:\s|$)|\)$)`)
	hedge            = lazy.Regexp(`^(?:\?|,? (?i:if|unless|only if|expected|not|would|assumed)\b)`)
	wordContinues    = lazy.Regexp(`^[\pL\pN/-]`)
	upperCaseFailure = lazy.Regexp(`\b(?:FAIL(?:ED|S)?|MISSED|DRIFT|PARTIAL|INCONCLUSIVE|NOT[ _]DELIVERED)\b`)
	introduction     = lazy.Regexp(`(?i)(?:[—–|→>]|\):?|\s-|\b(?:verdict|status|result|ruling):)[*_\s]*$`)
)

// readVerdict returns the verdict with which a clause starts, and whether it
// is the whole clause. One that is followed by more words must be in capitals,
// or "Pass the flag" would be a verdict.
func readVerdict(clause string) (verdict verdicts.Verdict, whole bool) {
	start := strings.ReplaceAll(markdown.Bare(clause[:min(len(clause), maxPhrase)]), "_", " ")
	start = strings.TrimPrefix(start, "[")
	for _, p := range phrases {
		text := strings.TrimRight(p.pattern().FindString(start), " —–:;,.")
		switch rest := start[len(text):]; {
		case text == "" || wordContinues().MatchString(rest) || (isPassing(p.verdict) && hedge().MatchString(rest)):
		case clauseEnd().MatchString(rest) && (isUpperCase(text) || !strings.HasPrefix(rest, ",")):
			return p.verdict, true
		case isUpperCase(text):
			return p.verdict, false
		}
	}
	return "", false
}

func isUpperCase(text string) bool { return text == strings.ToUpper(text) }

func isPassing(v verdicts.Verdict) bool {
	return v == verdicts.Pass || v == verdicts.Delivered || v == verdicts.DeliveredNoTest
}

// readRuling reads what a line says after the id of a criterion.
func readRuling(text string, l markdown.Line) ruling {
	if echoedRuling().MatchString(text) {
		return ruling{}
	}
	verdict, whole := readVerdict(text)
	r := ruling{verdict, text}
	if whole {
		r.evidence = evidenceAfter(text)
	}
	words := codeSpan().ReplaceAllString(text, "x")
	// After a plain verdict, another one among the evidence is a test's, as in "PASS —
	// without the fix: FAIL". Only a separate clause overrides it.
	inTable := l.Cells() != nil
	for _, clause := range separatedClauses(words) {
		later, alone := readVerdict(clause)
		if (alone && isUpperCase(clause)) || (!whole && (inTable || (alone && !isPassing(later)))) {
			r = worse(r, ruling{later, text})
		}
	}
	if !whole {
		for _, failure := range upperCaseFailure().FindAllString(words, -1) {
			later, _ := readVerdict(failure)
			r = worse(r, ruling{later, text})
		}
	}
	lead := l.Raw
	if whole {
		lead = strings.TrimSuffix(strings.TrimRight(lead, " |"), r.evidence)
	}
	if strings.ContainsAny(lead, "❌✗✘") && (r.verdict == "" || isPassing(r.verdict)) {
		r.verdict = verdicts.Fail
	}
	return r
}

// evidenceAfter returns what follows the verdict with which a text starts.
func evidenceAfter(text string) string {
	at := clauseBreak().FindStringIndex(text)
	switch {
	case at == nil:
		return ""
	case strings.Contains(text[at[0]:at[1]], "("):
		return strings.TrimSpace(text[at[0]:])
	}
	return strings.TrimSpace(text[at[1]:])
}

// separatedClauses returns the clauses that follow a dash, an arrow, a bar, a
// remark in parentheses or a label such as "Verdict:".
func separatedClauses(text string) []string {
	breaks := clauseBreak().FindAllStringIndex(text, -1)
	var clauses []string
	for i, at := range breaks {
		end := len(text)
		if i+1 < len(breaks) {
			end = breaks[i+1][0]
		}
		if at[1] < end && introduction().MatchString(text[max(at[0]-len("verdict**"), 0):at[1]]) {
			clauses = append(clauses, text[at[1]:end])
		}
	}
	return clauses
}
