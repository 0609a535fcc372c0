package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
)

// refuseJobs keeps a repository's agents and checks from every command that is not open to them.
func (a *app) refuseJobs(cmd *cobra.Command, args []string) error {
	if openToJobs(cmd, args) {
		return nil
	}
	return steer.RequireUser(cmd.Context(), a.dir)
}

// openToJobs reports whether a command, as it was given, changes and starts
// nothing in the repository. One that is not listed here is the user's alone.
func openToJobs(cmd *cobra.Command, args []string) bool {
	on := func(flag string) bool {
		value, _ := cmd.Flags().GetBool(flag)
		return value
	}
	switch _, name, _ := strings.Cut(cmd.CommandPath(), " "); name {
	case "status", "list", "diff", "logs", "report", "why", "events", "compile-report", "inbox", "watcher-state", "cleanup-status",
		"feature", "feature list", "config show", "template", "validate backlog", "validate report":
		return true
	case "help", "completion", cobra.ShellCompRequestCmd, "config", "lane", "pr", "validate":
		// These print help or completions.
		return true
	case "demo", demoAgentCommand:
		// The demo makes a repository of its own.
		return true
	case "send", "watch":
		// A job sends to its outbox. The journal refuses any other message, and the board's actions.
		return true
	case "":
		return len(args)+cmd.Flags().NFlag() == 0
	case "doctor":
		return on("skip-checks")
	case "master-plan":
		return on("dry-run")
	case "retro":
		return on("no-agent")
	case "salvage":
		return on("list")
	case "trust":
		return !cmd.Flags().Changed("to")
	case "tune":
		return len(args) == 0
	case "verify":
		return !on("rerun")
	default:
		return false
	}
}
