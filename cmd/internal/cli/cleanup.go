package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/maintenance"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

func newCleanup(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cleanup [sprint]",
		Short: "Remove the worktrees of closed and aborted sprints",
		Long: `Remove the worktrees of closed and aborted sprints, or of the one named. Work
that is in them is saved first, and no branch or tag is touched. With no sprint
named, it also frees the installs that were kept for the next sprint.

With --key it retries one sprint's cleanup after a failure, which cleanup-status
names. One key is one request, however often it is given.`,
		Example: `  scrum cleanup
  scrum cleanup 3 --key disk-fixed`,
		Args: argCount(0, 1, "name one sprint at most"),
	}
	addSprintFlag(cmd, "all that have finished")
	key := cmd.Flags().String("key", "", "any `text` that names this retry")
	addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if cmd.Flags().Changed("key") && strings.TrimSpace(*key) == "" {
			return errors.New("--key is empty: give any text that names this retry")
		}
		c := cleaner{key: *key, out: a.stdout, Cleanups: []maintenance.CleanupReceipt{}}
		if a.asJSON {
			c.out = io.Discard
		}
		if cmd.Flags().Changed("sprint") || len(args) > 0 || *key != "" {
			err = a.inSprint(cmd, args, c.one)
		} else {
			err = a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return c.all(cmd.Context(), repo) })
		}
		switch {
		case !a.asJSON || err != nil && len(c.Cleanups) == 0:
			return err
		case err != nil:
			c.Error = err.Error()
			return cmp.Or(a.printJSON(c), errReported)
		default:
			c.OK = true
			return a.printJSON(c)
		}
	}
	return cmd
}

// cleaner cleans up after sprints, and is the JSON of what it did.
type cleaner struct {
	OK       bool                         `json:"ok"`
	Error    string                       `json:"error,omitempty"`
	Cleanups []maintenance.CleanupReceipt `json:"cleanups"`
	// FreedBytes is the disk that kept installs took.
	FreedBytes int64 `json:"freed_bytes"`

	key string
	out io.Writer
}

func (c *cleaner) one(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	done, err := maintenance.Cleanup(ctx, repo, id, c.key)
	if err != nil {
		return err
	}
	c.Cleanups = append(c.Cleanups, done)
	switch {
	case done.Status.State == maintenance.CleanupFailed:
		return sprints.Refuse("the cleanup of %s failed: %s: correct that, and run this again", id, templates.Line(done.Status.Failure))
	case done.Action == maintenance.CleanupReplayed:
		fmt.Fprintf(c.out, "%s: request %d has succeeded already.\n", id, done.Request.ID)
	default:
		fmt.Fprintf(c.out, "%s: removed %s.\n", id, text.Count(done.Removed, "worktree"))
	}
	return nil
}

func (c *cleaner) all(ctx context.Context, repo *gitops.Repository) error {
	ids, err := inspect.List(ctx, repo)
	if err != nil {
		return err
	}
	swept, err := maintenance.Sweep(ctx, repo)
	if swept > 0 {
		fmt.Fprintf(c.out, "Removed %s that a killed command left.\n", text.Count(swept, "worktree"))
	}
	failures := []error{err}
	for _, id := range ids {
		switch status, err := maintenance.ReadCleanup(ctx, repo, id); {
		case err != nil || status.State == maintenance.CleanupSucceeded:
			failures = append(failures, err)
		case status.State != maintenance.CleanupNotDue:
			failures = append(failures, c.one(ctx, repo, id))
		case len(status.Worktrees) > 0:
			fmt.Fprintf(c.out, "%s: still open, so it keeps its worktrees.\n", id)
		}
	}
	if c.FreedBytes, err = maintenance.FreeSpares(ctx, repo); c.FreedBytes > 0 {
		fmt.Fprintf(c.out, "Freed %.1f MB of installs that were kept for the next sprint.\n", float64(c.FreedBytes)/1e6)
	}
	if err := errors.Join(append(failures, err)...); err != nil {
		return err
	}
	fmt.Fprintln(c.out, "No finished sprint has a worktree left.")
	return nil
}

func newCleanupStatus(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cleanup-status [sprint]",
		Short:   "Show whether a sprint's worktrees are gone, and if not, why",
		Example: "  scrum cleanup-status 3 --json",
	}
	addJSONFlag(cmd)
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		status, err := maintenance.ReadCleanup(ctx, repo, id)
		if err != nil {
			return err
		}
		if a.asJSON {
			return a.printJSON(status)
		}
		fmt.Fprintf(a.stdout, "%s: cleanup_state=%s, with %s left.\n", id, status.State, text.Count(len(status.Worktrees), "worktree"))
		switch status.State {
		case maintenance.CleanupFailed:
			fmt.Fprintf(a.stdout, "%sCorrect that, and run: scrum cleanup %s --key retry-%d\n", output.Indent(status.Failure), id, len(status.Requests)+1)
		case maintenance.CleanupPending, maintenance.CleanupKept:
			fmt.Fprintf(a.stdout, "To remove them: scrum cleanup %s\n", id)
		}
		return nil
	})
}

func newSalvage(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "salvage [sprint]",
		Short: "List the work that never landed, and put it on branches",
		Long: `List the work that a sprint saved and never landed: blocked and dropped stories,
files that an agent left uncommitted, its stashes, and what was on a branch that
was restored. Each piece is put on a branch of its own.`,
		Example: `  scrum salvage --list
  scrum salvage 3`,
	}
	listOnly := cmd.Flags().Bool("list", false, "only list it, and make no branch")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		saved, err := maintenance.Saved(ctx, repo, id)
		if err != nil {
			return err
		}
		if len(saved) == 0 {
			fmt.Fprintf(a.stdout, "%s has no saved work that is not on its branch.\n", id)
		}
		a.receipt.Saved = []maintenance.SavedWork{}
		table := output.NewTable(a.stdout)
		defer func() { _ = table.Flush() }()
		for _, work := range saved {
			if !*listOnly {
				if err := maintenance.Salvage(ctx, repo, id, &work); err != nil {
					return err
				}
			}
			a.receipt.Saved = append(a.receipt.Saved, work)
			fmt.Fprintf(table, "%s\t%s\t%s\n", cmp.Or(work.Branch, string(work.Ref)), work.Commit.Short(), text.Clip(work.Subject, 72))
		}
		return nil
	})
}

func newSync(a *app) *cobra.Command {
	var opts maintenance.SyncOptions
	cmd := &cobra.Command{
		Use:   "sync [sprint]",
		Short: "Push and fetch sprints, so that another clone can carry on",
		Long: `Push and fetch a sprint's journal, its commits and its close tag. With no sprint
named, it is every sprint on the remote, and the one that commands default to.`,
		Example: "  scrum sync\n  scrum sync 3 --theirs",
		Args:    argCount(0, 1, "name one sprint at most"),
	}
	cmd.Flags().BoolVar(&opts.Theirs, "theirs", false, "if both sides have changed, take the remote's journal and keep this one on a ref")
	addJSONFlag(cmd)
	return a.onName(cmd, "all on the remote, and the default one", func(ctx context.Context, repo *gitops.Repository, name string) error {
		opts.Sprint = name
		synced, err := maintenance.Sync(ctx, repo, opts)
		if a.asJSON && err == nil {
			return a.printJSON(map[string][]maintenance.Synced{"sprints": immutable.OrEmpty(synced)})
		}
		for _, sprint := range synced {
			if sprint.Fetched {
				fmt.Fprintf(a.stdout, "%s: fetched.\n", sprint.ID)
			} else {
				fmt.Fprintf(a.stdout, "%s: the remote has all of it.\n", sprint.ID)
			}
			for _, tag := range sprint.Tags {
				fmt.Fprintf(a.stdout, "  Restored the tag %s.\n", tag)
			}
			for _, decision := range sprint.Carried {
				fmt.Fprintf(a.stdout, "  Carried over: %s\n", decision)
			}
			for _, decision := range sprint.Dropped {
				fmt.Fprintf(a.stdout, "  Dropped: %s\n", decision)
			}
		}
		return err
	})
}
