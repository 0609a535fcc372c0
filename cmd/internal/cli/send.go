package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/messages"
)

type sendReceipt struct {
	// Created is false where the key had sent this message before.
	Created bool `json:"created"`
	// Message is nil inside an agent's call, whose outbox is sent when it ends.
	*sprints.Message
}

func newSend(a *app) *cobra.Command {
	var letter messages.Draft
	cmd := &cobra.Command{
		Use:   `send [sprint] "<text>"`,
		Short: "Send a message to a role, or reply to one",
		Long: `Send a message, which arrives in its recipient's next prompt. One to a running
story's implementer is acted on before the story lands. A reply to a stop is its
answer. Inside an agent's call, this writes to that call's outbox.`,
		Example: `  scrum send --to implementer --story US-2 "use the streaming writer"
  scrum send --reply-to 3 "semicolons"`,
		Args: takes(0, 2, "the message is one argument, so put it in quotes"),
	}
	addSprintFlag(cmd, usualSprint)
	cmd.Flags().StringVar((*string)(&letter.Story), "story", "", "the `story` that it is about")
	cmd.Flags().StringVar((*string)(&letter.To), "to", "", "the `recipient`: a role, or user (default, for a reply: its sender)")
	cmd.Flags().StringVar((*string)(&letter.Intent), "intent", string(messages.IntentInformation), "its `intent`: question, blocker, decision or information")
	cmd.Flags().BoolVar(&letter.RequiresReply, "requires-reply", false, "ask for a reply")
	cmd.Flags().BoolVar(&letter.SprintLevel, "sprint-level", false, "it is about no single lane")
	cmd.Flags().IntVar((*int)(&letter.ReplyTo), "reply-to", 0, "the number of the `message` that it replies to, whose scope it takes")
	cmd.Flags().StringVar(&letter.Key, "key", "", "a `key` that makes sending this message safe to repeat")
	file := cmd.Flags().String("body-file", "", "take the text from this `file` (- is stdin)")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *file != "" {
			// A character takes four bytes at most, so this is past the limit whatever it holds.
			if letter.Body, err = a.readText(*file, 4*messages.MaxBody); err != nil {
				return fmt.Errorf("read the message: %w", err)
			}
		} else if len(args) > 0 {
			letter.Body, args = args[len(args)-1], args[:len(args)-1]
		}
		if len(args) > 1 {
			return errors.New("give the text or --body-file, not both")
		}
		if outbox := steer.FindOutbox(cmd.Context(), a.dir); outbox != "" {
			return a.post(outbox, letter)
		}
		return a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			return a.send(ctx, repo, id, letter)
		})
	}
	return cmd
}

func (a *app) send(ctx context.Context, repo *gitops.Repository, id sprints.ID, letter messages.Draft) error {
	_, sent, created, err := steer.Send(ctx, repo, id, letter)
	if err != nil {
		return err
	}
	if a.receipt.Sent = (&sendReceipt{Created: created, Message: &sent}); !created {
		fmt.Fprintf(a.stdout, "That key sent this message before, as message %d.\n", sent.ID)
		return nil
	}
	fmt.Fprintf(a.stdout, "Sent message %d to the %s, about %s.\n", sent.ID, sent.To, scopeOf(sent))
	return a.pointOnward(ctx, repo, id)
}

func (a *app) post(outbox steer.Outbox, letter messages.Draft) error {
	created, err := outbox.Post(letter)
	if err != nil {
		return err
	}
	a.receipt.Sent = &sendReceipt{Created: created}
	fmt.Fprintln(a.stdout, "It is in your outbox, and is sent when your turn ends.")
	if letter.RequiresReply {
		fmt.Fprintln(a.stdout, "If you are an implementer, end your turn now: you are called again with the reply.")
	}
	return nil
}
