package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func newValidate(a *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "validate",
		Short:   "Show how a report or a backlog is read",
		Example: "  scrum validate backlog stories.md\n  scrum validate report review.md --role critic",
	}, newValidateReport(a), newValidateBacklog(a))
}

// invalid reports why a file cannot be used.
func (a *app) invalid(cause, message string) error {
	if !a.asJSON {
		return sprints.Refusal(message)
	}
	fmt.Fprintf(a.stderr, "scrum: %s\n", message)
	return cmp.Or(a.printJSON(map[string]string{"error": cause}), errReported)
}

func newValidateBacklog(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backlog <file>",
		Short:   "Read the stories of a backlog (- is stdin)",
		Example: "  scrum validate backlog stories.md\n  scrum validate backlog backlog/tasks",
		Args:    argCount(1, 1, "give one file, or - for stdin"),
	}
	addJSONFlag(cmd)
	cmd.RunE = a.validateBacklog
	return cmd
}

type backlogReading struct {
	Stories  []storyReading    `json:"stories"`
	Dropped  []backlog.StoryID `json:"dropped"`
	Done     []backlog.StoryID `json:"done"`
	Notices  []string          `json:"notices"`
	Warnings []string          `json:"warnings"`
}

type storyReading struct {
	ID        backlog.StoryID   `json:"id"`
	Title     string            `json:"title"`
	Kind      backlog.Kind      `json:"kind"`
	Criteria  int               `json:"ac_count"`
	DependsOn []backlog.StoryID `json:"depends_on"`
	External  []backlog.StoryID `json:"external_depends_on"`
}

func (a *app) validateBacklog(_ *cobra.Command, args []string) error {
	var parsed backlog.Reading
	data, err := a.readBacklog(args[0])
	if err == nil {
		parsed, err = backlog.Parse(data)
	}
	if fault, ok := errors.AsType[*backlog.Error](err); ok {
		return a.invalid(string(fault.Cause), fmt.Sprintf("%v. %s", err, backlog.SpecAdvice))
	} else if err != nil {
		return err
	}
	reading := backlogReading{
		Stories: []storyReading{}, Dropped: immutable.OrEmpty(parsed.Dropped), Done: immutable.OrEmpty(parsed.Done),
		Notices: immutable.OrEmpty(parsed.Notices), Warnings: immutable.OrEmpty(parsed.Faults()),
	}
	for _, s := range parsed.Stories {
		reading.Stories = append(reading.Stories, storyReading{s.ID, s.Title, s.Kind, len(s.Criteria), immutable.OrEmpty(s.DependsOn), immutable.OrEmpty(s.External)})
	}
	for _, notice := range reading.Notices {
		fmt.Fprintln(a.stderr, notice)
	}
	for _, warning := range reading.Warnings {
		fmt.Fprintf(a.stderr, "warning: `scrum run` would refuse this: %s\n", warning)
	}
	if len(reading.Warnings) > 0 {
		fmt.Fprintln(a.stderr, backlog.SpecAdvice)
	}
	if a.asJSON {
		return a.printJSON(reading)
	}
	table := output.NewTable(a.stdout)
	for _, s := range reading.Stories {
		after := ""
		if all := slices.Concat(s.DependsOn, s.External); len(all) > 0 {
			after = ", after " + text.List(all)
		}
		fmt.Fprintf(table, "%s\t%s\t%s, %s%s\n", s.ID, text.Clip(s.Title, 60), s.Kind, text.Count(s.Criteria, "criterion"), after)
	}
	for _, id := range reading.Dropped {
		fmt.Fprintf(table, "%s\t\tdropped\n", id)
	}
	for _, id := range reading.Done {
		fmt.Fprintf(table, "%s\t\tdone\n", id)
	}
	return table.Flush()
}

func newValidateReport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report <file> --role <role>",
		Short:   "Read the closing line of an agent's report (- is stdin)",
		Example: "  scrum validate report review.md --role critic",
		Args:    argCount(1, 1, "give one file, or - for stdin"),
	}
	role := cmd.Flags().String("role", "", "the `role` as it stands after RESULT_, such as verifier or implementer-US-1")
	addJSONFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.validateReport(args[0], *role) }
	return cmd
}

func (a *app) validateReport(file, role string) error {
	const advice = "give --role the name after RESULT_, such as verifier or implementer-US-1"
	if role == "" {
		return errors.New("the role is missing: " + advice)
	}
	if !report.Known(role) {
		return fmt.Errorf("unknown role %q: %s", role, advice)
	}
	data, err := a.readInput(file, sprints.MaxReport)
	if err != nil {
		return err
	}
	content := string(data)
	if len(data) <= sprints.MaxReport {
		content = text.Normalize(data)
	}
	line, err := report.Closing(content, role)
	if problem, ok := errors.AsType[report.Problem](err); ok {
		return a.invalid(string(problem), problem.Explain())
	}
	var votes []voteReading
	if roles.Role(role) == roles.LeanPanel {
		cast, err := report.Votes(roles.Panel(), content)
		if err != nil {
			return a.invalid("missing-vote", "The report lacks a vote: "+err.Error()+".")
		}
		for _, vote := range cast {
			votes = append(votes, voteReading{vote.Role.Aspect(), vote.Verdict, vote.Confidence})
		}
	}
	if a.asJSON {
		return a.printJSON(struct {
			Verdict verdicts.Verdict  `json:"verdict"`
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
	Aspect     string              `json:"aspect"`
	Verdict    verdicts.Verdict    `json:"verdict"`
	Confidence verdicts.Confidence `json:"confidence"`
}
