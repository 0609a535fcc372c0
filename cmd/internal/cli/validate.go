package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/templates"
)

func newValidate(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Show how a report or a backlog is read",
		Args:  cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to validate: `scrum validate report --role ROLE FILE` or `scrum validate backlog FILE`")
		},
	}
	asJSON := cmd.PersistentFlags().Bool("json", false, "print JSON")

	reportCmd := &cobra.Command{
		Use:     "report --role ROLE FILE",
		Short:   "Read the closing line of an agent's report (- is stdin)",
		Example: "  scrum validate report --role critic review.md",
		Args:    takes(1, 1, "give one file, or - for stdin"),
	}
	role := reportCmd.Flags().String("role", "", "the `name` after RESULT_, such as verifier or implementer-US-1")
	reportCmd.RunE = func(_ *cobra.Command, args []string) error { return a.validateReport(args[0], *role, *asJSON) }

	cmd.AddCommand(reportCmd, &cobra.Command{
		Use:     "backlog FILE",
		Short:   "Read the stories of a backlog (- is stdin)",
		Example: "  scrum validate backlog stories.md",
		Args:    takes(1, 1, "give one file, or - for stdin"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.validateBacklog(args[0], *asJSON) },
	})
	return cmd
}

// invalid reports why a file cannot be used.
func (a *app) invalid(cause, message string, asJSON bool) error {
	if !asJSON {
		return sprints.Refusal(message)
	}
	fmt.Fprintf(a.stderr, "scrum: %s\n", message)
	return cmp.Or(a.printJSON(struct {
		Error string `json:"error"`
	}{cause}), errReported)
}

func (a *app) validateReport(file, role string, asJSON bool) error {
	const advice = "give --role the name after RESULT_, such as verifier or implementer-US-1"
	if role == "" {
		return errors.New("the role is missing: " + advice)
	}
	if !report.Known(role) {
		return fmt.Errorf("%q is no role: %s", role, advice)
	}
	data, err := a.readInput(file, sprints.MaxReport)
	if err != nil {
		return err
	}
	if len(data) <= sprints.MaxReport {
		if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
			return err
		}
	}
	return a.showReport(string(data), role, asJSON)
}

func (a *app) showReport(text, role string, asJSON bool) error {
	line, err := report.Closing(text, role)
	if problem, ok := errors.AsType[report.Problem](err); ok {
		return a.invalid(string(problem), problem.Explain(), asJSON)
	}
	var votes []voteReading
	if sprints.Role(role) == sprints.LeanPanel {
		if votes, err = readVotes(text); err != nil {
			return a.invalid("missing-vote", "The report lacks a vote: "+err.Error()+".", asJSON)
		}
	}
	if asJSON {
		return a.printJSON(struct {
			Verdict sprints.Verdict   `json:"verdict"`
			Fields  map[string]string `json:"fields"`
			Votes   []voteReading     `json:"votes,omitempty"`
		}{line.Verdict, line.Fields, votes})
	}
	fmt.Fprintln(a.stdout, line.Verdict)
	for _, key := range slices.Sorted(maps.Keys(line.Fields)) {
		fmt.Fprintf(a.stdout, "  %s=%s\n", key, line.Fields[key])
	}
	for _, vote := range votes {
		fmt.Fprintf(a.stdout, "  %s %s confidence=%v\n", vote.Aspect, vote.Verdict, vote.Confidence)
	}
	return nil
}

type voteReading struct {
	Aspect     string          `json:"aspect"`
	Verdict    sprints.Verdict `json:"verdict"`
	Confidence float64         `json:"confidence"`
}

func readVotes(text string) (readings []voteReading, _ error) {
	votes, err := report.Votes(text)
	for _, vote := range votes {
		readings = append(readings, voteReading{vote.Role.Aspect(), vote.Verdict, float64(vote.Confidence) / float64(sprints.Certain)})
	}
	return readings, err
}

type backlogReading struct {
	Stories  []storyReading    `json:"stories"`
	Dropped  []sprints.StoryID `json:"dropped"`
	Warnings []string          `json:"warnings"`
}

type storyReading struct {
	ID        sprints.StoryID   `json:"id"`
	Title     string            `json:"title"`
	Kind      sprints.Kind      `json:"kind"`
	Criteria  int               `json:"ac_count"`
	DependsOn []sprints.StoryID `json:"depends_on"`
	External  []sprints.StoryID `json:"external_depends_on"`
}

func (a *app) validateBacklog(file string, asJSON bool) error {
	data, err := a.readInput(file, sprints.MaxBacklog)
	if err != nil {
		return err
	}
	parsed, err := backlog.Parse(data)
	if fault, ok := errors.AsType[*backlog.Error](err); ok {
		return a.invalid(string(fault.Cause), fault.Error(), asJSON)
	} else if err != nil {
		return err
	}
	reading := backlogReading{Stories: []storyReading{}, Dropped: orEmpty(parsed.Dropped), Warnings: orEmpty(backlog.Faults(parsed))}
	for _, s := range parsed.Stories {
		reading.Stories = append(reading.Stories, storyReading{s.ID, s.Title, s.Kind, len(s.Criteria), orEmpty(s.DependsOn), orEmpty(s.External)})
	}
	for _, warning := range reading.Warnings {
		fmt.Fprintf(a.stderr, "warning: `scrum run` would refuse this: %s\n", warning)
	}
	if asJSON {
		return a.printJSON(reading)
	}
	table := newTable(a.stdout)
	for _, s := range reading.Stories {
		after := ""
		if all := slices.Concat(s.DependsOn, s.External); len(all) > 0 {
			after = ", after " + view.Join(all)
		}
		fmt.Fprintf(table, "%s\t%s\t%s, %s%s\n", s.ID, templates.Clip(s.Title, 60), s.Kind, templates.Count(s.Criteria, "criterion"), after)
	}
	for _, id := range reading.Dropped {
		fmt.Fprintf(table, "%s\t\tdropped\n", id)
	}
	return table.Flush()
}
