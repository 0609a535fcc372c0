package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/cmd/internal/web"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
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
	addJSONFlag(cmd)
	html := cmd.Flags().String("html", "", "write one self-contained page to this `file` (- is stdout)")
	return a.onName(cmd, usualSprint, func(ctx context.Context, repo *gitops.Repository, name string) error {
		if cmd.Flags().Changed("html") && (a.asJSON || *html == "" || *html == "--json") {
			return errors.New("--html takes the name of a file, and no --json")
		}
		past, err := reports.Report(ctx, repo, name)
		if err != nil {
			return err
		}
		if *html != "" {
			return a.writePage(ctx, repo, past, *html)
		}
		return show(a, past.Report, output.Report)
	})
}

// writePage writes a sprint's report as a page, to a file or for "-" to stdout.
func (a *app) writePage(ctx context.Context, repo *gitops.Repository, past reports.Past, file string) error {
	page := web.Page{Report: past.Report}
	if past.Journal.ID != "" {
		sprint := overview.Of(past.Journal, past.Status == sprints.StatusRunning, time.Now())
		page.Sprint = new(view.Show(sprint, view.CommandsFor(ctx, repo, sprint.ID)))
	}
	html, err := page.HTML()
	if err != nil {
		return err
	}
	if file == "-" {
		_, err = a.stdout.Write(html)
		return err
	}
	if err := os.WriteFile(file, html, 0o644); err != nil {
		return fmt.Errorf("write the page: %w", err)
	}
	fmt.Fprintf(a.stderr, "The report of %s is in %s.\n", past.Sprint, file)
	return nil
}

func newCompileReport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compile-report [sprint]",
		Short: "Print a sprint's evidence as JSON",
		Long: `Print a sprint's evidence as JSON: every lane with its criteria, rounds and verdicts,
and the audits, merges, decisions and events. It reads the journal, and judges nothing.`,
		Example: "  scrum compile-report --limit 50 > evidence.json",
	}
	limit := cmd.Flags().Int("limit", 50, "keep the latest items, up to this `number`, of each history")
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		if *limit < 1 {
			return errors.New("--limit needs a number above 0")
		}
		sprint, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		return a.printJSON(sprint.Evidence(*limit))
	})
}
