package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// helpWidth is where the flags' descriptions wrap.
const helpWidth = 80

// printUsage prints the part of a command's help that follows its description.
func printUsage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "  %s <command>\n", cmd.CommandPath())
	}
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(&text, "\nAliases:\n  %s\n", cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	printSubcommands(&text, cmd)
	if cmd.HasParent() {
		fmt.Fprintf(&text, "\nFlags:\n%s", cmd.Flags().FlagUsagesWrapped(helpWidth))
	} else {
		// The root's flags are run's, and would push the commands off the screen.
		fmt.Fprint(&text, "\nEvery command takes --json and --help. `scrum --version` prints the version.\n")
	}
	_, err := io.WriteString(cmd.OutOrStderr(), text.String())
	return err
}

// printSubcommands relies on the commands of a group having been added together.
func printSubcommands(w io.Writer, cmd *cobra.Command) {
	var title string
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if own := cmp.Or(sub.GroupID, "Commands:"); own != title {
			title = own
			fmt.Fprintf(w, "\n%s\n", title)
		}
		fmt.Fprintf(w, "  %-*s  %s\n", sub.NamePadding(), sub.Name(), sub.Short)
	}
}

// argCount accepts from least to most arguments, and otherwise fails with the advice.
func argCount(least, most int, advice string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s: see `%s --help`", advice, cmd.CommandPath())
		}
		return nil
	}
}

// explainFlagError also helps with a goal or an answer that starts with a dash.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.Contains(unknown.GetSpecifiedName()+unknown.GetSpecifiedShortnames(), " ") {
		return fmt.Errorf(`text that starts with a dash is read as a flag: put -- before it, as in %s -- "<text>"`, cmd.CommandPath())
	}
	return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
}

// parent gives cmd subcommands. By itself it shows its help.
func parent(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	names := immutable.Map(subcommands, (*cobra.Command).Name)
	last := len(names) - 1
	cmd.Args = argCount(0, 0, fmt.Sprintf("unknown subcommand: use %s or %s", strings.Join(names[:last], ", "), names[last]))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(subcommands...)
	return cmd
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
		return fmt.Errorf("unknown command %q: did you mean `scrum %s`?", word, near[0])
	}
	return fmt.Errorf("unknown command %q: see `scrum --help`, or start a sprint with scrum run %q", word, templates.Line(strings.Join(args, " ")))
}

// renameFlag lets --work-unit, which other planners use, stand for --story.
func renameFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "work-unit" {
		return "story"
	}
	return pflag.NormalizedName(name)
}

func reasonFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("reason", "", "a `text` that says why, for the record")
}

func requiredReasonFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("reason", "", "a `text` that says why, for the record (required)")
}

func addRouteFlags(cmd *cobra.Command, flags *config.Flags) {
	cmd.Flags().StringVar(&flags.Agent, "agent", "", "the default `agent`: claude, codex, gemini, opencode, or one of your own")
	cmd.Flags().StringVar(&flags.Model, "model", "", "the default agent's `model`")
}

// addSettingFlags adds the flags that override the configuration.
func addSettingFlags(cmd *cobra.Command, flags *config.Flags) {
	addRouteFlags(cmd, flags)
	addParsedFlag(cmd, &flags.Budget.USD, parseDollars, "max-budget-usd", "the most that the whole sprint may cost, in `dollars`")
	addParsedFlag(cmd, &flags.Budget.Tokens, parseTokens, "max-budget-tokens", "the most `tokens` that calls without a price may use")
}

func parseTokens(text string) (int64, error) {
	tokens, err := strconv.ParseInt(text, 10, 64)
	if err != nil || tokens <= 0 {
		return 0, errors.New("it must be a whole number above 0")
	}
	return tokens, nil
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(usd > 0) || math.IsInf(usd, 0) {
		return 0, errors.New("it must be a number above 0")
	}
	return usd, nil
}

// addParamFlags adds what a named sprint and a master plan take besides their goal.
func addParamFlags(cmd *cobra.Command, opts *ceremonies.RunOptions) {
	cmd.Flags().StringVar(&opts.Name, "name", "", "a `title` for people")
	cmd.Flags().StringVar(&opts.Context, "context", "", "`text` that every agent is given: why, for whom, the risks")
	cmd.Flags().StringSliceVar(&opts.Features, "features", nil, "the `names` of the features, separated by commas")
}

// addParsedFlag adds a flag whose value a parser gives.
func addParsedFlag[T any](cmd *cobra.Command, value *T, parse func(string) (T, error), name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*value, err = parse(text)
		return err
	})
}

// noPull is the mode of --pr that turns it off.
const noPull sprints.PullMode = "off"

// addPullFlags adds --pr and the flags that go with it.
func addPullFlags(cmd *cobra.Command, opts *sprints.PullOptions) {
	cmd.Flags().Func("pr", "open a pull request and see it through; the `mode` story adds one per story, and off opens none", func(text string) error {
		switch mode := sprints.PullMode(text); mode {
		case sprints.SprintPull, sprints.StoryPulls:
			opts.Mode = mode
		case noPull:
			opts.Withdraw = true
		default:
			return errors.New("write --pr, --pr=story or --pr=off")
		}
		return nil
	})
	cmd.Flags().Lookup("pr").NoOptDefVal = string(sprints.SprintPull)
	addLoopFlags(cmd, &opts.Merge, &opts.Once)
}

// addLoopFlags adds the flags of every command that sees a pull request through.
func addLoopFlags(cmd *cobra.Command, merge *sprints.MergeMethod, once *bool) {
	cmd.Flags().BoolVar(once, "once", false, "handle what is on the pull request now, and exit instead of waiting")
	cmd.Flags().Func("merge", "merge it when it is green and approved, by the `method` merge, squash or rebase; off disables merging", func(text string) error {
		switch *merge = sprints.MergeMethod(text); *merge {
		case sprints.MergeAllowed, sprints.MergeCommit, sprints.MergeSquash, sprints.MergeRebase, sprints.MergeOff:
			return nil
		}
		return errors.New("write --merge, or --merge=merge, squash, rebase or off")
	})
	cmd.Flags().Lookup("merge").NoOptDefVal = string(sprints.MergeAllowed)
}
