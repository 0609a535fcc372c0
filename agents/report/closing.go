package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/outline"
)

// Line is the line that closes a report.
type Line struct {
	Verdict sprints.Verdict `json:"verdict"`
	// Fields holds the key=value pairs after the verdict, and is never nil.
	Fields map[string]string `json:"fields"`
}

// Closing returns the last line that starts with "RESULT_<signature>=", marks
// and a label such as "Verdict:" aside. Its error is a Problem: a bad last
// line is never passed over for an earlier one. The signature "implementer"
// stands for the implementer of any story.
func Closing(text, signature string) (Line, error) {
	_, last, problem := lastClosing(text, signature)
	if problem != "" {
		return Line{Fields: map[string]string{}}, problem
	}
	return last.Line, nil
}

// EndsWithClosing reports whether nothing follows a valid closing line and its
// fields, which for an implementer's DONE must all be there.
func EndsWithClosing(text, signature string) bool {
	lines, last, problem := lastClosing(text, signature)
	if problem != "" || last.cutShort {
		return false
	}
	lacks := func(key string) bool { return last.Fields[key] == "" }
	if last.Verdict == sprints.Done && strings.HasPrefix(signature, string(sprints.Implementer)) && slices.ContainsFunc(claimFields, lacks) {
		return false
	}
	return !slices.ContainsFunc(lines[last.end:], func(l outline.Line) bool { return l.Text != "" && !l.IsFence() })
}

// WithoutClosing returns the prose of a report: all but its closing lines and
// their fields. What follows the fields on a closing line is prose.
func WithoutClosing(text, signature string) string {
	lines := outline.Split(text)
	var prose []outline.Line
	next := 0
	for _, c := range newSigner(signature).closings(lines) {
		first, end := c.first, c.end
		if first > next && end < len(lines) && lines[first-1].IsFence() && lines[end].IsFence() {
			first, end = first-1, end+1
		}
		prose, next = append(prose, lines[min(next, first):first]...), end
		if remark := outline.After(c.remark, 0); strings.Trim(remark, marks+".") != "" {
			prose = append(prose, outline.Line{Raw: remark})
		}
	}
	return outline.Join(append(prose, lines[next:]...))
}

// closing is one closing line with its fields: lines[first:end].
type closing struct {
	Line
	first, end int
	// word is the verdict as spelled, and remark what follows the fields on its line.
	word, remark string
	// cutShort is set where a quoted value has no end.
	cutShort bool
	problem  Problem
}

func lastClosing(text, signature string) ([]outline.Line, closing, Problem) {
	if len(text) > sprints.MaxReport {
		return nil, closing{}, TooLarge
	}
	lines, s := outline.Split(text), newSigner(signature)
	all := s.closings(lines)
	if len(all) == 0 {
		return nil, closing{}, Missing
	}
	last := all[len(all)-1]
	switch {
	case s.exhausted(adjacentWords(lines, all)):
		return lines, last, TemplateEcho
	case last.problem == "" && s.advances(last.Verdict) && s.retracted(last.Verdict, lines[last.end:]):
		return lines, last, Ambiguous
	}
	return lines, last, last.problem
}

// adjacentWords returns the verdicts of the last closing line and of those
// that make one list with it.
func adjacentWords(lines []outline.Line, all []closing) []string {
	var words []string
	for i, c := range slices.Backward(all) {
		words = append(words, c.word)
		if i == 0 {
			break
		}
		before := lines[all[i-1].first]
		separates := func(l outline.Line) bool {
			return !before.Item || !lines[c.first].Item || (!l.Blank() && l.Indent <= before.Indent)
		}
		if slices.ContainsFunc(lines[all[i-1].end:c.first], separates) {
			break
		}
	}
	return words
}

const (
	marker = "RESULT_"
	marks  = "*_`"
	// lead is what may stand between a line's own marks and the marker.
	lead = "^[*_` ]*(?:(?i:(?:final )?verdict|result|outcome|last line)[*_` ]*[:—–-][*_`\\s\\p{So}\\x{fe0f}]*)?"
	// spelling is a verdict, right or wrong, with the marks before it.
	spelling = "[*`]*([\\pL\\pN_]*(?:-[\\pL\\pN_]+)*)"
)

var (
	anyClosing    = regexp.MustCompile(lead + marker + `[\w.'-]+=`)
	verdictWord   = regexp.MustCompile("^" + spelling)
	findingCounts = regexp.MustCompile(`^HAS_FINDINGS_(\d+)_(\d+)$`)
	// A verdict that is a placeholder, is one of several, or comes with a condition.
	unfilled = regexp.MustCompile("^(?:[<{]|[\\[(]\\w+ *\\\\?\\||[*`]*(?:\\\\?\\|[A-Z]|,? +(?:only )?(?:if|unless) ))")
	// What joins a second verdict to the first, and that verdict.
	alternative = regexp.MustCompile("^[*`]*(\\s*\\\\?\\|\\s*|[\\s,/(]+(?:(?i:or|and|then)\\s+)?|\\s*(?:-+>|=>|→)\\s*)" + spelling + "(=?)")
)

// signer finds the closing lines of one signature.
type signer struct {
	vocabulary
	// opening matches up to the verdict, mention matches anywhere in a line,
	// and misspelled matches an attempt at an opening.
	opening, mention, misspelled *regexp.Regexp
}

func newSigner(signature string) signer {
	name := marker + regexp.QuoteMeta(strings.ToValidUTF8(signature, "?"))
	if signature == string(sprints.Implementer) {
		name += `(?:-[\w.'-]+)?`
	}
	return signer{
		vocabulary: vocabularyOf(signature),
		opening:    regexp.MustCompile("(" + lead + ")" + name + "="),
		mention:    regexp.MustCompile(`(\|?)[*_` + "`" + ` ]*` + name + "=" + spelling),
		misspelled: regexp.MustCompile(lead + "(?i:" + name + ")[*` ]*[:=] *" + spelling),
	}
}

func (s signer) closings(lines []outline.Line) []closing {
	var all []closing
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if l.Quoted || l.Checkbox || !strings.Contains(l.Text, marker) {
			continue
		}
		if m := s.opening.FindStringSubmatch(l.Text); m != nil {
			c := s.read(lines, i, outline.Unclosed(m[1]), l.Text[len(m[0]):])
			all, i = append(all, c), c.end-1
		}
	}
	return all
}

// read reads the closing line at an index, given the marks that are open
// before it and what follows its equals sign.
func (s signer) read(lines []outline.Line, at int, open []string, rest string) closing {
	m := verdictWord.FindStringSubmatch(rest)
	rest = rest[len(m[0]):]
	c := closing{first: at, end: at + 1, word: strings.Trim(m[1], "_")}
	c.Line = Line{Verdict: s.verdict(c.word), Fields: map[string]string{}}
	if counts := findingCounts.FindStringSubmatch(c.word); counts != nil {
		c.Fields[criticalField], c.Fields[highField] = counts[1], counts[2]
	}
	c.readFields(lines, rest, open, s.fields)
	if problem := s.judge(c, rest); problem != "" {
		c.problem = problem
	}
	return c
}

func (s signer) judge(c closing, rest string) Problem {
	if unfilled.MatchString(rest) {
		return TemplateEcho
	}
	seconds := s.mention.FindAllStringSubmatch(c.remark, -1)
	if m := alternative.FindStringSubmatch(rest); m != nil && m[3] == "" && s.verdict(m[2]) != "" {
		seconds = append(seconds, m)
	}
	for _, m := range seconds {
		switch {
		case strings.Contains(m[1], "|"):
			return TemplateEcho
		case strings.Trim(m[2], "_") != c.word:
			return Ambiguous
		}
	}
	switch {
	case c.Verdict == "":
		return UnknownVerdict
	case strings.HasPrefix(rest, "?"):
		return Ambiguous
	}
	return ""
}

// retracted reports whether a later line tries for another verdict and only
// misses the spelling, as in "RESULT_verifier: FAIL".
func (s signer) retracted(verdict sprints.Verdict, later []outline.Line) bool {
	return slices.ContainsFunc(later, func(l outline.Line) bool {
		m := s.misspelled.FindStringSubmatch(l.Text)
		return m != nil && !l.Quoted && s.verdict(strings.ToUpper(m[1])) != verdict
	})
}
