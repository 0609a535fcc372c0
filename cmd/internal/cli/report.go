package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/cmd/internal/web"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/roles"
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
  scrum report scrum/sprint-3-close --json`,
		Args: argCount(0, 1, "name one sprint or tag at most"),
	}
	addJSONFlag(cmd)
	html := cmd.Flags().String("html", "", "write one self-contained page to this `file` (- is stdout)")
	return a.onName(cmd, defaultSprint, func(ctx context.Context, repo *gitops.Repository, name string) error {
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
	page := web.Page{Report: past.Report, Summary: a.measured(past.Summary(ctx, repo)), Artifacts: pageArtifacts(ctx, repo)}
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

func pageArtifacts(ctx context.Context, repo *gitops.Repository) *web.Artifacts {
	return &web.Artifacts{Read: func(artifact artifacts.Artifact) ([]byte, error) { return inspect.Artifact(ctx, repo, artifact) }}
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
			return errors.New("--limit must be a number above 0")
		}
		sprint, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		return a.printJSON(sprint.Evidence(*limit))
	})
}

// retroJSON is the JSON of `scrum retro`.
type retroJSON struct {
	Sprints    stats.Series      `json:"sprints"`
	Trends     []stats.Trend     `json:"trends"`
	Candidates []stats.Candidate `json:"tuning_candidates"`
	*sprints.RetroWritten
	// Document is where the retro is kept, as git show takes it.
	Document string `json:"document,omitempty"`
	overview.Cost
}

const sinceUsage = "the first `sprint` to cover, or a close tag, a date (2026-01-31) or an age (14d)"

func newRetro(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retro [sprint|tag]",
		Short: "Write a retro afterwards, of one sprint or of several",
		Long: `Write a retro of a closed, blocked or aborted sprint, as Markdown on stdout. The
program computes the figures, and an agent says what they mean. Its lessons reach
the next sprint. A plain clone is enough, and no branch, tag or file is changed.

Exits 1 if the agent gave no report. The figures are still printed.`,
		Example: `  scrum retro
  scrum retro scrum/sprint-3-close --no-agent
  scrum retro --since 30d > retro.md`,
		Args: argCount(0, 1, "name one sprint or tag at most"),
	}
	opts := reports.RetroOptions{Note: a.note}
	cmd.Flags().StringVar(&opts.Since, "since", "", sinceUsage)
	cmd.Flags().BoolVar(&opts.NoAgent, "no-agent", false, "give the figures alone, which costs nothing")
	addSettingFlags(cmd, &opts.Flags)
	addJSONFlag(cmd)
	return a.onName(cmd, defaultSprint, func(ctx context.Context, repo *gitops.Repository, name string) error {
		opts.Name = name
		retro, err := reports.Retro(ctx, repo, opts)
		if err != nil {
			return err
		}
		if a.asJSON {
			err = a.printJSON(retroJSON{retro.Series, immutable.OrEmpty(retro.Trends()), immutable.OrEmpty(retro.Candidates()), retro.Reading, retro.Kept, overview.CostOf(retro.Spent)})
		} else {
			_, err = fmt.Fprint(a.stdout, retro.Document)
		}
		switch {
		case err != nil || retro.Reading == nil:
			return err
		case retro.Reading.Gap != "":
			return sprints.Refusal("there are only the figures: " + retro.Reading.Gap)
		}
		fmt.Fprintf(a.stderr, "\nThe next sprint gets %s. Cost: %s.\nTo read this again: git show %s\n", text.Count(len(retro.Reading.Lessons), "new lesson"), retro.Spent, retro.Kept)
		return nil
	})
}

func newTune(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune [role]",
		Short: "Propose a change to the prompt of a role that keeps failing",
		Long: `Have an agent propose rules for the prompt of a role that failed twice in one way,
and print them as a diff, with the evidence. Without a role, list such roles.
It looks at the last five sprints.

Only --apply writes, under ` + templates.Dir + `. It takes the proposal that was last
printed for the role, and asks for a new one only if there is none.`,
		Example: `  scrum tune
  scrum tune implementer
  scrum tune implementer --apply`,
		Args: argCount(0, 1, "name one role at most"),
	}
	opts := reports.TuneOptions{Note: a.note}
	cmd.Flags().BoolVar(&opts.Apply, "apply", false, "write the change")
	cmd.Flags().StringVar(&opts.Since, "since", "", sinceUsage)
	addSettingFlags(cmd, &opts.Flags)
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, args []string) error {
		if len(args) == 0 && opts.Apply {
			return errors.New("--apply needs a role: `scrum tune` lists those that are worth tuning")
		}
		if len(args) == 0 {
			return a.listCandidates(ctx, repo, opts.Since)
		}
		opts.Role = roles.Role(args[0])
		proposal, err := reports.Tune(ctx, repo, opts)
		if err != nil {
			return err
		}
		if a.asJSON {
			return a.printJSON(struct {
				reports.Proposal
				overview.Cost
			}{proposal, overview.CostOf(proposal.Spent)})
		}
		printProposal(a.stdout, proposal)
		return nil
	})
}

func (a *app) listCandidates(ctx context.Context, repo *gitops.Repository, since string) error {
	candidates, err := reports.Candidates(ctx, repo, since)
	switch {
	case err != nil:
		return err
	case a.asJSON:
		return a.printJSON(map[string][]stats.Candidate{"candidates": immutable.OrEmpty(candidates)})
	case len(candidates) == 0:
		fmt.Fprintln(a.stdout, "No role has failed twice in one way, so there is nothing to tune.")
		return nil
	}
	table := output.NewTable(a.stdout)
	fmt.Fprintln(table, "ROLE\tTIMES\tFAILURE")
	for _, c := range candidates {
		fmt.Fprintf(table, "%s\t%d\t%s\n", templates.Line(string(c.Role)), c.Count, templates.Line(c.Kind.Meaning()))
	}
	return table.Flush()
}

func printProposal(w io.Writer, p reports.Proposal) {
	if len(p.Candidates) == 0 {
		fmt.Fprintf(w, "The %s has not failed twice in one way, so there is nothing to tune. --since looks further back.\n", p.Role)
		return
	}
	fmt.Fprintln(w, "Evidence")
	for _, exhibit := range p.Evidence {
		fmt.Fprintf(w, "  - %s\n", exhibit)
	}
	fmt.Fprintf(w, "\nThe tuner says\n%s\n", output.Indent(p.Reasoning))
	if p.Diff != "" {
		fmt.Fprintln(w, p.Diff)
	}
	if p.Spent.Calls > 0 {
		fmt.Fprintf(w, "Cost: %s.\n", p.Spent)
	}
	switch {
	case p.Applied:
		fmt.Fprintf(w, "Wrote %s, which the next sprint reads. Commit it to share it.\n", p.Path)
	case len(p.Rules) > 0:
		fmt.Fprintf(w, "Nothing was written. To write this change: scrum tune %s --apply\n", p.Role)
	default:
		fmt.Fprintln(w, "There is nothing new to add to the prompt.")
	}
}
