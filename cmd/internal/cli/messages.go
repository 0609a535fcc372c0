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
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

type sendReceipt struct {
	// Created is false where the key had sent this message before.
	Created bool `json:"created"`
	// Message is nil inside an agent's call, whose outbox is sent when it ends.
	*sprints.Message
}

func newSend(a *app) *cobra.Command {
	var draft messages.Draft
	cmd := &cobra.Command{
		Use:   `send [sprint] "<text>"`,
		Short: "Send a message to a role, or reply to one",
		Long: `Send a message, which arrives in its recipient's next prompt. One to a running
story's implementer is acted on before the story lands, and needs no --story while
only one runs. A reply to a stop is its answer. Inside an agent's call, this writes
to that call's outbox.`,
		Example: `  scrum send --to implementer --story US-2 "use the streaming writer"
  scrum send --reply-to 3 "semicolons"`,
		Args: argCount(0, 2, "the message is one argument, so put it in quotes"),
	}
	addSprintFlag(cmd, defaultSprint)
	cmd.Flags().StringVar((*string)(&draft.Story), "story", "", "the `story` that it is about")
	cmd.Flags().StringVar((*string)(&draft.To), "to", "", "the `recipient`: a role, or user (default, for a reply: its sender)")
	cmd.Flags().StringVar((*string)(&draft.Intent), "intent", string(messages.IntentInformation), "its `intent`: question, blocker, decision or information")
	cmd.Flags().BoolVar(&draft.RequiresReply, "requires-reply", false, "ask for a reply")
	cmd.Flags().BoolVar(&draft.SprintLevel, "sprint-level", false, "it is about no single lane")
	cmd.Flags().IntVar((*int)(&draft.ReplyTo), "reply-to", 0, "the number of the `message` that it replies to, whose scope it takes")
	cmd.Flags().StringVar(&draft.Key, "key", "", "a `key` that makes sending this message safe to repeat")
	file := cmd.Flags().String("body-file", "", "take the text from this `file` (- is stdin)")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *file != "" {
			// A character takes four bytes at most, so this is past the limit whatever it holds.
			if draft.Body, err = a.readText(*file, 4*messages.MaxBody); err != nil {
				return fmt.Errorf("read the message: %w", err)
			}
		} else if len(args) > 0 {
			draft.Body, args = args[len(args)-1], args[:len(args)-1]
		}
		if len(args) > 1 {
			return errors.New("give the text or --body-file, not both")
		}
		if outbox := steer.FindOutbox(cmd.Context(), a.dir); outbox != "" {
			return a.post(outbox, draft)
		}
		return a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			return a.send(ctx, repo, id, draft)
		})
	}
	return cmd
}

func (a *app) send(ctx context.Context, repo *gitops.Repository, id sprints.ID, draft messages.Draft) error {
	state, sent, created, err := steer.Send(ctx, repo, id, draft)
	if err != nil {
		return err
	}
	a.receipt.Sent = &sendReceipt{Created: created, Message: &sent}
	if !created {
		fmt.Fprintf(a.stdout, "That key sent this message before, as message %d.\n", sent.ID)
		return nil
	}
	fmt.Fprintf(a.stdout, "Sent message %d to the %s, about %s.\n", sent.ID, sent.To, scopeOf(sent))
	if draft.ToAnyImplementer() && sent.Story == "" {
		printReach(a.stdout, sprints.Implementing(state), view.CommandsFor(ctx, repo, id))
	}
	if story := state.Story(sent.Story); story != nil && story.Taken() && sent.To == messages.Party(roles.Implementer) {
		fmt.Fprintf(a.stdout, "You took %s over, so its implementer reads this only if you give it back.\n", story.ID)
	}
	return a.printResumeHint(ctx, repo, id)
}

// printReach says who reads a message to the implementer where there is not exactly one.
func printReach(w io.Writer, underWay []backlog.StoryID, c view.Commands) {
	fmt.Fprintln(w, "Every implementer that starts from now on reads it.")
	if len(underWay) == 0 {
		return
	}
	fmt.Fprintf(w, "%s are under way, and can land without reading it. To have one act on it first:\n", text.List(underWay))
	fmt.Fprintf(w, "  %s --to implementer --story %s \"<text>\"\n", c.Line("send"), shell.Quote(string(underWay[0])))
}

func (a *app) post(outbox steer.Outbox, draft messages.Draft) error {
	created, err := outbox.Post(draft)
	if err != nil {
		return err
	}
	a.receipt.Sent = &sendReceipt{Created: created}
	fmt.Fprintln(a.stdout, "It is in your outbox, and is sent when your turn ends.")
	if draft.RequiresReply {
		fmt.Fprintln(a.stdout, "If you are an implementer, end your turn now: you are called again with the reply.")
	}
	return nil
}

func newInbox(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inbox [sprint]",
		Short: "Show the messages and questions that wait for you",
		Example: `  scrum inbox
  scrum inbox --to implementer
  scrum inbox --all --json`,
	}
	to := cmd.Flags().String("to", string(messages.TheUser), "show what waits for this `recipient` instead: a role")
	all := cmd.Flags().Bool("all", false, "show every message of the sprint")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		party := messages.Party(*to)
		if party != messages.TheUser && !slices.Contains(roles.All(), roles.Role(party)) {
			return fmt.Errorf("unknown recipient %.40q: use user, or one of %s", party, text.List(roles.All()))
		}
		state, err := inspect.State(ctx, repo, id)
		if err != nil {
			return err
		}
		messages := state.Messages
		if !*all {
			messages = state.Inbox(party)
		}
		a.receipt.Messages = immutable.OrEmpty(messages)
		if len(messages) == 0 {
			fmt.Fprintf(a.stdout, "No message waits in %s.\n", id)
		}
		commands := view.CommandsFor(ctx, repo, id)
		for _, message := range messages {
			printMessage(a.stdout, message)
			printReplies(a.stdout, state, message, commands)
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
	fmt.Fprintf(w, "%d. %s to %s, about %s: %s (%s)\n\n%s\n", m.ID, m.From, m.To, scopeOf(m), what, status, output.Indent(m.Body))
}

// printReplies gives the commands that answer a message, if it waits for the user.
func printReplies(w io.Writer, state sprints.State, m sprints.Message, c view.Commands) {
	if !m.RequiresReply || m.Reply != 0 || !slices.ContainsFunc(state.Inbox(messages.TheUser), func(waiting sprints.Message) bool { return waiting.ID == m.ID }) {
		return
	}
	for _, question := range state.Questions() {
		if question.Story == m.Story && question.Cause == m.Cause {
			fmt.Fprintln(w, "To reply:")
			output.NextSteps(w, c.NextSteps(state, question))
			fmt.Fprintln(w)
			return
		}
	}
	fmt.Fprintf(w, "To reply: %s --reply-to %d \"<text>\"\n\n", c.Line("send"), m.ID)
}

func newAccept(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "accept [sprint] <message>",
		Short:   "Mark a message to you as accepted, without replying",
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
func (a *app) onMessage(cmd *cobra.Command, record func(context.Context, *gitops.Repository, sprints.ID, messages.ID) (sprints.State, error)) *cobra.Command {
	addSprintFlag(cmd, defaultSprint)
	named := cmd.Flags().String("message", "", "the number of the `message`, if not given as an argument")
	cmd.Args = argCount(0, 2, "name one message")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *named == "" && len(args) > 0 {
			*named, args = args[len(args)-1], args[:len(args)-1]
		}
		number, err := strconv.Atoi(*named)
		if err != nil || len(args) > 1 {
			return errors.New("name one message by its number, as `scrum inbox` shows it")
		}
		return a.inSprint(cmd, args, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
			state, err := record(ctx, repo, id, messages.ID(number))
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
