package cli

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/templates"
)

// app is what every command works with.
type app struct {
	console
	// dir is where the repository is looked for.
	dir     string
	receipt receipt
	// fleet is nil unless the program is scrum-fleet.
	fleet *Fleet
}

// Tree returns the commands, for the manual and the completion scripts to describe. It cannot be executed.
func Tree() *cobra.Command {
	root := newRoot(&app{})
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	return root
}

func newRoot(a *app) *cobra.Command {
	var flags runFlags
	root := &cobra.Command{
		Use:   `scrum "<goal>"`,
		Short: "Take a goal to an audited, tagged git branch",
		Long: `scrum runs a sprint with your coding agents: planning, implementers in parallel
worktrees, verification, review, an adversarial audit, a retro and a close tag.
Your checkout is never touched.`,
		Example: `  scrum "add CSV export"
  scrum status
  scrum demo`,
		Version:                    Version(),
		Args:                       cobra.ArbitraryArgs,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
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
	root.SetVersionTemplate("scrum {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if args := cmd.Flags().Args(); cmd == root && len(args) > 0 && isWord(args[0]) {
			return unknownCommand(cmd, args[:1])
		}
		return explainFlagError(cmd, err)
	})
	cobra.EnableCommandSorting = false
	a.offerJSON(root)
	a.offerFleet(root)
	addGroup(root, "Everyday:", newRun(a), newStatus(a), newWatch(a), newAnswer(a), newApprove(a), newResume(a), newPause(a), newAbort(a), newDemo(a))
	addGroup(root, "See what happened:", newList(a), newLogs(a), newDiff(a), newEvents(a), newReport(a), newRetro(a), newTune(a), newVerify(a), newWhy(a), newCompileReport(a))
	addGroup(root, "Replan, and talk to the agents:", newLane(a), newDispatch(a), newReroute(a), newRebindSpec(a), newSend(a), newInbox(a), newAccept(a), newDecline(a))
	addGroup(root, "GitHub:", newPR(a), newSync(a), newWatcherState(a), newReconcilePR(a))
	addGroup(root, "Phases, gates and master plans:",
		newInit(a), newStart(a), newEdit(a), newPhase(a), newTrust(a), newMeasure(a), newIterate(a), newQA(a), newFeature(a), newFork(a), newArchive(a), newMasterPlan(a))
	addGroup(root, "Set up and tidy up:", newDoctor(a), newConfig(a), newTemplate(a), newValidate(a), newSalvage(a), newCleanup(a), newCleanupStatus(a), newWorker(a))
	root.AddCommand(append(unitCommands(a), newDemoAgent(a))...)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// unspacedScripts write whole sentences without a space.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// isWord reports whether an argument could be a mistyped command, which must never start a paid sprint.
func isWord(arg string) bool {
	return len(strings.Fields(arg)) == 1 && !strings.ContainsFunc(arg, func(r rune) bool { return unicode.In(r, unspacedScripts...) })
}

func unknownCommand(root *cobra.Command, args []string) error {
	word := templates.Line(args[0])
	if near := root.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("%q is no command: did you mean `scrum %s`?", word, near[0])
	}
	return fmt.Errorf("%q is no command: see `scrum --help`, or start a sprint with scrum run %q", word, templates.Line(strings.Join(args, " ")))
}

// inRepository runs a command's body in the repository that holds the working directory.
func (a *app) inRepository(ctx context.Context, body func(*gitops.Repository) error) error {
	repo, err := gitops.Open(ctx, a.dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	return body(repo)
}
