package backlog

import (
	"fmt"
	"strings"
)

// Output says what a lane delivers.
type Output string

// IsCode reports whether the lane owes a commit.
func (o Output) IsCode() bool { return o == Code }

func (o Output) String() string {
	if o.IsCode() {
		return "code"
	}
	return string(o)
}

// The outputs. The last two owe no commit: they land a report as evidence.
const (
	// Code is the zero Output.
	Code Output = ""
	// ReportOnly is a lane whose report is the thing that was asked for.
	ReportOnly Output = "report-only"
	// NoCode is a lane that does or checks something outside the code, and reports on it.
	NoCode Output = "no-code"
)

// ParseOutput reads an output kind, in any case.
func ParseOutput(text string) (Output, error) {
	switch output := Output(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")); output {
	case "code":
		return Code, nil
	case ReportOnly, NoCode:
		return output, nil
	default:
		return "", fmt.Errorf("%.40q is no kind of output: use code, report-only or no-code", text)
	}
}
