// Package cli turns arguments into calls, with a file for each family of commands.
// Progress goes to stderr, and results to stdout.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// The exit codes.
const (
	exitDone    = 0
	exitBlocked = 1
	exitError   = 2
)

// errReported is a refusal or a stop that the command has already explained.
var errReported = errors.New("reported")

// Main runs the command line, and returns the exit code. The fleet is nil unless the program is scrum-fleet.
func Main(fleet *Fleet) int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	// A closed pipe, as in `scrum … | head`, must not kill a driver.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	app := &app{console: newConsole(ctx, os.Stdin, os.Stdout, os.Stderr), dir: ".", fleet: fleet}
	app.asJSON = asksForJSON(os.Args[1:])
	err := newRoot(app).ExecuteContext(ctx)
	app.screen.hide()
	app.printReceipt(ctx, err)
	if err == nil {
		return exitDone
	}
	if errors.Is(err, errReported) {
		return exitBlocked
	}
	fmt.Fprintf(app.stderr, "scrum: %v\n", err)
	if sprints.IsRefusal(err) {
		return exitBlocked
	}
	return exitError
}

func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		// The user ran it under nohup, to outlast the terminal.
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// release overrides the module's version. A release build sets it with -ldflags=-X.
var release string

// Version is that of the module from which the program was built.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// app is what every command works with.
type app struct {
	console
	// dir is where the repository is looked for.
	dir string
	// asJSON means that --json was given.
	asJSON  bool
	receipt receipt
	// fleet is nil unless the program is scrum-fleet.
	fleet *Fleet
}

// Tree returns the commands, for the manual and the completion scripts to describe. It cannot be executed.
func Tree() *cobra.Command { return newRoot(&app{}) }

func newRoot(a *app) *cobra.Command {
	var flags runFlags
	root := &cobra.Command{
		Use:   `scrum "<goal>"`,
		Short: "Take a goal to an audited, tagged git branch",
		Long: `scrum runs a sprint with your coding agents: planning, implementers in parallel
worktrees, verification, review, an adversarial audit, a retro and a close tag.
Your checkout is never touched.

A goal in quotes is short for "scrum run", and takes its flags.`,
		Example: `  scrum demo               # a whole sprint with scripted agents, for free
  scrum doctor             # can a sprint run in this repository?
  scrum "add CSV export"   # run one
  scrum status             # where it stands, and what it needs from you`,
		Version:                    Version(),
		Args:                       cobra.ArbitraryArgs,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			a.routeOutput(cmd)
			if err := a.refuseJobs(cmd, args); err != nil {
				return err
			}
			return a.joinFleet(cmd)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && cmd.Flags().NFlag() == 0 {
				return cmd.Help()
			}
			if len(args) > 0 && isWord(args[0]) {
				return unknownCommand(cmd, args)
			}
			return a.run(cmd, args, flags)
		},
	}
	flags.add(root)
	root.SetGlobalNormalizationFunc(renameFlag)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetUsageFunc(printUsage)
	root.PersistentFlags().BoolP("help", "h", false, "print this help")
	root.PersistentFlags().Lookup("help").Hidden = true
	root.Flags().BoolP("version", "v", false, "print the version")
	root.SetVersionTemplate("scrum {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if args := cmd.Flags().Args(); cmd == root && len(args) > 0 && isWord(args[0]) {
			return unknownCommand(cmd, args[:1])
		}
		return explainFlagError(cmd, err)
	})
	cobra.EnableCommandSorting = false
	a.offerJSON(root)
	addCommands(root, a)
	a.offerCompletion(root)
	return root
}

// addCommands lists them as the help does: what a newcomer needs comes first.
func addCommands(root *cobra.Command, a *app) {
	addGroup(root, "Start here:", newCheck(a), newDemo(a), newDoctor(a), newRun(a), newStatus(a), newWatch(a), newAnswer(a), newResume(a))
	addGroup(root, "Before you merge:", newRevise(a), newUpdate(a))
	addGroup(root, "See what happened:",
		newList(a), newShow(a), newDiff(a), newLogs(a), newReport(a), newVerify(a), newWhy(a), newEvents(a), newCompileReport(a), newRetro(a), newTune(a))
	addGroup(root, "Steer a sprint:",
		newPause(a), newAbort(a), newLane(a), newDispatch(a), newReroute(a), newRebindSpec(a), newSend(a), newInbox(a), newAccept(a), newDecline(a))
	addGroup(root, "GitHub and other machines:", newPR(a), newWatcherState(a), newReconcilePR(a), newSync(a), newWorker(a))
	addGroup(root, "Phases, gates and master plans:",
		newInit(a), newStart(a), newApprove(a), newEdit(a), newPhase(a), newTrust(a), newMeasure(a), newIterate(a), newQA(a), newFeature(a),
		newFork(a), newArchive(a), newMasterPlan(a))
	addGroup(root, "Set up and tidy up:",
		newConfig(a), newTemplate(a), newValidate(a), newCompletion(a), newSalvage(a), newCleanup(a), newCleanupStatus(a))
	root.AddCommand(append(unitCommands(a), newDemoAgent(a))...)
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// inRepository runs a command's body in the repository that holds the working directory.
func (a *app) inRepository(ctx context.Context, body func(*gitops.Repository) error) error {
	repo, err := gitops.OpenProject(ctx, a.dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	return body(repo)
}

// refuseJobs keeps a repository's agents and checks from every command that is not open to them.
func (a *app) refuseJobs(cmd *cobra.Command, args []string) error {
	if allowedInJobs(cmd, args) {
		return nil
	}
	return steer.RequireUser(cmd.Context(), a.dir)
}

// allowedInJobs reports whether a command, as it was given, changes and starts
// nothing in the repository. Only the user may run one that is not listed here.
func allowedInJobs(cmd *cobra.Command, args []string) bool {
	on := func(flag string) bool {
		value, _ := cmd.Flags().GetBool(flag)
		return value
	}
	switch _, name, _ := strings.Cut(cmd.CommandPath(), " "); name {
	case "status", "list", "diff", "logs", "show", "report", "why", "events", "compile-report", "inbox", "watcher-state", "cleanup-status",
		"feature", "feature list", "config show", "template", "validate backlog", "validate report":
		return true
	case "help", "completion", cobra.ShellCompRequestCmd, "config", "lane", "pr", "validate":
		// These print help or completions.
		return true
	case "demo", demoAgentCommand:
		// The demo makes a repository of its own.
		return true
	case "check":
		// It refuses a job itself, since its exit 1 says that a change does not hold.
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
