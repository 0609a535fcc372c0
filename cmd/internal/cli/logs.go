package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/agents/transcript"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// panelRoles stands for the five voters in --role.
const panelRoles = "panel"

func newLogs(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs [sprint] [story]",
		Short: "Show what the agents said and did",
		Long: `Show the transcripts of a sprint's agent calls, oldest first, with known secrets
redacted. --follow waits for more until the sprint is closed or aborted.`,
		Example: `  scrum logs US-2 -f
  scrum logs --role sprint-auditor --full`,
	}
	role := cmd.Flags().String("role", "", "show only this `role`, or with \"panel\" the five voters")
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(append(toStrings(roles.All()...), panelRoles), cobra.ShellCompDirectiveNoFileComp))
	follow := cmd.Flags().BoolP("follow", "f", false, "wait for more")
	full := cmd.Flags().Bool("full", false, "do not shorten the input and output of tools")
	cmd.Flags().Bool("json", false, "print a JSON object a line, with nothing shortened")
	return a.onStory(cmd, func(ctx context.Context, repo *gitops.Repository, state sprints.State, story backlog.StoryID) error {
		roles, err := rolesNamed(*role)
		if err != nil {
			return err
		}
		source, err := view.Open(ctx, repo, state.ID)
		if err != nil {
			return err
		}
		tail := source.Tail(func(assignee calls.Assignee) bool {
			return (story == "" || assignee.Story == story) && slices.Contains(roles, assignee.Role)
		})
		return a.logs(ctx, source, tail, *follow, *full)
	})
}

func rolesNamed(name string) ([]roles.Role, error) {
	switch role := roles.Role(name); {
	case name == "":
		return roles.All(), nil
	case name == panelRoles:
		return append(roles.Panel(), roles.LeanPanel), nil
	case slices.Contains(roles.All(), role):
		return []roles.Role{role}, nil
	}
	return nil, fmt.Errorf("unknown role %q: choose %s or %s", templates.Line(name), text.List(roles.All()), panelRoles)
}

func (a *app) logs(ctx context.Context, source *view.Source, tail *view.Tail, follow, full bool) error {
	var last calls.ID
	err := poll(ctx, func() (bool, error) {
		sprint, err := source.Refresh(ctx)
		if err != nil {
			return true, err
		}
		err = tail.Next(func(passage view.Passage) error {
			err := a.printPassage(passage, last, full)
			last = passage.Call.ID
			return err
		})
		return !follow || hasEnded(sprint.Summary), err
	})
	if err == nil && last == "" && !follow {
		fmt.Fprintln(a.stderr, "No such call has been made.")
	}
	return err
}

// printPassage names the call whenever it is not the last one printed, as tail does with files.
func (a *app) printPassage(passage view.Passage, last calls.ID, full bool) error {
	if a.asJSON {
		return a.printEntries(passage)
	}
	lines := passage.Lines(full)
	if last != passage.Call.ID {
		lines = slices.Insert(lines, 0, passage.Heading())
	}
	if last != passage.Call.ID && last != "" {
		lines = slices.Insert(lines, 0, view.Line{})
	}
	return a.printLines(lines)
}

func (a *app) printEntries(passage view.Passage) error {
	type line struct {
		Call calls.ID `json:"call"`
		calls.Assignee
		transcript.Entry
	}
	for _, entry := range passage.Entries {
		if err := a.printJSONLine(line{passage.Call.ID, passage.Call.Assignee, entry}); err != nil {
			return err
		}
	}
	return nil
}

func newEvents(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events [sprint]",
		Short: "Print a sprint's journal: who did what, and when",
		Long: `Print every event of a sprint's journal, oldest first. With --json each is one
line, as the journal stores it. --follow waits for more, through stops and
resumes, until the sprint is closed or aborted.`,
		Example: `  scrum events
  scrum events -f --json | jq -c 'select(.type == "landed")'`,
	}
	cmd.Flags().Bool("json", false, "print a JSON object a line")
	follow := cmd.Flags().BoolP("follow", "f", false, "wait for more")
	return a.onSprint(cmd, func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
		var printErr error
		var progress view.Progress
		feed := inspect.Follow(repo, id, func(event sprints.Event, state sprints.State) {
			switch {
			case printErr != nil:
			case a.asJSON:
				printErr = a.printStoredEvent(repo, event, state)
			default:
				printErr = printEvent(a.stdout, event, &progress, state)
			}
		})
		return poll(ctx, func() (bool, error) {
			summary, err := feed.Refresh(ctx)
			return !*follow || hasEnded(summary), errors.Join(err, printErr)
		})
	})
}

func (a *app) printStoredEvent(repo *gitops.Repository, event sprints.Event, state sprints.State) error {
	line, err := inspect.Stored(repo, event, state)
	if err != nil {
		return err
	}
	return a.printJSONLine(line)
}

func printEvent(w io.Writer, event sprints.Event, progress *view.Progress, state sprints.State) error {
	story, text := progress.Describe(event.Fact, state)
	if story != "" {
		text = fmt.Sprint(story, " ", text)
	}
	_, err := fmt.Fprintf(w, "%s  %-5s  %-16s  %s\n", event.Time.Local().Format(time.DateTime), event.Actor, event.Type(), templates.Line(text))
	return err
}

func newDiff(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [sprint] [story]",
		Short: "Show what a sprint has landed, or one story's work",
		Long: `Show what a sprint has landed, without its own documents. For a story, show each
of its landings and then what it has committed since. Control characters are
escaped; --json has the patch as it is.`,
		Example: `  scrum diff --stat
  scrum diff US-2`,
	}
	stat := cmd.Flags().Bool("stat", false, "print a line per file")
	addJSONFlag(cmd)
	return a.onStory(cmd, func(ctx context.Context, repo *gitops.Repository, state sprints.State, story backlog.StoryID) error {
		changes, err := inspect.Diff(ctx, repo, state, inspect.DiffOptions{Story: story, Stat: *stat})
		switch {
		case err != nil:
		case a.asJSON:
			err = a.printJSON(struct {
				Sprint  sprints.ID       `json:"sprint"`
				Story   backlog.StoryID  `json:"story"`
				Changes []inspect.Change `json:"changes"`
			}{state.ID, story, immutable.OrEmpty(changes)})
		case len(changes) == 0 && story != "":
			fmt.Fprintf(a.stderr, "%s has changed nothing yet.\n", story)
		case len(changes) == 0:
			fmt.Fprintf(a.stderr, "%s has landed nothing yet: `%s <story>` shows a story's work before that.\n", state.ID, view.CommandsFor(ctx, repo, state.ID).Line("diff"))
		default:
			err = a.printLines(view.DiffLines(changes))
		}
		if errors.Is(err, syscall.EPIPE) {
			return nil
		}
		return err
	})
}
