package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

const (
	marker = "RESULT_"
	// lead is what may come between a line's own marks and the marker.
	lead = "^[*_` ]*(?:(?i:(?:final )?verdict|result|outcome|last line)[*_` ]*[:—–-][*_`\\s\\p{So}\\x{fe0f}]*)?"
	// spelling is a verdict, right or wrong, with the marks before it.
	spelling = "[*`]*([\\pL\\pN_]*(?:-[\\pL\\pN_]+)*)"
)

var (
	anyClosing    = lazy.Regexp(lead + marker + `[\w.'-]+=`)
	verdictWord   = lazy.Regexp("^" + spelling)
	findingCounts = lazy.Regexp(`^HAS_FINDINGS_(\d+)_(\d+)$`)
	// A verdict that is a placeholder, is one of several, or comes with a condition.
	unfilled = lazy.Regexp("^(?:[<{]|[\\[(]\\w+ *\\\\?\\||[*`]*(?:\\\\?\\|[A-Za-z]| \\| [A-Z_]{3,}(?: \\||\\W*$)|,? +(?:only )?(?:if|unless) ))")
	// What joins a second verdict to the first, and that verdict.
	alternative = lazy.Regexp("^[*`]*(\\s*\\\\?\\|\\s*|\\s*(?:-+>|=>|→)\\s*|[\\s,/(]+(?:(?i:or|and|then)\\s+)?)" + spelling + "(=?)")
)

// closingFinder finds the closing lines of one signature.
type closingFinder struct {
	vocabulary
	// opening matches up to the verdict.
	opening *regexp.Regexp
	// mention matches anywhere in a line, and misspelled matches an attempt at
	// an opening. They are slow to compile, and most reports need neither.
	mention, misspelled func() *regexp.Regexp
}

func newClosingFinder(signature string) closingFinder {
	name := marker + regexp.QuoteMeta(strings.ToValidUTF8(signature, "?"))
	if signature == string(roles.Implementer) {
		name += `(?:-[\w.'-]+)?`
	}
	return closingFinder{
		vocabulary: vocabularyOf(signature),
		opening:    regexp.MustCompile("(" + lead + ")" + name + "="),
		mention:    lazy.Regexp(`(\|?)[*_` + "`" + ` ]*` + name + "=" + spelling),
		misspelled: lazy.Regexp(lead + "(?i:" + name + ")[*` ]*[:=] *" + spelling),
	}
}

func (s closingFinder) closings(lines []markdown.Line) []closing {
	var all []closing
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if l.Quoted || l.Checkbox || !strings.Contains(l.Text, marker) {
			continue
		}
		if m := s.opening.FindStringSubmatch(l.Text); m != nil {
			c := s.read(lines, i, markdown.Unclosed(m[1]), l.Text[len(m[0]):])
			all = append(all, c)
			i = c.end - 1
		}
	}
	return all
}

// read reads the closing line at an index, given the marks that are open
// before it and what follows its equals sign.
func (s closingFinder) read(lines []markdown.Line, at int, open []string, rest string) closing {
	m := verdictWord().FindStringSubmatch(rest)
	rest = rest[len(m[0]):]
	c := closing{first: at, end: at + 1, word: strings.Trim(m[1], "_")}
	c.Line = Line{Verdict: s.verdict(c.word), Fields: map[string]string{}}
	if counts := findingCounts().FindStringSubmatch(c.word); counts != nil {
		c.Fields[criticalField], c.Fields[highField] = counts[1], counts[2]
	}
	c.readFields(lines, rest, open, s.fields)
	c.problem = cmp.Or(s.findProblem(c, rest), c.problem)
	return c
}

func (s closingFinder) findProblem(c closing, rest string) Problem {
	if unfilled().MatchString(rest) {
		return TemplateEcho
	}
	var seconds [][]string
	if trailing := strings.Join(c.trailing, "\n"); strings.Contains(trailing, marker) {
		seconds = s.mention().FindAllStringSubmatch(trailing, -1)
	}
	if m := alternative().FindStringSubmatch(rest); m != nil && m[3] == "" && (c.Verdict != "" || strings.Contains(m[1], "|")) && s.looseVerdict(m[2]) != "" {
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

// retracted reports whether a later line gives another verdict in a misspelled
// closing line, as in "RESULT_verifier: FAIL".
func (s closingFinder) retracted(verdict verdicts.Verdict, later []markdown.Line) bool {
	return slices.ContainsFunc(later, func(l markdown.Line) bool {
		m := s.misspelled().FindStringSubmatch(l.Text)
		return m != nil && !l.Quoted && s.verdict(strings.ToUpper(m[1])) != verdict
	})
}
