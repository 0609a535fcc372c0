package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/internal/text"
)

type doctorJSON struct {
	OK       bool              `json:"ok"`
	Findings []setup.Diagnosis `json:"findings"`
}

func newDoctor(a *app) *cobra.Command {
	var opts setup.DoctorOptions
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check all that a sprint needs, and give the fix for each fault",
		Long: `Check git, your identity, the configuration, each agent and its login, the
sandbox, disk space and GitHub, and run the checks on a clean checkout. It calls
no model. It exits 1 if a fault would keep a sprint from running.`,
		Example: `  scrum doctor
  scrum doctor --agent codex --skip-checks --json`,
		Args: takes(0, 0, "doctor takes no argument"),
	}
	asJSON := jsonFlag(cmd)
	cmd.Flags().BoolVar(&opts.SkipChecks, "skip-checks", false, "do not run the project's checks")
	addRouteFlags(cmd, &opts.Flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var findings []setup.Diagnosis
		faults := 0
		opts.Tell = func(d setup.Diagnosis) {
			if findings = append(findings, d); d.Health == setup.Fault {
				faults++
			}
			if !*asJSON && cmd.Context().Err() == nil {
				a.printDiagnosis(d)
			}
		}
		setup.Doctor(cmd.Context(), a.dir, opts)
		switch err := cmd.Context().Err(); {
		case err != nil:
			return err
		case *asJSON:
			if err := a.printJSON(doctorJSON{faults == 0, findings}); err != nil {
				return err
			}
		case faults == 0:
			fmt.Fprintln(a.stdout, "\nA sprint can run.")
		default:
			fmt.Fprintf(a.stdout, "\n%s would keep a sprint from running.\n", text.Count(faults, "fault"))
		}
		if faults > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}

func (a *app) printDiagnosis(d setup.Diagnosis) {
	const margin = "\n         "
	text := strings.TrimSpace(d.Detail)
	if d.Fix != "" {
		text += "\nFix: " + d.Fix
	}
	fmt.Fprintf(a.stdout, "%-8s %s: %s\n", d.Health, d.Subject, strings.ReplaceAll(text, "\n", margin))
}
