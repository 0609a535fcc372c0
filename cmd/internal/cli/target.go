package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// onRepository makes cmd run the body in the repository.
func (a *app) onRepository(cmd *cobra.Command, body func(ctx context.Context, repo *gitops.Repository, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return body(cmd.Context(), repo, args) })
	}
	return cmd
}

// sprintBody is a command's work on one sprint.
type sprintBody func(ctx context.Context, repo *gitops.Repository, id sprints.ID) error

// onSprint makes cmd take a sprint's id as its argument or as --sprint.
func (a *app) onSprint(cmd *cobra.Command, body sprintBody) *cobra.Command {
	addSprintFlag(cmd, defaultSprint)
	cmd.Args = argCount(0, 1, "name one sprint at most")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.inSprint(cmd, args, body) }
	return cmd
}

// inSprint runs the body on the sprint that the user named, or else on the default one.
func (a *app) inSprint(cmd *cobra.Command, args []string, body sprintBody) error {
	return a.withName(cmd, args, func(ctx context.Context, repo *gitops.Repository, name string) error {
		id, passedOver, err := inspect.Choose(ctx, repo, name)
		if err != nil {
			return err
		}
		if len(passedOver) > 0 {
			a.note(fmt.Sprintf("This is about %s, the newest. To use another open sprint, name it: %s.", id, text.List(passedOver)))
		}
		a.receipt.about = id
		return body(ctx, repo, id)
	})
}

const defaultSprint = "the only open one, else the newest"

func addSprintFlag(cmd *cobra.Command, byDefault string) {
	cmd.Flags().String("sprint", "", "the `sprint`, if not given as an argument (default: "+byDefault+")")
}

// nameBody is the work of a command that looks a sprint up itself. The name is empty if none was given.
type nameBody func(ctx context.Context, repo *gitops.Repository, name string) error

// onName is onSprint for such a command.
func (a *app) onName(cmd *cobra.Command, byDefault string, body nameBody) *cobra.Command {
	addSprintFlag(cmd, byDefault)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.withName(cmd, args, body) }
	return cmd
}

// withName runs the body on the name that --sprint gives, or on the one argument that the command has not used otherwise.
func (a *app) withName(cmd *cobra.Command, args []string, body nameBody) error {
	name := cmd.Flag("sprint").Value.String()
	if len(args) > 0 {
		if name != "" && sprints.ParseID(args[0]) != sprints.ParseID(name) {
			return fmt.Errorf("the argument %q and --sprint %q name two sprints: give one", args[0], name)
		}
		name = args[0]
	}
	return a.inRepository(cmd.Context(), func(repo *gitops.Repository) error { return body(cmd.Context(), repo, name) })
}

// isSprint reports whether the repository has a sprint of that name. If it cannot be read, the command will say so.
func (a *app) isSprint(ctx context.Context, name string) (is bool) {
	_ = a.inRepository(ctx, func(repo *gitops.Repository) error {
		ids, err := inspect.List(ctx, repo)
		is = slices.Contains(ids, sprints.ParseID(name))
		return err
	})
	return is
}

// storyBody is a command's work on one story, or with none on the whole sprint.
type storyBody func(ctx context.Context, repo *gitops.Repository, state sprints.State, story backlog.StoryID) error

// onStory makes cmd take a sprint, a story or both. A lone argument that could be either is the story.
func (a *app) onStory(cmd *cobra.Command, body storyBody) *cobra.Command {
	addSprintFlag(cmd, defaultSprint)
	name := storyFlag(cmd)
	cmd.Args = argCount(0, 2, "name a sprint and a story at most")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *name == "" && len(args) > 0 {
			*name, args = args[len(args)-1], args[:len(args)-1]
		}
		if len(args) > 1 {
			return errors.New("an argument and --story both name a story: give one")
		}
		return a.withName(cmd, args, func(ctx context.Context, repo *gitops.Repository, sprint string) error {
			state, story, err := findStory(ctx, repo, sprint, *name)
			if err != nil && cmd.Flag("role") != nil && slices.Contains(roles.All(), roles.Role(*name)) {
				return fmt.Errorf("%s is a role, not a story: write --role %[1]s", *name)
			} else if err != nil {
				return err
			}
			return body(ctx, repo, state, story)
		})
	}
	return cmd
}

func storyFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("story", "", "the `story`, if not given as an argument")
}

func findStory(ctx context.Context, repo *gitops.Repository, sprint, name string) (sprints.State, backlog.StoryID, error) {
	id, err := inspect.Find(ctx, repo, sprint)
	if err != nil {
		return sprints.State{}, "", err
	}
	s, err := inspect.State(ctx, repo, id)
	if story := sprints.CanonicalID(s, backlog.StoryID(name)); err != nil || name == "" || s.Story(story) != nil {
		return s, story, err
	}
	stories := s.Stories.IDs()
	if _, err := inspect.Find(ctx, repo, name); err == nil && sprint == "" {
		return findStory(ctx, repo, name, "")
	}
	if len(stories) == 0 {
		return s, "", fmt.Errorf("%s has no story %q, nor any other yet", id, templates.Line(name))
	}
	return s, "", fmt.Errorf("%s has no story %q: it has %s", id, templates.Line(name), templates.Line(text.List(stories)))
}
