// Package output writes a sprint as text for a terminal: its status, report,
// closing summary, stops, gates and cost.
package output

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/templates"
)

// Status says where each story stands, and what waits on whom.
func Status(w io.Writer, s overview.Sprint, c view.Commands) {
	state := s.State
	if s.Finished {
		fmt.Fprintf(w, "%s is %s: %s\n\n", s.ID, s.Status, s.Title)
	} else {
		fmt.Fprintf(w, "%s is %s (ceremony: %s): %s\n\n", s.ID, s.Status, s.Ceremony, s.Title)
	}
	printFacts(w, s)
	printStories(w, s.Stories)
	if !slices.ContainsFunc(s.Stops, view.AtBoundary) {
		Readings(w, state.Gates().Notable())
	}

	switch {
	case s.Status == sprints.StatusClosed:
	case s.Status == sprints.StatusRunning:
		for _, question := range state.Questions() {
			Stop(w, state, question, c)
		}
	case state.Standstill() != nil:
		Stops(w, state, *state.Standstill(), c)
	default:
		fmt.Fprintf(w, "\nNothing drives it now. To carry on: %s\n", c.Resume())
	}
}

func printFacts(w io.Writer, s overview.Sprint) {
	table := NewTable(w)
	fmt.Fprintf(table, "Branch:\t%s at %s, from %s\n", s.Branch, s.Tip.Short(), s.Base.Short())
	if s.Phase != "" && !s.Finished && (s.State.AllGates || s.Trust != phases.TrustL4) {
		fmt.Fprintf(table, "Phase:\t%s, at trust %s\n", s.Phase, s.Trust)
	}
	if s.Tag != "" {
		fmt.Fprintf(table, "Tag:\t%s (audit: %s)\n", s.Tag, s.Audit)
	} else if s.BranchAt != s.Tip && !s.Driven && s.State.IsSprint() {
		fmt.Fprintf(table, "\tbut the branch itself is %s\n", whereIs(s.BranchAt))
	}
	for _, pull := range s.Pulls {
		fmt.Fprintf(table, "Pull request:\t%s\n", text.OneLine(fmt.Sprint(pull.URL, " ", pull.Story, " ", pull.Outcome)))
	}
	if len(s.Worktrees) > 0 {
		fmt.Fprintf(table, "Worktrees:\t%d, in %s\n", len(s.Worktrees), filepath.Dir(filepath.Dir(s.Worktrees[0])))
	}
	fmt.Fprintf(table, "Cost:\t%s\n", Spending(s.State))
	if running := s.RunningOn(""); len(running) > 0 {
		fmt.Fprintf(table, "Running:\t%s\n", running)
	}
	for _, agent := range slices.Sorted(maps.Keys(s.RateLimits)) {
		fmt.Fprintf(table, "Waiting:\t%s is rate-limited until %s\n", agent, view.When(s.RateLimits[agent]))
	}
	for _, wait := range s.Outages {
		fmt.Fprintf(table, "Waiting:\t%s\n", view.Outage(wait))
	}
	if s.Driven && s.Halt != nil {
		fmt.Fprintf(table, "Stopping:\t%s; the running jobs finish first\n", s.Halt.Cause)
	}
	if spec := s.Spec; spec != nil {
		fmt.Fprintf(table, "Spec:\t%s at %s\n", spec.Path, spec.Revision)
		if spec.Drift != "" && !slices.Contains(s.Notices, spec.Drift) {
			fmt.Fprintf(table, "Note:\t%s\n", spec.Drift)
		}
	}
	if unread := unread(s.State); unread > 0 {
		fmt.Fprintf(table, "Inbox:\t%s: see `scrum inbox`\n", text.Count(unread, "message"))
	}
	for _, notice := range s.Notices {
		fmt.Fprintf(table, "Note:\t%s\n", notice)
	}
	_ = table.Flush()
}

// unread counts the messages to the user, other than the stops, which are shown anyway.
func unread(state sprints.State) int {
	return len(slices.DeleteFunc(state.Inbox(messages.TheUser), func(m sprints.Message) bool { return m.Cause != "" }))
}

func whereIs(branchAt gitops.Hash) string {
	if branchAt == "" {
		return "gone"
	}
	return "at " + branchAt.Short()
}

func printStories(w io.Writer, stories []overview.Story) {
	if len(stories) == 0 {
		return
	}
	table := NewTable(w)
	fmt.Fprintln(table, "\nSTORY\tTITLE\tSTATE\tATTEMPTS\tNOW")
	for _, story := range stories {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", story.ID, text.Clip(story.Title, 40), story.State, story.Attempts, story.Doing)
	}
	_ = table.Flush()
	for _, story := range stories {
		if story.ReviewReason != "" {
			fmt.Fprintf(w, "%s has a %s review, since %s.\n", story.ID, story.Source.Depth.Name, templates.Line(story.ReviewReason))
		}
		for _, r := range story.Reproductions {
			fmt.Fprintf(w, "%s: the reproduction %s of the %s's %s finding %s: %s\n", story.ID, r.ID, r.By, r.Severity, r.Standing(), templates.Line(r.Repro.Command))
		}
	}
}

// Readings writes a table of gates, and then the details behind them.
func Readings(w io.Writer, readings []gates.Reading) {
	if len(readings) == 0 {
		return
	}
	table := NewTable(w)
	fmt.Fprintln(table, "\n  GATE\tVALUE\tPASSES AT\tRESULT\tEVIDENCE")
	for _, r := range readings {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", r.Gate, r.Shown(), r.Bound, r.Result, text.Clip(r.Evidence, 100))
	}
	_ = table.Flush()
	var details strings.Builder
	for _, r := range readings {
		for _, hop := range r.Hops {
			fmt.Fprintf(&details, "  %s, %s: %s — %s\n", hop.ID, hop.ID.Path(), hop.Verdict, templates.Line(hop.Evidence))
		}
		for _, gap := range r.Gaps {
			fmt.Fprintf(&details, "  A gap in %s: %s\n", r.Gate, templates.Line(gap.Text))
		}
	}
	if details.Len() > 0 {
		fmt.Fprint(w, "\n", &details)
	}
}

// Indent indents a block of text by two spaces.
func Indent(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text) + "\n") {
		if line != "\n" {
			out.WriteString("  ")
		}
		out.WriteString(line)
	}
	return out.String()
}

// NewTable returns a writer that aligns tab-separated columns when it is flushed.
func NewTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
}
