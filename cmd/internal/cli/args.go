package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scrum-cli/scrum/sprints"
)

// takes accepts so many arguments, and otherwise gives the advice.
func takes(least, most int, advice string) cobra.PositionalArgs {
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
		return fmt.Errorf(`text that starts with a dash is taken for a flag: put -- before it, as in %s -- "<text>"`, cmd.CommandPath())
	}
	return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
}

func addRouteFlags(cmd *cobra.Command, flags *sprints.Flags) {
	cmd.Flags().StringVar(&flags.Agent, "agent", "", "the default agent's `name`: claude, codex, gemini, opencode, or one of your own")
	cmd.Flags().StringVar(&flags.Model, "model", "", "the default agent's `model`")
}

// addSettingFlags adds the flags that override the configuration.
func addSettingFlags(cmd *cobra.Command, flags *sprints.Flags) {
	addRouteFlags(cmd, flags)
	budget := &flags.Budget
	cmd.Flags().Func("max-budget-usd", "the most that the whole sprint may cost, in `dollars`", func(text string) (err error) {
		budget.USD, err = parseDollars(text)
		return err
	})
	cmd.Flags().Func("max-budget-tokens", "the most `tokens` that calls without a price may use", func(text string) (err error) {
		if budget.Tokens, err = strconv.ParseInt(text, 10, 64); err != nil || budget.Tokens <= 0 {
			return errors.New("it needs a whole number above 0")
		}
		return nil
	})
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(usd > 0) || math.IsInf(usd, 0) {
		return 0, errors.New("it needs a number above 0")
	}
	return usd, nil
}
