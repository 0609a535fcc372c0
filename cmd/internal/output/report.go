package output

import (
	"cmp"
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/templates"
)

// Report writes a sprint's figures, findings and lessons.
func Report(w io.Writer, r stats.Report) {
	fmt.Fprintf(w, "%s is %s: %s\n\n", r.Sprint, r.Status, templates.Line(r.Goal))
	printFigures(w, r.Figures)
	printCosts(w, r.Figures)

	lessons := stats.Section{Title: "Lessons"}
	for _, lesson := range r.Lessons {
		lessons.Items = append(lessons.Items, lesson.String())
	}
	for _, section := range append(r.Findings(), lessons) {
		if len(section.Items) > 0 {
			fmt.Fprintf(w, "\n%s\n", section.Title)
		}
		for _, item := range section.Items {
			fmt.Fprintf(w, "  - %s\n", item)
		}
	}
}

func printFigures(w io.Writer, f stats.Figures) {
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

func printCosts(w io.Writer, f stats.Figures) {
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
