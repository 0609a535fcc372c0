package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

func newValidateReport(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report <file> --role <role>",
		Short:   "Read the closing line of an agent's report (- is stdin)",
		Example: "  scrum validate report review.md --role critic",
		Args:    takes(1, 1, "give one file, or - for stdin"),
	}
	role := cmd.Flags().String("role", "", "the `role` as it stands after RESULT_, such as verifier or implementer-US-1")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.validateReport(args[0], *role, *asJSON) }
	return cmd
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
		data = []byte(text.Normalize(data))
	}
	return a.showReport(string(data), role, asJSON)
}

func (a *app) showReport(text, role string, asJSON bool) error {
	line, err := report.Closing(text, role)
	if problem, ok := errors.AsType[report.Problem](err); ok {
		return a.invalid(string(problem), problem.Explain(), asJSON)
	}
	var votes []voteReading
	if roles.Role(role) == roles.LeanPanel {
		if votes, err = readVotes(text); err != nil {
			return a.invalid("missing-vote", "The report lacks a vote: "+err.Error()+".", asJSON)
		}
	}
	if asJSON {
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

func readVotes(text string) (readings []voteReading, _ error) {
	votes, err := report.Votes(roles.Panel(), text)
	for _, vote := range votes {
		readings = append(readings, voteReading{vote.Role.Aspect(), vote.Verdict, vote.Confidence})
	}
	return readings, err
}
