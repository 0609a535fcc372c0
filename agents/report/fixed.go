package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// A repeat review says in many ways that an earlier finding is closed. A real one
// may have the same words, as in "the width is fixed" or "never closed", so only
// a whole clause counts, and only one that says nothing else.

const (
	fixedWord = `(?:fixed|resolved|addressed|withdrawn|retracted|rightly disputed|no longer (?:applies|holds|reproduces|open|present|an issue))`
	// closedWord is also said of files and tickets, so it counts in fewer places.
	closedWord = `(?:` + fixedWord + `|closed)`
	fillerWord = `(?:earlier|previous|previously|prior|old|last|first|findings?|issues?|objections?|points?|concerns?|items?|all|both|now|already|` +
		`since|the|my|of|from|in|at|as|this|that|these|is|are|was|were|has|have|been|and|verified|confirmed|status|review|round|attempt|commit|` +
		`reported|raised|fully|correctly|properly|critical|high|med|medium|low|r?\d+|[0-9a-f]{7,40})`
	gapBetween = `[^\pL\pN]+`
)

var (
	// "Resolved", "earlier findings (all fixed)", "was HIGH, fixed in 1a2b3c4"
	onlyClosed = lazy.Regexp(`(?i)^[^\pL\pN]*(?:` + fillerWord + gapBetween + `)*` + closedWord + `(?:` + gapBetween + `(?:` + fillerWord + `|` + closedWord + `))*[^\pL\pN]*$`)
	// "the earlier finding about names is closed", "the leak is now fixed", "fixed in 1a2b3c4 by quoting"
	closingSentence = lazy.Regexp(`(?i)^(?:(?:the |my )?(?:earlier|previous|prior|last round's) (?:\S+ )?(?:findings?|issues?|objections?|high|med|low|critical)\b.* (?:is|are|was|has been) (?:now )?` + closedWord +
		`|.* (?:is now|are now|has (?:now )?been|have (?:now )?been) (?:fixed|addressed))$` +
		`|^(?:(?:this is )?now ` + fixedWord + `(?:,| by| in)|` + fixedWord + ` in (?:commit )?[0-9a-f]{7,40}\b|` + closedWord + `, (?:and (?:I|it|the|verified|confirmed)|as|since|verified|confirmed|I|it|the)\b)`)
	conditional = lazy.Regexp(`(?i)\b(?:once|until|when|if|unless|after|before|says?|claims?|not|never)\b`)
	stillOpen   = lazy.Regexp(`(?i)\b(?:still|however|partly|partial(?:ly)?|incomplete|un(?:fixed|resolved|addressed)|reopened|regressed|introduce[sd]|` +
		`remains? (?:open|broken|wrong)|not (?:\w+ )?(?:fixed|resolved|addressed)|but (?:now|only|the fix|the new))\b|[,;.)\]—–] *(?:but|except|yet)\b|[(\[]new[)\]]|^new\b`)
	stillWell = lazy.Regexp(`(?i)\bstill (?:pass|work|hold|green)\w*`)

	quoted         = lazy.Regexp("`[^`]*`|\"[^\"]*\"|“[^”]*”")
	commitID       = lazy.Regexp("`([0-9a-f]{7,40})`")
	leadingPlace   = lazy.Regexp(`^(?:\S*[./]\S*\w(?::\d+[\d,:–-]*)?|\S+:\d+|CODE)\s*(?:[—–:]|- )\s*`)
	clauseGap      = lazy.Regexp(`[()\[\]—–|→]|[:;.!](?:\s|$)|\s-+>?\s`)
	fixedLabel     = lazy.Regexp(`^` + styling + `FIXED` + styling + `:`)
	struckOut      = lazy.Regexp(`^[*_]*~~.+~~`)
	closedCapital  = lazy.Regexp(`\b(?:FIXED|RESOLVED|CLOSED)\b`)
	onlyFixed      = lazy.Regexp(`(?i)` + fixedWord + `|finding|now closed`)
	startsWithVerb = lazy.Regexp(`^(?:is|are|was|were)\b`)
	opensFindings  = lazy.Regexp(`(?i)\b(?:new|open|remaining|remains?|still|outstanding|current|unresolved)\b`)
)

// saysClosed reports whether the text of a finding says that it is closed.
func saysClosed(finding string) bool {
	if fixedLabel().MatchString(finding) {
		return true
	}
	text := ownWords(finding)
	if saysOpen(text) {
		return false
	}
	text = leadingPlace().ReplaceAllString(text, "")
	clauses, breaks := clauseGap().Split(text, -1), clauseGap().FindAllString(text, -1)
	isWorded := func(clause string) bool { return strings.TrimSpace(clause) != "" }
	first, last := slices.IndexFunc(clauses, isWorded), len(clauses)-1
	for last > 0 && !isWorded(clauses[last]) {
		last--
	}
	for i, clause := range clauses {
		clause = strings.TrimSpace(clause)
		switch {
		case closingSentence().MatchString(clause) && !conditional().MatchString(clause) && (i == first || !isAside(breaks[i-1])):
			return true
		case !onlyClosed().MatchString(clause):
		case i == first:
			return true
		case strings.HasPrefix(breaks[i-1], ":"):
			// As in "position: fixed".
			if closedCapital().MatchString(clause) || strings.EqualFold(strings.TrimSpace(clauses[i-1]), "status") {
				return true
			}
		case strings.ContainsAny(breaks[i-1], ")]") && startsWithVerb().MatchString(clause):
			// As in "the timeout (30s) is fixed".
		case isAside(breaks[i-1]):
			if i == last && (onlyFixed().MatchString(clause) || i-first == 1) {
				return true
			}
		default:
			return true
		}
	}
	return false
}

// isAside reports whether a clause that follows the break may only explain the word before it.
func isAside(mark string) bool { return strings.ContainsAny(mark, "([:") }

// saysOpen reports whether a text takes back that a finding is closed.
func saysOpen(text string) bool {
	return stillOpen().MatchString(stillWell().ReplaceAllString(text, ""))
}

// ownWords is a finding without its styling, and without what it only quotes.
func ownWords(finding string) string {
	return markdown.Bare(quoted().ReplaceAllString(commitID().ReplaceAllString(finding, "$1"), "CODE"))
}

// headsClosed reports whether a line is a title such as "Resolved", below which findings are closed.
func headsClosed(l markdown.Line) bool {
	return (l.Heading > 0 || l.Item || isLabel(l)) && onlyClosed().MatchString(markdown.Bare(l.Text))
}

// leavesClosed reports whether a line is no longer below such a title.
func leavesClosed(l, title markdown.Line) bool {
	severity, _ := tagOf(l)
	switch {
	case title.Item:
		return l.Indent <= title.Indent
	case l.Heading > 0 && (title.Heading == 0 || l.Heading <= title.Heading):
		return true
	case l.Item || l.Indent > title.Indent || l.Cells() != nil:
		return false
	case title.Heading == 0:
		return severity == "" || sectionTitle().MatchString(markdown.Bare(l.Text))
	default:
		return severity == "" && (isLabel(l) || opensFindings().MatchString(l.Text))
	}
}
