package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/steer"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func newEdit(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit [sprint]",
		Short: "Edit the backlog of a sprint that has stopped",
		Long: `Edit the backlog in $VISUAL or $EDITOR, or replace it with a file. It is validated
and recorded. A story that changes is designed again; one whose lane has
started has to stay as it is.`,
		Example: `  scrum edit
  scrum edit --print >stories.md
  scrum edit --file stories.md`,
	}
	file := cmd.Flags().String("file", "", "take the backlog from this Markdown `file` (- is stdin)")
	show := cmd.Flags().Bool("print", false, "only print the backlog as it is")
	cmd.MarkFlagsMutuallyExclusive("file", "print")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		switch {
		case *show:
			state, err := inspect.State(ctx, repo, id)
			if err == nil {
				fmt.Fprintln(a.stdout, state.Backlog.Text)
			}
			return err
		case *file != "":
			return a.editFrom(ctx, repo, id, *file)
		default:
			return a.editInEditor(ctx, repo, id)
		}
	})
}

func (a *app) editFrom(ctx context.Context, repo *gitops.Repository, id sprints.ID, file string) error {
	content, err := a.readInput(file, backlog.MaxSize)
	if err != nil {
		return fmt.Errorf("read the backlog: %w", err)
	}
	state, changed, err := steer.Edit(ctx, repo, id, content)
	switch {
	case err != nil:
		return err
	case changed:
		fmt.Fprintf(a.stdout, "Recorded a backlog of %s for %s.\nTo carry on: %s\n", text.Count(len(state.Stories), "story"), id, view.CommandsFor(ctx, repo, id).Resume())
	default:
		fmt.Fprintf(a.stdout, "The backlog of %s is unchanged.\n", id)
	}
	return nil
}

// editInEditor keeps the user's file where it is refused, so that no edit is lost.
func (a *app) editInEditor(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		return errors.New("no editor is set: set $EDITOR, or give the backlog with --file")
	}
	state, err := inspect.State(ctx, repo, id)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "scrum-backlog-*.md")
	if err != nil {
		return err
	}
	_, err = file.WriteString(state.Backlog.Text + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", file.Name(), err)
	}
	// The editor takes the terminal's signals itself, as under git.
	run := exec.CommandContext(context.WithoutCancel(ctx), "sh", "-c", editor+` "$1"`, editor, file.Name())
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err = run.Run(); err != nil {
		err = fmt.Errorf("the editor %q failed: %w", editor, err)
	} else {
		err = a.editFrom(ctx, repo, id, file.Name())
	}
	if err != nil {
		return fmt.Errorf("%w\nYour version is kept: mend it, and run scrum edit %s --file %s", err, id, file.Name())
	}
	return os.Remove(file.Name())
}
