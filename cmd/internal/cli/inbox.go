package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newInbox(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inbox [sprint]",
		Short: "Show the messages and questions that wait for you",
		Example: `  scrum inbox
  scrum inbox --to implementer
  scrum inbox --all --json`,
	}
	to := cmd.Flags().String("to", string(sprints.TheUser), "show what waits for this `role` instead")
	all := cmd.Flags().Bool("all", false, "show every message of the sprint")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		party := sprints.Party(*to)
		if party != sprints.TheUser && !slices.Contains(sprints.Roles(), sprints.Role(party)) {
			return fmt.Errorf("%.40q is no recipient: use user, or one of %s", party, view.Join(sprints.Roles()))
		}
		standup, err := inspect.Status(ctx, repo, id)
		if err != nil {
			return err
		}
		messages := standup.Messages
		if !*all {
			messages = standup.Inbox(party)
		}
		if a.receipt.Messages = orEmpty(messages); len(messages) == 0 {
			fmt.Fprintf(a.stdout, "No message waits in %s.\n", id)
		}
		for _, message := range messages {
			printMessage(a.stdout, message)
		}
		return nil
	})
}

func scopeOf(m sprints.Message) string { return cmp.Or(string(m.Story), "the sprint") }

func printMessage(w io.Writer, m sprints.Message) {
	status := string(m.Status)
	switch {
	case m.Why != "":
		status += ": " + templates.Line(m.Why)
	case m.Reply != 0:
		status = fmt.Sprintf("answered by %d", m.Reply)
	case m.RequiresReply:
		status += ", needs a reply"
	}
	what := cmp.Or(string(m.Cause), string(m.Intent))
	if m.ReplyTo != 0 {
		what = fmt.Sprintf("reply to %d", m.ReplyTo)
	}
	fmt.Fprintf(w, "%d. %s to %s, about %s: %s (%s)\n\n%s\n", m.ID, m.From, m.To, scopeOf(m), what, status, indent(m.Body))
}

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
	reason := cmd.Flags().String("reason", "", "why, for the sender (required)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *reason == "" {
			return errors.New("a message is declined with a reason: add --reason")
		}
		return nil
	}
	return a.onMessage(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID, message sprints.MessageID) (sprints.State, error) {
		return steer.Decline(ctx, repo, id, message, *reason)
	})
}

// onMessage makes cmd take a message's number, as its last argument or as --message.
func (a *app) onMessage(cmd *cobra.Command, takeUp func(context.Context, *gitops.Repository, sprints.ID, sprints.MessageID) (sprints.State, error)) *cobra.Command {
	sprint, named := sprintFlag(cmd), cmd.Flags().String("message", "", "the message's `number`, if it is no argument")
	cmd.Args = takes(0, 2, "name one message")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *named == "" && len(args) > 0 {
			*named, args = args[len(args)-1], args[:len(args)-1]
		}
		number, err := strconv.Atoi(*named)
		if err != nil || len(args) > 1 {
			return errors.New("name one message by its number, as `scrum inbox` shows it")
		} else if len(args) == 1 {
			*sprint = args[0]
		}
		return a.inSprint(cmd.Context(), *sprint, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := takeUp(ctx, repo, id, sprints.MessageID(number))
			if err != nil {
				return err
			}
			message, err := state.Message(sprints.MessageID(number))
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
