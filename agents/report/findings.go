package report

import (
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const (
	severityField = "severity"
	criticalField = "critical"
	highField     = "high"
)

// FindingOptions say what kind of report is read for findings.
type FindingOptions struct {
	// TaggedOnly is for a report that is mostly about something else, such as
	// rulings or a vote. A severity's word in its evidence is then not a finding.
	TaggedOnly bool
	// Repeat is for a reviewer that has reviewed the story before. Only then can a finding be closed.
	Repeat bool
	// Failing is for a report whose verdict, or one of whose votes, is FAIL.
	Failing bool
}

// Found is what a report says of findings.
type Found struct {
	// Open and Closed are the findings that hold, and the earlier ones that no longer do.
	Open, Closed []verdicts.Finding
	// Worst is the worst severity that the report states anywhere but on a closed finding: on
	// an open one, in a count or on the closing line, even under CLEAN. HAS_FINDINGS with no
	// severity is HIGH, unless its counts rule that out. So it may belong to none of the findings.
	Worst verdicts.Severity
	// Unclear means that the report fails the story or counts a serious finding, and yet
	// reads as if all its serious findings were closed. Those are then among the open ones.
	Unclear bool
}

// Findings reads a reviewer's findings, each with the reproduction that is given below it.
func Findings(text string, line Line, options FindingOptions) Found {
	p, repros := readWithRepros(text)
	if options.TaggedOnly {
		p.hideEvidence()
	}
	r := findingReader{prose: p, FindingOptions: options}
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
	found := r.found(repros)
	switch {
	case found.Worst != "" || line.Verdict != verdicts.HasFindings:
	case line.Fields[criticalField] == "" || line.Fields[highField] == "":
		r.state(verdicts.High)
	case len(found.Closed) == 0:
		r.state(verdicts.Medium)
	}
	unclear := (options.Failing || r.stated.Blocks()) && r.reopenSerious()
	found = r.found(repros)
	found.Unclear = unclear
	return found
}

type findingReader struct {
	FindingOptions
	prose   prose
	entries []findingEntry
	// stated is the worst severity that is stated apart from the entries.
	stated verdicts.Severity
	// section is the severity of the section being read, and level that of its heading.
	section verdicts.Severity
	level   int
	// closedTitle is a title such as "Resolved", while the lines below it are read.
	closedTitle *markdown.Line
	// title is the last heading or entry, to which a "Severity:" line belongs.
	title string
	// columns are the severities that head the columns of a table of counts.
	columns []verdicts.Severity
	// ranked means that the table being read has a column of severities.
	ranked bool
}

// findingEntry is a finding, with the lines that belong to it.
type findingEntry struct {
	verdicts.Finding
	closed bool
	// from is the index of its first line, and until that of the next thing, or 0 while it is being read.
	from, until int
}

// found gives each open finding the first reproduction among its lines.
func (r *findingReader) found(repros []repro) Found {
	found, given := Found{Worst: r.stated}, 0
	for _, entry := range r.entries {
		if entry.closed {
			found.Closed = append(found.Closed, entry.Finding)
			continue
		}
		i := slices.IndexFunc(repros, func(c repro) bool { return c.at >= entry.from && (entry.until == 0 || c.at < entry.until) })
		if i >= 0 && given < maxRepros {
			entry.Repro.Command = repros[i].command
			given++
		}
		found.Open = append(found.Open, entry.Finding)
		found.Worst = verdicts.Worse(found.Worst, entry.Severity)
	}
	return found
}

// reopenSerious opens the serious findings if all of them are closed, and reports whether it opened any.
func (r *findingReader) reopenSerious() (reopened bool) {
	if slices.ContainsFunc(r.entries, func(e findingEntry) bool { return e.Severity.Blocks() && !e.closed }) {
		return false
	}
	for i := range r.entries {
		if r.entries[i].Severity.Blocks() {
			r.entries[i].closed, reopened = false, true
		}
	}
	return reopened
}

// current returns the finding whose lines are being read, or nil.
func (r *findingReader) current() *findingEntry {
	if n := len(r.entries); n > 0 && r.entries[n-1].until == 0 {
		return &r.entries[n-1]
	}
	return nil
}

// endEntry ends the current finding before line i.
func (r *findingReader) endEntry(i int) {
	if entry := r.current(); entry != nil {
		entry.until = i
	}
}

func (r *findingReader) state(s verdicts.Severity) { r.stated = verdicts.Worse(r.stated, s) }

// stateCount is state for a count in the report's text.
func (r *findingReader) stateCount(s verdicts.Severity) {
	if !r.TaggedOnly && r.closedTitle == nil {
		r.state(s)
	}
}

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

func (r *findingReader) add(i int, s verdicts.Severity, text string) {
	r.endEntry(i)
	if isEmptyEntry(text) {
		return
	}
	listedAsClosed := r.closedTitle != nil || struckOut().MatchString(r.prose[i].Text) || struckOut().MatchString(text)
	closed := r.Repeat && (saysClosed(text) || listedAsClosed && !saysOpen(ownWords(text)))
	r.entries = append(r.entries, findingEntry{Finding: verdicts.Finding{Severity: s, Text: text}, closed: closed, from: i})
}

// readClosure reads a line that only says that the findings below it are closed, or the one above it.
func (r *findingReader) readClosure(i int) bool {
	l := r.prose[i]
	r.endClosedTitle(l)
	words := markdown.Bare(l.Text)
	switch entry := r.current(); {
	case !r.Repeat:
		return false
	case entry != nil && strings.HasPrefix(strings.ToLower(words), "status") && saysClosed(l.Text):
		entry.closed = true
	case headsClosed(l):
		r.endEntry(i)
		r.closedTitle = &l
	default:
		return false
	}
	return true
}

// readOther reads a line that is no finding. One that stands beside the current finding ends it.
func (r *findingReader) readOther(i int) {
	entry := r.current()
	if entry == nil {
		return
	}
	l, first := r.prose[i], r.prose[entry.from]
	if l.Heading > 0 && (first.Heading == 0 || l.Heading <= first.Heading) || l.Item && first.Item && l.Indent <= first.Indent {
		r.endEntry(i)
	}
}

// read reads the entry at line i, and returns the index of its last line.
func (r *findingReader) read(i int) int {
	l := r.prose[i]
	if anyClosing().MatchString(l.Text) || (l.Heading > 0 && (l.Heading <= r.level || r.level == 0)) || (r.level == 0 && isLabel(l)) {
		r.section = ""
	}
	if r.readClosure(i) || r.readCounts(i) {
		return i
	}
	if m := sectionTitle().FindStringSubmatch(markdown.Bare(l.Text)); m != nil && !r.wrapped(i) && r.mayOpenSection(l) {
		r.openSection(l, severities[strings.ToUpper(m[1])], m[2])
		return i
	}
	severity, text := r.tagOf(l)
	if severity != "" && text == "" {
		text = r.title
	}
	if severity == "" {
		r.title = l.Text
		if r.section == "" || (!l.Item && l.Heading == 0 && l.Cells() == nil && r.explains(i)) {
			r.readOther(i)
			return i
		}
		severity, text = r.section, flat(l)
	}
	text, last := r.prose.continued(i, text, func(l markdown.Line) bool {
		s, _ := r.tagOf(l)
		return s != "" || sectionTitle().MatchString(markdown.Bare(l.Text)) || tally().MatchString(markdown.Bare(l.Text))
	})
	if text == "" {
		r.stateCount(severity)
	}
	r.add(i, severity, text)
	for _, wrapped := range r.prose[i+1 : last+1] {
		r.endClosedTitle(wrapped)
	}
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

// mayOpenSection leaves out a product's "High:" and a voter's "High", beside rulings and votes.
func (r *findingReader) mayOpenSection(l markdown.Line) bool {
	return !r.TaggedOnly || standsOut(l) || upperCaseTag().MatchString(l.Text) || l.Indent == 0 && isLabel(l)
}

func (r *findingReader) openSection(l markdown.Line, s verdicts.Severity, count string) {
	r.section, r.level = s, l.Heading
	switch {
	case count == "":
	case strings.Trim(count, "0") == "" || isEmptyEntry(count):
		r.section = ""
	default:
		r.stateCount(s)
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
		r.ranked = strings.Contains(strings.ToLower(l.Text), severityField)
		for _, cell := range cells {
			r.columns = append(r.columns, severities[strings.ToUpper(markdown.Bare(cell))])
		}
		return true
	}
	for column, s := range r.columns[:min(len(r.columns), len(cells))] {
		if !isEmptyEntry(cells[column]) {
			r.stateCount(s)
		}
	}
	text := markdown.Bare(flat(l))
	if l.Heading > 0 && sectionTitle().MatchString(text) || !tally().MatchString(text) {
		return false
	}
	for _, m := range tallyEntry().FindAllStringSubmatch(text, -1) {
		if count := m[1] + m[4]; !isEmptyEntry(count) {
			r.stateCount(severities[strings.ToUpper(m[2]+m[3])])
		}
	}
	return !sectionTitle().MatchString(text)
}

func isLabel(l markdown.Line) bool {
	return !l.Item && (strings.HasSuffix(markdown.Bare(l.Text), ":") || (strings.HasPrefix(l.Text, "**") && strings.HasSuffix(l.Text, "**") && !strings.ContainsAny(l.Text, "0123456789")))
}
