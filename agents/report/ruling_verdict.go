package report

import (
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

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
	echoedRuling = lazy.Regexp("^[<\\[({*`]*" + verdictWords + "[*`]*(?: ?\\\\?[|/] ?| or )[*`]*" + verdictWords + `\b|^\S+ [—–-] <[a-z ]+>$`)
	codeSpan     = lazy.Regexp("`[^`]*[a-z][^`]*`|\"[^\"]*\"")
	clauseBreak  = lazy.Regexp(`\s*(?:[—–|→]|[-=]+>|\s-+\s|[:;,.](?:[*_]*\s|$)|[()])\s*`)
	clauseEnd    = lazy.Regexp(`^\]?\s*(?:$|[—–|→(]|[-=]+>|-+\s|[:;,.!](?:\s|$)|\)$)`)
	hedge        = lazy.Regexp(`^(?:\?|,? (?i:if|unless|only if|expected|not|would|assumed)\b)`)
	wordGoesOn   = lazy.Regexp(`^[\pL\pN/-]`)
	shoutedFault = lazy.Regexp(`\b(?:FAIL(?:ED|S)?|MISSED|DRIFT|PARTIAL|INCONCLUSIVE|NOT[ _]DELIVERED)\b`)
	introduction = lazy.Regexp(`(?i)(?:[—–|→>]|\):?|\s-|\b(?:verdict|status|result|ruling):)[*_\s]*$`)
)

// readVerdict returns the verdict with which a clause starts, and whether it
// is the whole clause. One that is followed by more words must be in capitals,
// or "Pass the flag" would be a verdict.
func readVerdict(clause string) (verdict verdicts.Verdict, whole bool) {
	start := strings.ReplaceAll(markdown.Bare(clause[:min(len(clause), maxPhrase)]), "_", " ")
	start = strings.TrimPrefix(start, "[")
	for _, p := range phrases {
		said := strings.TrimRight(p.pattern().FindString(start), " —–:;,.")
		switch rest := start[len(said):]; {
		case said == "" || wordGoesOn().MatchString(rest) || (favourable(p.verdict) && hedge().MatchString(rest)):
		case clauseEnd().MatchString(rest) && (isShouted(said) || !strings.HasPrefix(rest, ",")):
			return p.verdict, true
		case isShouted(said):
			return p.verdict, false
		}
	}
	return "", false
}

func isShouted(text string) bool { return text == strings.ToUpper(text) }

func favourable(v verdicts.Verdict) bool {
	return v == verdicts.Pass || v == verdicts.Delivered || v == verdicts.DeliveredNoTest
}

// rule reads what a line says after the id of a criterion.
func rule(said string, l markdown.Line) ruling {
	if echoedRuling().MatchString(said) {
		return ruling{}
	}
	verdict, whole := readVerdict(said)
	r := ruling{verdict, said}
	if whole {
		r.evidence = evidenceAfter(said)
	}
	words := codeSpan().ReplaceAllString(said, "x")
	// After a plain verdict, another one among the evidence is a test's, as in
	// "PASS — without the fix: FAIL". Only a clause set apart corrects it.
	inTable := l.Cells() != nil
	for _, clause := range clausesSetApart(words) {
		later, alone := readVerdict(clause)
		if (alone && isShouted(clause)) || (!whole && (inTable || (alone && !favourable(later)))) {
			r = worse(r, ruling{later, said})
		}
	}
	if !whole {
		for _, fault := range shoutedFault().FindAllString(words, -1) {
			later, _ := readVerdict(fault)
			r = worse(r, ruling{later, said})
		}
	}
	lead := l.Raw
	if whole {
		lead = strings.TrimSuffix(strings.TrimRight(lead, " |"), r.evidence)
	}
	if strings.ContainsAny(lead, "❌✗✘") && (r.verdict == "" || favourable(r.verdict)) {
		r.verdict = verdicts.Fail
	}
	return r
}

// evidenceAfter returns what follows the verdict with which a text starts.
func evidenceAfter(said string) string {
	at := clauseBreak().FindStringIndex(said)
	switch {
	case at == nil:
		return ""
	case strings.Contains(said[at[0]:at[1]], "("):
		return strings.TrimSpace(said[at[0]:])
	}
	return strings.TrimSpace(said[at[1]:])
}

// clausesSetApart returns the clauses that follow a dash, an arrow, a bar, a
// remark in parentheses or a label such as "Verdict:".
func clausesSetApart(text string) []string {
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
