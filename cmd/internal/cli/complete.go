package cli

import (
	"context"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// offerCompletion completes every argument and flag by the placeholder that the
// help shows for it, such as <story> in Use or `role` in a flag's usage.
func (a *app) offerCompletion(cmd *cobra.Command) {
	cmd.ValidArgsFunction = a.completeArgument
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
	case "folder":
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
