package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

func newConfig(a *app) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "config",
		Short:   "Write a configuration, or show the one in effect",
		Example: "  scrum config init\n  scrum config show",
	}, newConfigInit(a), newConfigShow(a))
}

func newConfigInit(a *app) *cobra.Command {
	var opts setup.InitOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented configuration from what is detected",
		Long:  "Write a commented " + config.Path + " from what is detected. No file is ever replaced.",
		Example: `  scrum config init
  scrum config init --user --agent codex
  scrum config init --skill`,
		Args: takes(0, 0, "init takes no argument"),
	}
	user := cmd.Flags().Bool("user", false, "write your own files, for all projects, instead of this project's")
	cmd.Flags().StringVar(&opts.Agent, "agent", "", "the default `agent` (default: the only one installed)")
	cmd.Flags().BoolVar(&opts.Skill, "skill", false, "also write a /scrum command for Claude Code")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write := func(repo *gitops.Repository) error {
			files, err := setup.InitConfig(cmd.Context(), repo, opts)
			if err != nil {
				return err
			}
			return a.tellWritten(files, *asJSON)
		}
		if *user {
			return write(nil)
		}
		return a.inRepository(cmd.Context(), write)
	}
	return cmd
}

func (a *app) tellWritten(files []setup.Written, asJSON bool) error {
	if last := files[len(files)-1]; last.Kept && files[0].Kept {
		return sprints.Refusal(last.Path + " exists already: edit it, or remove it to start afresh")
	}
	if asJSON {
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

type configJSON struct {
	Settings []setup.Setting `json:"settings"`
	Routes   []routeJSON     `json:"routes"`
	Lacks    []string        `json:"lacks"`
}

type routeJSON struct {
	Role   roles.Role `json:"role"`
	Agent  string     `json:"agent"`
	Model  string     `json:"model"`
	Effort string     `json:"effort"`
}

func newConfigShow(a *app) *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Print what a new sprint would run with, and where each value comes from",
		Example: "  scrum config show\n  scrum config show --agent codex --json",
		Args:    takes(0, 0, "show takes no argument"),
	}
	addSettingFlags(cmd, &flags)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error {
			effective, err := setup.ShowConfig(cmd.Context(), repo, flags)
			if err != nil {
				return err
			}
			if !*asJSON {
				return a.printConfig(effective)
			}
			shown := configJSON{Settings: effective.Settings, Lacks: immutable.OrEmpty(effective.Lacks)}
			for _, role := range roles.All() {
				route := effective.Config.RouteOf(role)
				shown.Routes = append(shown.Routes, routeJSON{role, route.Name, route.Agent.Model, route.Agent.Effort})
			}
			return a.printJSON(shown)
		})
	}
	return cmd
}

func (a *app) printConfig(effective setup.Effective) error {
	// The table is written in one piece, since stdout takes only whole characters.
	var text bytes.Buffer
	table := output.NewTable(&text)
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
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := text.WriteTo(a.stdout)
	for _, lack := range effective.Lacks {
		fmt.Fprintf(a.stderr, "A sprint cannot run yet: %s.\n", lack)
	}
	return err
}
