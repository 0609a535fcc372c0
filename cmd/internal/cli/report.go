package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/templates"
)

func newReport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [sprint|tag]",
		Short: "Print a sprint's figures, lessons and carried work",
		Long: `Print what a sprint took, what went back and why, what it learned and what it left.
It costs nothing, and works on a running sprint, and on a closed one in a plain clone.`,
		Example: `  scrum report
  scrum report --html report.html
  scrum report v-sprint-3-close --json`,
		Args: takes(0, 1, "name one sprint or tag at most"),
	}
	addSprintFlag(cmd, usualSprint)
	asJSON := jsonFlag(cmd)
	html := cmd.Flags().String("html", "", "write one self-contained page to this `file` (- is stdout)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("html") && (*asJSON || *html == "" || *html == "--json") {
			return errors.New("--html takes the name of a file, and no --json")
		}
		name, err := sprintNamed(cmd, args)
		if err != nil {
			return err
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			past, err := reports.Report(cmd.Context(), repo, name)
			if err != nil {
				return err
			}
			if *html != "" {
				return a.writePage(cmd.Context(), repo, past, *html)
			}
			if *asJSON {
				return a.printJSON(past.Report)
			}
			printReport(a.stdout, past.Report)
			return nil
		})
	}
	return cmd
}

func printReport(w io.Writer, r stats.Report) {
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
		audit = fmt.Sprintf("%s, after %s", f.Audit, templates.Count(f.AuditRounds, "round"))
	}
	if f.Waiting > 0 {
		stopped = fmt.Sprintf(", and %s stopped", f.Waiting)
	}
	table := newTable(w)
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
	table := newTable(w)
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
