package cli

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/masterplan"
	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

func newCompletion(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion <shell>",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `Print the script with which bash, zsh or fish completes commands, flags, sprints,
stories, tags and roles. Put the line for your shell into its startup file. Bash
needs the package bash-completion, and zsh a call of compinit before it.`,
		Example: `  eval "$(scrum completion bash)"
  eval "$(scrum completion zsh)"
  scrum completion fish | source`,
		Args: argCount(1, 1, "name one shell: bash, zsh or fish"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.stdout, true)
			default:
				return fmt.Errorf("unknown shell %.40q: name bash, zsh or fish", args[0])
			}
		},
	}
}

// offerCompletion completes every argument and flag by the placeholder that the
// help shows for it, such as <story> in Use or `role` in a flag's usage.
func (a *app) offerCompletion(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = a.completeArgument
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); placeholder != "" {
			// The only error is that the flag has a completion of its own.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				return a.complete(cmd, args, typed, placeholder)
			})
		}
	})
	for _, sub := range cmd.Commands() {
		a.offerCompletion(sub)
	}
}

// argument matches one in a Use line, such as [sprint|tag] or <file>.
var argument = regexp.MustCompile(`[<[]([a-z|]+)[]>]`)

func (a *app) completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	use, _, _ := strings.Cut(cmd.Use, "--")
	var wanted []string
	for _, match := range argument.FindAllStringSubmatch(use, -1) {
		wanted = append(wanted, match[1])
	}
	switch leading := len(wanted) > 0 && wanted[0] == "sprint"; {
	case leading && len(args) == 0 && cmd.Flags().Changed("sprint"):
		wanted = wanted[1:]
	case leading && len(args) == 0:
		// The sprint may be left out, so what follows it can come first too.
		wanted = []string{strings.Join(wanted, "|")}
	case leading && !a.isSprint(cmd.Context(), args[0]):
		wanted = nil
	}
	if len(args) >= len(wanted) {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.complete(cmd, args, typed, wanted[len(args)])
}

// complete offers what starts as typed and can stand for the placeholder, which may name several, as a|b.
func (a *app) complete(cmd *cobra.Command, args []string, typed, placeholder string) ([]string, cobra.ShellCompDirective) {
	var listed string
	switch placeholder {
	case "file":
		return nil, cobra.ShellCompDirectiveDefault
	case "directory":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "stories", "gates":
		listed = typed[:strings.LastIndexByte(typed, ',')+1]
	}
	var offers []string
	for kind := range strings.SplitSeq(placeholder, "|") {
		for _, value := range a.valuesOf(cmd, args, kind) {
			if offer := listed + value; strings.HasPrefix(offer, typed) {
				offers = append(offers, offer)
			}
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

// valuesOf gives what is known of a placeholder. A completion has no place for an error, and is then only shorter.
func (a *app) valuesOf(cmd *cobra.Command, args []string, placeholder string) []string {
	ctx, values := cmd.Context(), fixedValues(placeholder)
	if find, known := repositoryValues[placeholder]; known {
		_ = a.inRepository(ctx, func(repo *gitops.Repository) error {
			found, err := find(ctx, repo)
			values = append(values, found...)
			return err
		})
	}
	if find, known := sprintValues[placeholder]; known && cmd.Flag("sprint") != nil {
		if len(args) > 0 && !a.isSprint(ctx, args[0]) {
			args = nil
		}
		_ = a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := inspect.State(ctx, repo, id)
			if err == nil {
				values = append(values, find(state)...)
			}
			return err
		})
	}
	return values
}

// fixedValues are those of a placeholder that are the same everywhere.
func fixedValues(placeholder string) []string {
	return map[string][]string{
		"agent":     toStrings(config.CLIs()...),
		"intent":    toStrings(messages.IntentQuestion, messages.IntentBlocker, messages.IntentDecision, messages.IntentInformation),
		"kind":      toStrings(backlog.Feature, backlog.Fix, backlog.Refactor, backlog.Docs, backlog.Test, backlog.Chore),
		"level":     toStrings(phases.TrustL0, phases.TrustL1, phases.TrustL2, phases.TrustL3, phases.TrustL4),
		"method":    toStrings(sprints.MergeCommit, sprints.MergeSquash, sprints.MergeRebase, sprints.MergeOff),
		"mode":      toStrings(sprints.SprintPull, sprints.StoryPulls, noPull),
		"output":    append([]string{backlog.Code.String()}, toStrings(backlog.ReportOnly, backlog.NoCode)...),
		"phase":     toStrings(phases.All()...),
		"recipient": append(toStrings(roles.All()...), string(messages.TheUser)),
		"role":      toStrings(roles.All()...),
		"shell":     {"bash", "zsh", "fish"},
		"state":     toStrings(sprints.LaneCompleted, sprints.LaneCancelled),
		"template":  templates.Names(),
	}[placeholder]
}

// repositoryValues find a placeholder's values in the repository.
var repositoryValues = map[string]func(context.Context, *gitops.Repository) ([]string, error){
	"agent": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		config, err := setup.ReadConfig(ctx, repo)
		return slices.Sorted(maps.Keys(config.Agents)), err
	},
	"project": func(ctx context.Context, repo *gitops.Repository) (projects []string, _ error) {
		plans, err := masterplan.All(ctx, repo)
		for _, plan := range plans {
			projects = append(projects, string(plan.Journal.Project))
		}
		return projects, err
	},
	"ref": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		return refNames(ctx, repo, "refs/heads/", "refs/remotes/", "refs/tags/")
	},
	"sprint": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		ids, err := inspect.List(ctx, repo)
		return toStrings(ids...), err
	},
	"tag": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		tags, err := refNames(ctx, repo, "refs/tags/")
		return slices.DeleteFunc(tags, func(tag string) bool { return !strings.Contains(tag, "sprint-") }), err
	},
}

// refNames lists the refs under those prefixes, as the user would type them.
func refNames(ctx context.Context, repo *gitops.Repository, prefixes ...string) (names []string, _ error) {
	refs, err := repo.Refs(ctx, prefixes...)
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		_, name, _ := strings.Cut(strings.TrimPrefix(string(ref), "refs/"), "/")
		names = append(names, name)
	}
	return names, err
}

// sprintValues find a placeholder's values in the sprint that the command is for.
var sprintValues = map[string]func(sprints.State) []string{
	"story": storyValues, "stories": storyValues, "gate": gateValues, "gates": gateValues,
	"feature": func(state sprints.State) (values []string) {
		for _, group := range state.Groups() {
			values = append(values, group.Name)
		}
		return values
	},
	"message": func(state sprints.State) (values []string) {
		for _, message := range state.Inbox(messages.TheUser) {
			values = append(values, described(strconv.Itoa(int(message.ID)), message.Body))
		}
		return values
	},
}

func storyValues(state sprints.State) (values []string) {
	for _, story := range state.Stories {
		values = append(values, described(string(story.ID), story.Title))
	}
	return values
}

func gateValues(state sprints.State) (values []string) {
	for _, gate := range state.Gates().All {
		values = append(values, described(string(gate.ID), gate.Title))
	}
	return values
}

func described(value, description string) string {
	return cobra.CompletionWithDesc(value, text.Clip(description, 60))
}

func toStrings[T ~string](values ...T) []string {
	return immutable.Map(values, func(value T) string { return string(value) })
}
