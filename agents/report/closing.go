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
	"fmt"
	"slices"
	"strings"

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
			first, end, fences = first-1, end+1, 0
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
func (p Problem) Explain() string {
	switch p {
	case Missing:
		return "The report has no closing line: end it with RESULT_<role>=<verdict> on a line of its own."
	case TemplateEcho:
		return "The closing line repeats the template: give one verdict, and a real value for each field."
	case Ambiguous:
		return "The closing line can be read in two ways: give exactly one verdict, and each field once."
	case UnknownVerdict:
		return "The closing line holds no verdict of this role: use one of the role's verdicts, spelled exactly."
	case TooLarge:
		return fmt.Sprintf("The report is over the limit of %d MiB: shorten it, and quote only the output that matters.", sprints.MaxReport>>20)
	}
	return string(p)
}
