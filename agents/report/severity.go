package report

import (
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

var severities = map[string]verdicts.Severity{
	"CRITICAL": verdicts.Critical, "CRIT": verdicts.Critical, "BLOCKER": verdicts.Critical,
	"HIGH": verdicts.High, "MAJOR": verdicts.High,
	"MED": verdicts.Medium, "MEDIUM": verdicts.Medium,
	"LOW": verdicts.Low, "MINOR": verdicts.Low, "NIT": verdicts.Low,
}

const (
	severityWord   = `(CRITICAL|CRIT|BLOCKER|HIGH|MAJOR|MEDIUM|MED|LOW|MINOR|NIT)`
	anySeverity    = `(?i:` + severityWord + `)`
	severitySuffix = `(?i:[ -](?:severity|priority))?(?i: (?:findings?|issues?|problems?))?`
	emphasis       = "[*_`\\p{So}\\x{fe0f} ]*"
	oneTally       = `(?:(\d+) ` + anySeverity + severitySuffix + `|` + anySeverity + severitySuffix + ` ?[:=—] ?(\d+|(?i:none)))`
)

var (
	// "HIGH (2)", "Critical issues:"
	sectionTitle = lazy.Regexp(`^(?:\d+\. )?\[?` + anySeverity + `s?\]?` + severitySuffix + `(?: ?(?:\(|[:—–-] ?)(\d+|(?i:none))(?i: findings?| issues?)?\)?| \([^()]*\))?:?$`)
	// "Findings: 0 critical, 2 high", "CRITICAL: 0 | HIGH: 1"
	tally      = lazy.Regexp(`^(?:(?i:summary|totals?|findings|counts?|found)(?::| —)? )?` + oneTally + `(?:(?:,? and |[,;] ?| [|/·—] | )` + oneTally + `)*\.?$`)
	tallyEntry = lazy.Regexp(oneTally)

	// A tag at the start of a line is not part of the finding's text.
	leadingTags = []func() *regexp.Regexp{
		// "HIGH: x", "**High** — x", "F1. HIGH-2: x", "Severity: HIGH"
		lazy.Regexp(`^` + emphasis + `(?:(?i:finding |issue |#)?[A-Z]?-?\d+[.:)]?` + emphasis + `(?:[—–-] )?|(?i:severity)` + emphasis + `[:=—]` + emphasis + `)?` +
			anySeverity + `(?:(?:[/-]|, | / | or | and | to )` + anySeverity + `)*` + severitySuffix + `(?:[ -]#?\d+)?` + emphasis + `(?:[:—–|]|-+ |\.?$)`),
		// "[High] x", "(HIGH) x"
		lazy.Regexp(`^` + emphasis + `[\[(]` + anySeverity + severitySuffix + `[\])]`),
		// "**High** x"
		lazy.Regexp(`^\*\*` + anySeverity + `\.?\*\*`),
	}
	// "High (security): x", whose remark stays in the text.
	qualifiedTag = lazy.Regexp(`^` + emphasis + anySeverity + emphasis + `\([^()]*\)` + emphasis + `[:—–-]`)
	innerTags    = []func() *regexp.Regexp{
		// "HIGH store.go:40 x"
		lazy.Regexp(`^` + emphasis + severityWord + "[*_`]*[ ,./]"),
		// "x (HIGH)", "x [high]", "x, severity: high", "x — HIGH — y"
		lazy.Regexp(`[\[(]` + emphasis + anySeverity + severitySuffix + emphasis + `[\]),]`),
		lazy.Regexp(`(?i:severity)` + emphasis + `[:=]` + emphasis + anySeverity + `\b`),
		lazy.Regexp(`(?:[—–:]| -) ` + emphasis + severityWord + emphasis + `(?:[:—–]|- |\.?$)`),
	}
)

// tagOf returns the severity that a line gives itself, and the line's text without the tag.
func tagOf(l markdown.Line) (verdicts.Severity, string) {
	text := flat(l)
	if anyClosing().MatchString(text) {
		return "", ""
	}
	if m := qualifiedTag().FindStringSubmatch(text); m != nil {
		return severityIn(m), markdown.After(text, strings.IndexByte(text, '('))
	}
	for _, tag := range leadingTags {
		if m := tag().FindStringSubmatch(text); m != nil {
			return severityIn(m), markdown.After(text, len(m[0]))
		}
	}
	for _, cell := range l.Cells() {
		if s := severities[strings.ToUpper(markdown.Bare(cell))]; s != "" {
			return s, text
		}
	}
	if l.Item || l.Heading > 0 || l.Cells() != nil || strings.HasPrefix(text, "**") {
		for _, tag := range innerTags {
			if m := tag().FindStringSubmatch(text); m != nil {
				return severityIn(m), text
			}
		}
	}
	return "", ""
}

// severityIn returns the worst severity among the groups of a match, for a tag such as "MED/HIGH".
func severityIn(match []string) (worst verdicts.Severity) {
	for _, word := range match[1:] {
		worst = verdicts.Worse(worst, severities[strings.ToUpper(word)])
	}
	return worst
}

var (
	// "a.go:4 — HIGH — x", "HIGH a.go:4 x", "x (HIGH)", "x, severity: high"
	plainTag = lazy.Regexp(`(?:^|[—–:] | - )` + emphasis + severityWord + emphasis + `(?:[:—–]|- )` + emphasis + `\S|^` + emphasis + severityWord + "[*_`]* " +
		`|[\[(]` + emphasis + severityWord + emphasis + `[\]),]|(?i:severity)` + emphasis + `[:=]`)
	// Evidence that something holds, or how sure a voter is.
	evidence = lazy.Regexp(`^[^\pL]*(?:[A-Z]+-[\w.-]+[^\pL]+PASS\b|DOCS\b|(?i:confidence))|(?i:confidence)[^\pL]+(?:HIGH|MED|MEDIUM|LOW)\b[^:—]`)
	// "HIGH: x" and "Severity: High", but not "High — I ran it" or a product's "High: pay rent".
	upperCaseTag = lazy.Regexp(`\b` + severityWord + `\b|^` + emphasis + `(?i:severity)`)
)

// tagOf is the function of that name, but for what the reader's options leave out.
func (r *findingReader) tagOf(l markdown.Line) (verdicts.Severity, string) {
	severity, text := tagOf(l)
	if severity == "" || !r.TaggedOnly {
		return severity, text
	}
	var tagged bool
	switch leads := text != flat(l); {
	case l.Cells() != nil:
		tagged = r.ranked
	case leads:
		tagged = standsOut(l) || upperCaseTag().MatchString(strings.TrimSuffix(l.Text, text))
	default:
		words := quoted().ReplaceAllString(text, "CODE")
		tagged = plainTag().MatchString(words) && !evidence().MatchString(words)
	}
	if !tagged {
		return "", ""
	}
	return severity, text
}

// standsOut reports whether a line is a heading or a top-level bullet, where a tag counts in any case.
func standsOut(l markdown.Line) bool { return l.Heading > 0 || l.Item && l.Indent == 0 }
