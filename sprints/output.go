package sprints

import (
	"fmt"
	"strings"
	"time"
)

// Output says what a lane delivers.
type Output string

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

// IsCode reports whether the lane owes a commit.
func (o Output) IsCode() bool { return o == Code }

func (o Output) String() string {
	if o.IsCode() {
		return "code"
	}
	return string(o)
}

// givenDesign is nil unless the lane needs no tech lead.
func (s Spec) givenDesign() *Design {
	if s.Output.IsCode() {
		return nil
	}
	return &Design{Report: "It changes no code, and needs no design."}
}

// ReportFiled lands a lane's report as evidence, after its verifier has passed it.
type ReportFiled struct {
	Story StoryID `json:"story"`
}

func (f ReportFiled) apply(s *State, _ time.Time) error {
	story, err := s.edit(f.Story, StepLand)
	if err != nil {
		return err
	}
	if story.Output.IsCode() {
		return refuse("%s owes a commit, and no report takes its place", story.ID)
	}
	if err := s.requireHeeded(story); err != nil {
		return err
	}
	story.last().Filed = true
	s.reopen()
	return nil
}

// Completion says how a lane came to count as completed.
type Completion string

// The completions.
const (
	ByMerge  Completion = "merged"
	ByReport Completion = "reported"
	ByHand   Completion = "resolved"
)

// Completion is empty until the lane is completed.
func (s *Story) Completion() Completion {
	switch round := s.Round(); {
	case s.Step() != StepLanded:
		return ""
	case round.Resolution != "":
		return ByHand
	case round.Filed:
		return ByReport
	default:
		return ByMerge
	}
}
