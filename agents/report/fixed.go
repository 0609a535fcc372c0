package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
)

// A repeat review says in many ways that an earlier finding is closed. A real one
// may have the same words, as in "the width is fixed" or "never closed", so only
// a whole clause counts, and only one that says nothing else: a marker that leads
// the finding, or its last clause. In doubt, a finding is open.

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
	closedWithVerb = lazy.Regexp(`(?i)\b(?:is|are|was|were|been) (?:\w+ )*` + closedWord)
	refersBack     = lazy.Regexp(`(?i)^(?:this|that|it)(?: one| finding| issue)? (?:is|was|has)\b`)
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
	switch {
	case first < 0:
		return false
	case isMarker(clauses[first]):
		return true
	case first == last:
		return onlyClosed().MatchString(clauses[last]) || isClosingSentence(clauses[last])
	default:
		return endsClosed(clauses[first:last], breaks[last-1], strings.TrimSpace(clauses[last]))
	}
}

// endsClosed reports whether a finding's last clause, which follows the mark, closes those before it.
func endsClosed(before []string, mark, clause string) bool {
	switch {
	case closedWithVerb().MatchString(clause) && !refersBack().MatchString(clause):
		// It may be about something else, as in "the name reaches eval. The quoting has been fixed".
		return false
	case isClosingSentence(clause) && !isAside(mark):
		return true
	case !onlyClosed().MatchString(clause):
		return false
	case strings.HasPrefix(mark, ":"):
		// As in "position: fixed".
		return closedCapital().MatchString(clause) || strings.EqualFold(strings.TrimSpace(before[len(before)-1]), "status")
	case isAside(mark):
		return onlyFixed().MatchString(clause) || len(before) == 1
	default:
		return true
	}
}

// isMarker reports whether a text is a label such as "now fixed", and no sentence.
func isMarker(text string) bool {
	return onlyClosed().MatchString(text) && !closedWithVerb().MatchString(text)
}

func isClosingSentence(clause string) bool {
	return closingSentence().MatchString(strings.TrimSpace(clause)) && !conditional().MatchString(clause)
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

// maxTitleWords is the length of a title such as "Fixed since the last review round".
const maxTitleWords = 6

// headsClosed reports whether a line is a title such as "Resolved", below which findings are closed.
func headsClosed(l markdown.Line) bool {
	words := markdown.Bare(l.Text)
	short := len(strings.Fields(words)) <= maxTitleWords && !strings.ContainsAny(words, ".!?")
	return (l.Heading > 0 || l.Item || isLabel(l)) && short && isMarker(words)
}

// endClosedTitle ends such a title at a line that is not part of the list below it.
func (r *findingReader) endClosedTitle(l markdown.Line) {
	if r.closedTitle != nil && !l.Code && l.Text != "" && !r.belowClosedTitle(l) {
		r.closedTitle = nil
	}
}

func (r *findingReader) belowClosedTitle(l markdown.Line) bool {
	title := r.closedTitle
	severity, _ := tagOf(l)
	opensSection := sectionTitle().MatchString(markdown.Bare(l.Text))
	switch {
	case title.Item:
		return l.Item && l.Indent > title.Indent
	case l.Heading > 0:
		return title.Heading > 0 && l.Heading > title.Heading && (severity != "" || opensSection)
	case l.Indent > title.Indent || l.Cells() != nil:
		return true
	case l.Item:
		return severity != "" || r.section != "" || saysClosed(l.Text)
	default:
		return severity != "" && !opensSection
	}
}
