package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

func newConfig(a *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "config",
		Short:   "Write a configuration, or show the one in effect",
		Example: "  scrum config init\n  scrum config show",
	}, newConfigInit(a), newConfigShow(a))
}

// noAgentName is the value of an --agent without one. No agent can have that name.
const noAgentName = "?"

func newConfigInit(a *app) *cobra.Command {
	var opts setup.InitOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented configuration from what is detected",
		Long: "Write a commented " + config.Path + " from what is detected. No file is ever replaced.\n\n" +
			"With --agent and no name, one agent call works out the project's checks first. They are\n" +
			"remembered for this repository if they pass, and fail when the tests are broken.",
		Example: `  scrum config init
  scrum config init --agent
  scrum config init --user --agent codex
  scrum config init --skill`,
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		// A flag whose value is optional leaves the name in "--agent codex" as an argument.
		if opts.Agent == noAgentName && len(args) == 1 {
			opts.Agent, args = args[0], nil
		} else if opts.Agent == noAgentName {
			opts.Agent, opts.Onboard = "", true
		}
		return argCount(0, 0, "init takes no argument")(cmd, args)
	}
	user := cmd.Flags().Bool("user", false, "write your own files, for all projects, instead of this project's")
	cmd.Flags().StringVar(&opts.Agent, "agent", "", "the default `agent` (default: the only one installed); without a name, have it work out the checks")
	cmd.Flags().Lookup("agent").NoOptDefVal = noAgentName
	cmd.Flags().BoolVar(&opts.Skill, "skill", false, "also write a /scrum command for Claude Code")
	addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write := func(repo *gitops.Repository) error {
			files, err := setup.InitConfig(cmd.Context(), repo, opts)
			if err != nil {
				return err
			}
			return a.printWritten(files, opts.Onboard)
		}
		opts.Note = a.note
		if *user && opts.Onboard {
			return errors.New("--agent needs a name with --user, as in --agent codex")
		} else if *user {
			return write(nil)
		}
		return a.inRepository(cmd.Context(), write)
	}
	return cmd
}

func (a *app) printWritten(files []setup.Written, onboarded bool) error {
	if last := files[len(files)-1]; last.Kept && files[0].Kept && !onboarded {
		return sprints.Refusal(last.Path + " exists already: edit it, or remove it to start over")
	}
	if a.asJSON {
		return a.printJSON(map[string][]setup.Written{"files": files})
	}
	for _, file := range files {
		if file.Kept {
			fmt.Fprintf(a.stdout, "Kept %s as it is.\n", file.Path)
		} else {
			fmt.Fprintf(a.stdout, "Wrote %s.\n", file.Path)
		}
	}
	return nil
}

func newConfigShow(a *app) *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Print what a new sprint would run with, and where each value comes from",
		Example: "  scrum config show\n  scrum config show --agent codex --json",
		Args:    argCount(0, 0, "show takes no argument"),
	}
	addSettingFlags(cmd, &flags)
	addJSONFlag(cmd)
	return a.onRepository(cmd, func(ctx context.Context, repo *gitops.Repository, _ []string) error {
		effective, err := setup.ShowConfig(ctx, repo, flags)
		if err != nil {
			return err
		}
		if a.asJSON {
			return a.printJSON(effective)
		}
		return a.printConfig(effective)
	})
}

func (a *app) printConfig(effective setup.Effective) error {
	table := output.NewTable(a.stdout)
	values := json.NewEncoder(table)
	values.SetEscapeHTML(false)
	fmt.Fprintln(table, "KEY\tFROM\tVALUE")
	for _, setting := range effective.Settings {
		fmt.Fprintf(table, "%s\t%s\t", setting.Key, setting.Origin)
		if err := values.Encode(setting.Value); err != nil {
			return err
		}
	}
	fmt.Fprintln(table, "\nROLE\tAGENT, MODEL AND EFFORT")
	for _, role := range roles.All() {
		fmt.Fprintf(table, "%s\t%s\n", role, cmp.Or(effective.Config.RouteOf(role).String(), "none"))
	}
	err := table.Flush()
	for _, missing := range effective.Missing {
		fmt.Fprintf(a.stderr, "A sprint cannot run yet: %s.\n", missing)
	}
	return err
}

func newTemplate(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "template [template]",
		Short: "List the prompts and documents, or print one to customise",
		Long:  "List the built-in prompts and documents, or print one. A file of the same name\nunder " + templates.Dir + " replaces it.",
		Example: `  mkdir -p .scrum/templates/prompts
  scrum template prompts/critic.md > .scrum/templates/prompts/critic.md`,
		Args: argCount(0, 1, "name one template at most"),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				fmt.Fprintln(a.stdout, strings.Join(templates.Names(), "\n"))
				return nil
			}
			text, err := templates.Builtin(args[0])
			fmt.Fprint(a.stdout, text)
			return err
		},
	}
}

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
		Args: argCount(0, 0, "doctor takes no argument"),
	}
	addJSONFlag(cmd)
	cmd.Flags().BoolVar(&opts.SkipChecks, "skip-checks", false, "do not run the project's checks")
	addRouteFlags(cmd, &opts.Flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var findings []setup.Diagnosis
		problems := 0
		opts.Report = func(d setup.Diagnosis) {
			findings = append(findings, d)
			if d.Health == setup.Fault {
				problems++
			}
			if !a.asJSON && cmd.Context().Err() == nil {
				a.printDiagnosis(d)
			}
		}
		opts.Note = a.note
		setup.Doctor(cmd.Context(), a.dir, opts)
		switch err := cmd.Context().Err(); {
		case err != nil:
			return err
		case a.asJSON:
			if err := a.printJSON(doctorJSON{problems == 0, findings}); err != nil {
				return err
			}
		case problems == 0:
			fmt.Fprintln(a.stdout, "\nA sprint can run.")
		default:
			fmt.Fprintf(a.stdout, "\n%s would keep a sprint from running.\n", text.Count(problems, "fault"))
		}
		if problems > 0 {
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
