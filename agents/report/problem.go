package report

import (
	"fmt"

	"github.com/scrum-cli/scrum/sprints"
)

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

// Error returns the cause that scripts see. Explain has the words for a reader.
func (p Problem) Error() string { return string(p) }

// Explain says what is wrong and how to mend it, in a sentence for the report's author.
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
