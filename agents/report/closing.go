// Package report reads what an agent wrote: the line that closes its report, and the
// tagged lists above it. If a report is ambiguous, it takes the one that is worse
// for the story.
//
// [Closing] finds the verdict and its key=value fields, for any role. [Items]
// returns the bullets with a tag, and the other functions each read one role's list:
// [Rulings] a verifier's or an auditor's, [Findings] a critic's, and so on. All of
// them take Markdown as models write it, with emphasis, headings and tables, and
// skip what is quoted or fenced.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/markdown"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Line is the line that closes a report.
type Line struct {
	Verdict verdicts.Verdict `json:"verdict"`
	// Fields holds the key=value pairs after the verdict, and is never nil.
	Fields map[string]string `json:"fields"`
}

// Closing returns the last line that starts with "RESULT_<signature>=", ignoring
// emphasis and a label such as "Verdict:". Its error is a Problem: a bad last line
// is never skipped in favor of an earlier one. The signature "implementer" matches
// the implementer of any story.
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
	if problem != "" || last.unterminated {
		return false
	}
	lacks := func(key string) bool { return last.Fields[key] == "" }
	if last.Verdict == verdicts.Done && strings.HasPrefix(signature, string(roles.Implementer)) && slices.ContainsFunc(claimFields, lacks) {
		return false
	}
	return !slices.ContainsFunc(lines[last.end:], func(l markdown.Line) bool { return l.Text != "" && !l.IsFence() })
}

// WithoutClosing returns the prose of a report: all but its closing lines and
// their fields. What follows the fields on a closing line is prose.
func WithoutClosing(text, signature string) string {
	lines := markdown.Split(text)
	var prose []markdown.Line
	next, fences := 0, 0
	for _, c := range newClosingFinder(signature).closings(lines) {
		first, end := c.first, c.end
		for _, l := range lines[next:first] {
			if l.IsFence() {
				fences++
			}
		}
		// A fence around the closing line alone goes with it.
		if fences%2 == 1 && first > next && end < len(lines) && lines[first-1].IsFence() && lines[end].IsFence() {
			first, end = first-1, end+1
			fences = 0
		}
		prose = append(prose, lines[next:first]...)
		next = end
		if remark := markdown.After(c.remark, 0); strings.Trim(remark, marks+".") != "" {
			prose = append(prose, markdown.Line{Raw: remark})
		}
	}
	return markdown.Join(append(prose, lines[next:]...))
}

// closing is one closing line with its fields: lines[first:end].
type closing struct {
	Line
	first, end int
	// word is the verdict as spelled, and remark what follows the fields on its line.
	word, remark string
	// trailing is what follows the fields on each of the lines.
	trailing []string
	// unterminated is set where a quoted value has no end.
	unterminated bool
	problem      Problem
}

func lastClosing(text, signature string) ([]markdown.Line, closing, Problem) {
	if len(text) > sprints.MaxReport {
		return nil, closing{}, TooLarge
	}
	lines := markdown.Split(text)
	s := newClosingFinder(signature)
	all := s.closings(lines)
	if len(all) == 0 {
		return nil, closing{}, Missing
	}
	last := all[len(all)-1]
	switch {
	case s.listsAllChoices(adjacentWords(lines, all)):
		return lines, last, TemplateEcho
	case last.problem == "" && s.advances(last.Verdict) && s.retracted(last.Verdict, lines[last.end:]):
		return lines, last, Ambiguous
	}
	return lines, last, last.problem
}

// adjacentWords returns the verdicts of the last closing line and of those that form
// a list with it.
func adjacentWords(lines []markdown.Line, all []closing) []string {
	var words []string
	for i, c := range slices.Backward(all) {
		words = append(words, c.word)
		if i == 0 {
			break
		}
		before := lines[all[i-1].first]
		separates := func(l markdown.Line) bool {
			return !before.Item || !lines[c.first].Item || (!l.Blank() && l.Indent <= before.Indent)
		}
		if slices.ContainsFunc(lines[all[i-1].end:c.first], separates) {
			break
		}
	}
	return words
}

// Problem is why a report has no verdict. Its value is the cause that scripts see.
type Problem string

// The problems.
const (
	Missing        Problem = "missing"
	TemplateEcho   Problem = "template-echo"
	Ambiguous      Problem = "ambiguous"
	UnknownVerdict Problem = "unknown-verdict"
	TooLarge       Problem = "too-large"
)

// Error returns the cause that scripts see. Explain returns the message for a reader.
func (p Problem) Error() string { return string(p) }

// Explain says what is wrong and how to fix it, in a sentence for the report's author.
func (p Problem) Explain() string { return cmp.Or(explanations[p], string(p)) }

var explanations = map[Problem]string{
	Missing:        "The report has no closing line: end it with RESULT_<role>=<verdict> on a line of its own.",
	TemplateEcho:   "The closing line repeats the template: give one verdict, and a real value for each field.",
	Ambiguous:      "The closing line can be read in two ways: give exactly one verdict, and each field once.",
	UnknownVerdict: "The closing line holds no verdict of this role: use one of the role's verdicts, spelled exactly.",
	TooLarge:       fmt.Sprintf("The report is over the limit of %d MiB: shorten it, and quote only the output that matters.", sprints.MaxReport>>20),
}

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

func (f closingFinder) closings(lines []markdown.Line) []closing {
	var all []closing
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if l.Quoted || l.Checkbox || !strings.Contains(l.Text, marker) {
			continue
		}
		if m := f.opening.FindStringSubmatch(l.Text); m != nil {
			c := f.read(lines, i, markdown.Unclosed(m[1]), l.Text[len(m[0]):])
			all = append(all, c)
			i = c.end - 1
		}
	}
	return all
}

// read reads the closing line at an index, given the marks that are open
// before it and what follows its equals sign.
func (f closingFinder) read(lines []markdown.Line, at int, open []string, rest string) closing {
	m := verdictWord().FindStringSubmatch(rest)
	rest = rest[len(m[0]):]
	c := closing{first: at, end: at + 1, word: strings.Trim(m[1], "_")}
	c.Line = Line{Verdict: f.verdict(c.word), Fields: map[string]string{}}
	if counts := findingCounts().FindStringSubmatch(c.word); counts != nil {
		c.Fields[criticalField], c.Fields[highField] = counts[1], counts[2]
	}
	c.readFields(lines, rest, open, f.fields)
	c.problem = cmp.Or(f.findProblem(c, rest), c.problem)
	return c
}

func (f closingFinder) findProblem(c closing, rest string) Problem {
	if unfilled().MatchString(rest) {
		return TemplateEcho
	}
	var seconds [][]string
	if trailing := strings.Join(c.trailing, "\n"); strings.Contains(trailing, marker) {
		seconds = f.mention().FindAllStringSubmatch(trailing, -1)
	}
	if m := alternative().FindStringSubmatch(rest); m != nil && m[3] == "" && (c.Verdict != "" || strings.Contains(m[1], "|")) && f.looseVerdict(m[2]) != "" {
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
func (f closingFinder) retracted(verdict verdicts.Verdict, later []markdown.Line) bool {
	return slices.ContainsFunc(later, func(l markdown.Line) bool {
		m := f.misspelled().FindStringSubmatch(l.Text)
		return m != nil && !l.Quoted && f.verdict(strings.ToUpper(m[1])) != verdict
	})
}

const (
	commitsField = "commits"
	buildField   = "build-exit"
	testField    = "test-exit"
	summaryField = "test-summary"
	logField     = "git-log-evidence"
	asanField    = "asan"
)

// claimFields are those that every DONE must have.
var claimFields = []string{commitsField, buildField, testField, summaryField, logField}

// ClaimRules are what a DONE block depends on in its sprint.
type ClaimRules struct {
	// Sanitizer means that there is such a check, so that the block must say asan=CLEAN.
	Sanitizer bool
	// KnownFailures means that tests fail on the base, so that their runner may exit with any status.
	KnownFailures bool
}

// CheckClaim reports whether an implementer's DONE block is well formed. The
// error lists every problem, for the implementer to read.
func CheckClaim(line Line, rules ClaimRules) error {
	if line.Verdict != verdicts.Done {
		return fmt.Errorf("the verdict is %s, not DONE", line.Verdict)
	}
	var problems []string
	require := func(key string, holds bool, want string) {
		if value, given := line.Fields[key]; !given {
			problems = append(problems, fmt.Sprintf("%s is missing, and must be %s", key, want))
		} else if !holds {
			problems = append(problems, fmt.Sprintf("%s is %.60q, and must be %s", key, value, want))
		}
	}
	commits, err := strconv.Atoi(line.Fields[commitsField])
	require(commitsField, err == nil && commits >= 1, "the number of new commits, at least 1")
	require(buildField, line.Fields[buildField] == "0", "0, from a fresh build")
	if rules.KnownFailures {
		_, err := strconv.Atoi(line.Fields[testField])
		require(testField, err == nil, "the exit code of a fresh run of the tests")
	} else {
		require(testField, line.Fields[testField] == "0", "0, from a fresh run of the tests")
	}
	require(summaryField, isMeaningful(line.Fields[summaryField]), "the summary that the tests printed")
	require(logField, isMeaningful(line.Fields[logField]), "the output of git log --oneline for the new commits")
	if asan := line.Fields[asanField]; rules.Sanitizer || strings.Contains(strings.ToUpper(asan), "ERROR") {
		require(asanField, asan == "CLEAN", "CLEAN")
	}
	if problems == nil {
		return nil
	}
	return errors.New("the DONE block is not well formed: " + strings.Join(problems, "; "))
}

var emptyValues = []string{"", "none", "n/a", "na", "null", "tbd", "todo", "unknown", "not run", "skipped", "see above"}

func isMeaningful(value string) bool {
	words := strings.TrimFunc(strings.ToLower(value), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) })
	return !slices.Contains(emptyValues, words) && !placeholder().MatchString(value)
}
