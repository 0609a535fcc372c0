package output

import (
	"cmp"
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/summary"
	"github.com/scrum-cli/scrum/templates"
)

// Report writes a sprint's figures, findings and lessons.
func Report(w io.Writer, r stats.Report) {
	fmt.Fprintf(w, "%s is %s: %s\n\n", r.Sprint, r.Status, templates.Line(r.Title))
	printFigures(w, r)
	printCosts(w, r)

	learned := stats.Section{Title: "Lessons", Items: immutable.Map(r.Lessons, lessons.Lesson.String)}
	for _, section := range append(findingsWithIDs(r), learned) {
		if len(section.Items) > 0 {
			fmt.Fprintf(w, "\n%s\n", section.Title)
		}
		for _, item := range section.Items {
			fmt.Fprintf(w, "  - %s\n", item)
		}
	}
}

// findingsWithIDs lists the carried work last, with the ids that take it up or dismiss it.
func findingsWithIDs(r stats.Report) []stats.Section {
	own := stats.Section{Title: "Carried work", Items: immutable.Map(r.OwnItems(), func(item sprints.OpenItem) string {
		return templates.Line(item.Text) + " [" + item.ID + "]"
	})}
	earlier := stats.Section{Title: "Still open from earlier sprints", Items: immutable.Map(r.StillOpen, func(item sprints.OpenItem) string {
		return templates.Line(item.String())
	})}
	r.Carried = nil
	return append(r.Findings(), own, earlier)
}

func printFigures(w io.Writer, f stats.Report) {
	audit, stopped := "none", ""
	if f.Audit != "" {
		audit = fmt.Sprintf("%s, after %s", f.Audit, text.Count(f.AuditRounds, "round"))
	}
	if f.Waiting > 0 {
		stopped = fmt.Sprintf(", and %s stopped", f.Waiting)
	}
	table := NewTable(w)
	fmt.Fprintf(table, "Landed:\t%s\n", f.Landed)
	fmt.Fprintf(table, "First pass:\t%s\n", f.FirstPass)
	fmt.Fprintf(table, "Audit:\t%s\n", audit)
	fmt.Fprintf(table, "Cost:\t%s, against an estimate of $%.2f and a budget of $%.2f\n", f.Cost, f.EstimateUSD, f.BudgetUSD)
	fmt.Fprintf(table, "Time:\t%s%s\n", f.Working(), stopped)
	fmt.Fprintf(table, "Critical path:\t%s\n", f.CriticalPath)
	fmt.Fprintf(table, "Reopenings:\t%s\n", cmp.Or(f.Causes(), "none"))
	fmt.Fprintf(table, "Missing verdicts:\t%d\n", f.MissingVerdicts)
	fmt.Fprintf(table, "Conflicts:\t%d\n", f.Conflicts)
	fmt.Fprintf(table, "Flaky checks:\t%s\n", cmp.Or(f.Flakes(), "none"))
	_ = table.Flush()
}

func printCosts(w io.Writer, f stats.Report) {
	table := NewTable(w)
	if len(f.Stories) > 0 {
		fmt.Fprintln(table, "\nSTORY\tSTATE\tATTEMPTS\tTIME\tCOST\tESTIMATE\tTITLE")
	}
	for _, s := range f.Stories {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t$%.2f\t%s\n", s.ID, s.State, s.Attempts, s.Time, s.Cost, s.EstimateUSD, text.Clip(s.Title, 50))
	}
	if len(f.Roles) > 0 {
		fmt.Fprintln(table, "\nROLE\tCALLS\tFAILED\tNO VERDICT\tAGENT TIME\tCOST")
	}
	for _, r := range f.Roles {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\n", r.Role, r.Cost.Calls, r.FailedCalls, r.MissingVerdicts, r.Cost.AgentTime, r.Cost)
	}
	_ = table.Flush()
}

// Summary says what a closed sprint delivered, and how to read, check and merge it.
func Summary(w io.Writer, state sprints.State, work summary.Summary, branches inspect.Branches) {
	audit := state.Audit()
	fmt.Fprintf(w, "\n%s is closed: %s\n\n", state.ID, state.Title())
	table := NewTable(w)
	for _, story := range state.Stories {
		how := text.Count(len(story.Criteria), "criterion") + ", " + text.Count(story.Attempts(), "attempt")
		if story.Dropped {
			how = "dropped"
		} else if completion := story.Completion(); completion != sprints.ByMerge {
			how += ", " + string(completion)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", story.ID, text.Clip(story.Title, 60), how)
	}
	_ = table.Flush()
	printCriteria(w, state)
	printWork(w, state.ID, work)

	fmt.Fprintf(w, "\nAudit:  %s\n", audit.Verdict)
	fmt.Fprintf(w, "Cost:   %s, in %s\n", Spending(state), config.Duration(state.Updated.Sub(state.Began)))
	fmt.Fprintf(w, "Branch: %s\nTag:    %s\n", state.Branch, state.Tag().Name)
	if unread := unread(state); unread > 0 {
		fmt.Fprintf(w, "Inbox:  %s: see `scrum inbox`\n", text.Count(unread, "message"))
	}
	for _, m := range state.Messages.Unread() {
		fmt.Fprintf(w, "Note:   The %s never read your message %d: it had no further call.\n", m.To, m.ID)
	}
	for _, notice := range state.Notices {
		fmt.Fprintf(w, "Note:   %s\n", notice)
	}

	printNextSteps(w, state, branches)
}

// PullSummary ends a journal that is about someone's pull request.
func PullSummary(w io.Writer, state sprints.State) {
	pull := state.Pull("")
	fmt.Fprintln(w)
	printPull(w, pull)
	fmt.Fprintf(w, "Cost: %s\n", Spending(state))
}

// printPull says how a pull request stands.
func printPull(w io.Writer, pull sprints.Pull) {
	how := map[sprints.PullOutcome]string{sprints.PullReady: "green, approved and not merged", sprints.PullMerged: "merged", sprints.PullReviewed: "reviewed"}
	fmt.Fprintf(w, "%s is %s.\n", pull.URL, how[pull.Outcome])
	if pull.Note != "" {
		fmt.Fprintln(w, pull.Note)
	}
}
