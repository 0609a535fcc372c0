package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/messages"
)

func newAccept(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "accept [sprint] <message>",
		Short:   "Mark a message to you as taken up; this answers nothing",
		Example: "  scrum accept 3",
	}
	return a.onMessage(cmd, steer.Accept)
}

func newDecline(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "decline [sprint] <message>",
		Short:   "Refuse what a message asks; a lane that waits on it goes on",
		Example: `  scrum decline 3 --reason "choose what fits the code"`,
	}
	reason := cmd.Flags().String("reason", "", "a `text` that says why, for the sender (required)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *reason == "" {
			return errors.New("a message is declined with a reason: add --reason")
		}
		return nil
	}
	return a.onMessage(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID, message messages.ID) (sprints.State, error) {
		return steer.Decline(ctx, repo, id, message, *reason)
	})
}

// onMessage makes cmd take a message's number, as its last argument or as --message.
func (a *app) onMessage(cmd *cobra.Command, takeUp func(context.Context, *gitops.Repository, sprints.ID, messages.ID) (sprints.State, error)) *cobra.Command {
	addSprintFlag(cmd, usualSprint)
	named := cmd.Flags().String("message", "", "the number of the `message`, if it is no argument")
	cmd.Args = takes(0, 2, "name one message")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *named == "" && len(args) > 0 {
			*named, args = args[len(args)-1], args[:len(args)-1]
		}
		number, err := strconv.Atoi(*named)
		if err != nil || len(args) > 1 {
			return errors.New("name one message by its number, as `scrum inbox` shows it")
		}
		return a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := takeUp(ctx, repo, id, messages.ID(number))
			if err != nil {
				return err
			}
			message, err := state.Message(messages.ID(number))
			a.receipt.Messages = []sprints.Message{message}
			fmt.Fprintf(a.stdout, "Message %d is %s.\n", number, message.Status)
			if message.RequiresReply && message.Reply == 0 && message.Status == sprints.MessageAccepted {
				fmt.Fprintf(a.stdout, "It still needs a reply: scrum send --reply-to %d \"<text>\"\n", number)
			}
			return err
		})
	}
	return cmd
}
