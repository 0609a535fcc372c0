package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

var (
	severities = map[string]verdicts.Severity{
		"CRITICAL": verdicts.Critical, "CRIT": verdicts.Critical, "BLOCKER": verdicts.Critical,
		"HIGH": verdicts.High, "MAJOR": verdicts.High,
		"MED": verdicts.Medium, "MEDIUM": verdicts.Medium,
		"LOW": verdicts.Low, "MINOR": verdicts.Low, "NIT": verdicts.Low,
	}
	mildestFirst = []verdicts.Severity{"", verdicts.Low, verdicts.Medium, verdicts.High, verdicts.Critical}
)

const (
	severityWord = `(CRITICAL|CRIT|BLOCKER|HIGH|MAJOR|MEDIUM|MED|LOW|MINOR|NIT)`
	anySeverity  = `(?i:` + severityWord + `)`
	kindOfThing  = `(?i:[ -](?:severity|priority))?(?i: (?:findings?|issues?|problems?))?`
	emphasis     = "[*_`\\p{So}\\x{fe0f} ]*"
	oneTally     = `(?:(\d+) ` + anySeverity + kindOfThing + `|` + anySeverity + kindOfThing + ` ?[:=—] ?(\d+|(?i:none)))`
)

var (
	// "HIGH (2)", "Critical issues:"
	sectionTitle = lazy.Regexp(`^(?:\d+\. )?\[?` + anySeverity + `s?\]?` + kindOfThing + `(?: ?(?:\(|[:—–-] ?)(\d+|(?i:none))(?i: findings?| issues?)?\)?| \([^()]*\))?:?$`)
	// "Findings: 0 critical, 2 high", "CRITICAL: 0 | HIGH: 1"
	tally      = lazy.Regexp(`^(?:(?i:summary|totals?|findings|counts?|found)(?::| —)? )?` + oneTally + `(?:(?:,? and |[,;] ?| [|/·—] | )` + oneTally + `)*\.?$`)
	tallyEntry = lazy.Regexp(oneTally)

	// A tag at the start of a line is no part of the finding's text.
	leadingTags = []func() *regexp.Regexp{
		// "HIGH: x", "**High** — x", "F1. HIGH-2: x", "Severity: HIGH"
		lazy.Regexp(`^` + emphasis + `(?:(?i:finding |issue |#)?[A-Z]?-?\d+[.:)]?` + emphasis + `(?:[—–-] )?|(?i:severity)` + emphasis + `[:=—]` + emphasis + `)?` +
			anySeverity + `(?:(?:[/-]|, | / | or | and | to )` + anySeverity + `)*` + kindOfThing + `(?:[ -]#?\d+)?` + emphasis + `(?:[:—–|]|-+ |\.?$)`),
		// "[High] x", "(HIGH) x"
		lazy.Regexp(`^` + emphasis + `[\[(]` + anySeverity + kindOfThing + `[\])]`),
		// "**High** x"
		lazy.Regexp(`^\*\*` + anySeverity + `\.?\*\*`),
	}
	// "High (security): x", whose remark stays in the text.
	qualifiedTag = lazy.Regexp(`^` + emphasis + anySeverity + emphasis + `\([^()]*\)` + emphasis + `[:—–-]`)
	innerTags    = []func() *regexp.Regexp{
		// "HIGH store.go:40 x"
		lazy.Regexp(`^` + emphasis + severityWord + "[*_`]*[ ,./]"),
		// "x (HIGH)", "x [high]", "x, severity: high", "x — HIGH — y"
		lazy.Regexp(`[\[(]` + emphasis + anySeverity + kindOfThing + emphasis + `[\]),]`),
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
		worst = worseSeverity(worst, severities[strings.ToUpper(word)])
	}
	return worst
}

func worseSeverity(a, b verdicts.Severity) verdicts.Severity {
	if slices.Index(mildestFirst, b) > slices.Index(mildestFirst, a) {
		return b
	}
	return a
}
