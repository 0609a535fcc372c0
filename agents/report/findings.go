package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const (
	severityField = "severity"
	criticalField = "critical"
	highField     = "high"
)

// Findings returns a critic's findings, and the worst severity that it states
// anywhere: on a finding, in a count or on the closing line, even under CLEAN.
// HAS_FINDINGS with no severity is HIGH, unless its counts rule that out. So
// the worst severity may belong to none of the findings.
func Findings(text string, line Line) (findings []verdicts.Finding, worst verdicts.Severity) {
	r := findingReader{prose: readProse(text)}
	for i := 0; i < len(r.prose); i++ {
		if l := r.prose[i]; !l.Code && l.Text != "" {
			i = r.read(i)
		}
	}
	for key, value := range line.Fields {
		if count := strings.Trim(value, "0"); count != "" && !isEmptyEntry(value) {
			r.state(severities[strings.ToUpper(key)])
		}
		if strings.EqualFold(key, severityField) {
			r.stateField(value)
		}
	}
	if r.worst == "" && line.Verdict == verdicts.HasFindings {
		if line.Fields[criticalField] != "" && line.Fields[highField] != "" {
			return r.findings, verdicts.Medium
		}
		return r.findings, verdicts.High
	}
	return r.findings, r.worst
}

type findingReader struct {
	prose    prose
	findings []verdicts.Finding
	worst    verdicts.Severity
	// section is the severity of the section being read, and level that of its heading.
	section verdicts.Severity
	level   int
	// title is the last heading or entry, to which a "Severity:" line belongs.
	title string
	// columns are the severities that head the columns of a table of counts.
	columns []verdicts.Severity
}

func (r *findingReader) state(s verdicts.Severity) { r.worst = worseSeverity(r.worst, s) }

// stateField treats an unknown severity as HIGH.
func (r *findingReader) stateField(value string) {
	for _, word := range strings.FieldsFunc(strings.ToUpper(value), func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if s, ok := severities[word]; ok {
			r.state(s)
		} else if !isEmptyEntry(value) {
			r.state(verdicts.High)
		}
	}
}

func (r *findingReader) add(s verdicts.Severity, text string) {
	if !isEmptyEntry(text) {
		r.findings = append(r.findings, verdicts.Finding{Severity: s, Text: text})
		r.state(s)
	}
}

// read reads the entry at line i, and returns the index of its last line.
func (r *findingReader) read(i int) int {
	l := r.prose[i]
	if anyClosing().MatchString(l.Text) || (l.Heading > 0 && (l.Heading <= r.level || r.level == 0)) || (r.level == 0 && isLabel(l)) {
		r.section = ""
	}
	if r.readCounts(i) {
		return i
	}
	if m := sectionTitle().FindStringSubmatch(markdown.Bare(l.Text)); m != nil && !r.wrapped(i) {
		r.openSection(l, severities[strings.ToUpper(m[1])], m[2])
		return i
	}
	severity, text := tagOf(l)
	if severity != "" && text == "" {
		text = r.title
	}
	if severity == "" {
		r.title = l.Text
		if r.section == "" || (!l.Item && l.Heading == 0 && l.Cells() == nil && r.explains(i)) {
			return i
		}
		severity, text = r.section, flat(l)
	}
	text, last := r.prose.continued(i, text, func(l markdown.Line) bool {
		s, _ := tagOf(l)
		return s != "" || sectionTitle().MatchString(markdown.Bare(l.Text)) || tally().MatchString(markdown.Bare(l.Text))
	})
	if text == "" {
		r.state(severity)
	}
	r.add(severity, text)
	return last
}

// wrapped reports whether line i is a tag whose text starts on the next line.
func (r *findingReader) wrapped(i int) bool {
	return r.prose[i].Item && i+1 < len(r.prose) && r.prose[i+1].Text != "" && !r.prose[i+1].Item && r.prose[i+1].Indent > r.prose[i].Indent
}

// explains reports whether the paragraph at line i follows an entry of its
// section. Only a paragraph that opens a section is a finding.
func (r *findingReader) explains(i int) bool {
	for _, l := range slices.Backward(r.prose[:i]) {
		if l.Text != "" {
			return !sectionTitle().MatchString(markdown.Bare(l.Text))
		}
	}
	return false
}

func (r *findingReader) openSection(l markdown.Line, s verdicts.Severity, count string) {
	r.section, r.level = s, l.Heading
	switch {
	case count == "":
	case strings.Trim(count, "0") == "" || isEmptyEntry(count):
		r.section = ""
	default:
		r.state(s)
	}
}

// readCounts reads a line that counts findings, or that is the header of a table.
func (r *findingReader) readCounts(i int) bool {
	l := r.prose[i]
	cells := l.Cells()
	if r.prose.isHeader(i) || cells == nil {
		r.columns = nil
	}
	if r.prose.isHeader(i) {
		for _, cell := range cells {
			r.columns = append(r.columns, severities[strings.ToUpper(markdown.Bare(cell))])
		}
		return true
	}
	for column, s := range r.columns[:min(len(r.columns), len(cells))] {
		if !isEmptyEntry(cells[column]) {
			r.state(s)
		}
	}
	text := markdown.Bare(flat(l))
	if l.Heading > 0 && sectionTitle().MatchString(text) || !tally().MatchString(text) {
		return false
	}
	for _, m := range tallyEntry().FindAllStringSubmatch(text, -1) {
		if count := m[1] + m[4]; !isEmptyEntry(count) {
			r.state(severities[strings.ToUpper(m[2]+m[3])])
		}
	}
	return !sectionTitle().MatchString(text)
}

func isLabel(l markdown.Line) bool {
	return !l.Item && (strings.HasSuffix(markdown.Bare(l.Text), ":") || (strings.HasPrefix(l.Text, "**") && strings.HasSuffix(l.Text, "**") && !strings.ContainsAny(l.Text, "0123456789")))
}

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
