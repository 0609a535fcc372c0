package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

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
		return 0, errors.New("it needs a whole number above 0")
	}
	return tokens, nil
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(usd > 0) || math.IsInf(usd, 0) {
		return 0, errors.New("it needs a number above 0")
	}
	return usd, nil
}

// addCharterFlags adds what a named sprint and a master plan are told besides their goal.
func addCharterFlags(cmd *cobra.Command, opts *ceremonies.RunOptions) {
	cmd.Flags().StringVar(&opts.Name, "name", "", "a `title` for people")
	cmd.Flags().StringVar(&opts.Context, "context", "", "`text` that every agent is given: why, for whom, the risks")
	cmd.Flags().StringSliceVar(&opts.Features, "features", nil, "the `names` of the features, with commas between")
}

// addParsedFlag adds a flag whose value a parser gives.
func addParsedFlag[T any](cmd *cobra.Command, value *T, parse func(string) (T, error), name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*value, err = parse(text)
		return err
	})
}

// noPull is the mode of --pr that takes it back.
const noPull sprints.PullMode = "off"

// addPullFlags adds --pr and the flags that go with it.
func addPullFlags(cmd *cobra.Command, opts *sprints.PullOptions) {
	cmd.Flags().Func("pr", "open a pull request and see it through; the `mode` story adds one per story, and off does without", func(text string) error {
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
	cmd.Flags().Func("merge", "merge it when it is green and approved, by the `method` merge, squash or rebase; off takes that back", func(text string) error {
		switch *merge = sprints.MergeMethod(text); *merge {
		case sprints.MergeAllowed, sprints.MergeCommit, sprints.MergeSquash, sprints.MergeRebase, sprints.MergeOff:
			return nil
		}
		return errors.New("write --merge, or --merge=merge, squash, rebase or off")
	})
	cmd.Flags().Lookup("merge").NoOptDefVal = string(sprints.MergeAllowed)
}
