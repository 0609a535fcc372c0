package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
	"github.com/scrum-cli/scrum/sprints/stats"
)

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

Exits 1 where the agent gave no report. The figures are printed all the same.`,
		Example: `  scrum retro
  scrum retro v-sprint-3-close --no-agent
  scrum retro --since 30d > retro.md`,
		Args: takes(0, 1, "name one sprint or tag at most"),
	}
	opts := reports.RetroOptions{Note: ceremonies.Watcher{Note: a.note}.Note}
	addSprintFlag(cmd, usualSprint)
	cmd.Flags().StringVar(&opts.Since, "since", "", sinceUsage)
	cmd.Flags().BoolVar(&opts.NoAgent, "no-agent", false, "give the figures alone, which costs nothing")
	addSettingFlags(cmd, &opts.Flags)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if opts.Name, err = sprintNamed(cmd, args); err != nil {
			return err
		}
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			retro, err := reports.Retro(cmd.Context(), repo, opts)
			if err != nil {
				return err
			}
			if *asJSON {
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
	return cmd
}
