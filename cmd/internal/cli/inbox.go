package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/roles"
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
	to := cmd.Flags().String("to", string(messages.TheUser), "show what waits for this `recipient` instead: a role")
	all := cmd.Flags().Bool("all", false, "show every message of the sprint")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		party := messages.Party(*to)
		if party != messages.TheUser && !slices.Contains(roles.All(), roles.Role(party)) {
			return fmt.Errorf("%.40q is no recipient: use user, or one of %s", party, text.List(roles.All()))
		}
		state, err := inspect.State(ctx, repo, id)
		if err != nil {
			return err
		}
		messages := state.Messages
		if !*all {
			messages = state.Inbox(party)
		}
		if a.receipt.Messages = immutable.OrEmpty(messages); len(messages) == 0 {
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
			output.Ways(w, c.Ways(state, question))
			fmt.Fprintln(w)
			return
		}
	}
	fmt.Fprintf(w, "To reply: %s --reply-to %d \"<text>\"\n\n", c.Line("send"), m.ID)
}
