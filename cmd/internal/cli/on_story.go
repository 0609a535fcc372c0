package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// storyBody is a command's work on one story, or with none on the whole sprint.
type storyBody func(ctx context.Context, repo *gitops.Repository, state sprints.State, story backlog.StoryID) error

// onStory makes cmd take a sprint, a story or both. A lone argument that could be either is the story.
func (a *app) onStory(cmd *cobra.Command, body storyBody) *cobra.Command {
	addSprintFlag(cmd, usualSprint)
	name := storyFlag(cmd)
	cmd.Args = takes(0, 2, "name a sprint and a story at most")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *name == "" && len(args) > 0 {
			*name, args = args[len(args)-1], args[:len(args)-1]
		}
		if len(args) > 1 {
			return errors.New("an argument and --story both name a story: give one")
		}
		sprint, err := sprintNamed(cmd, args)
		if err != nil {
			return err
		}
		ctx := cmd.Context()
		return a.inRepository(ctx, func(repo *gitops.Repository) error {
			state, story, err := findStory(ctx, repo, sprint, *name)
			if err != nil && cmd.Flag("role") != nil && slices.Contains(roles.All(), roles.Role(*name)) {
				return fmt.Errorf("%s is a role, and no story: write --role %[1]s", *name)
			} else if err != nil {
				return err
			}
			return body(ctx, repo, state, story)
		})
	}
	return cmd
}

func storyFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("story", "", "the `story`, if it is no argument")
}

func findStory(ctx context.Context, repo *gitops.Repository, sprint, name string) (sprints.State, backlog.StoryID, error) {
	id, err := inspect.Find(ctx, repo, sprint)
	if err != nil {
		return sprints.State{}, "", err
	}
	s, err := inspect.State(ctx, repo, id)
	if story := s.Spelled(backlog.StoryID(name)); err != nil || name == "" || s.Story(story) != nil {
		return s, story, err
	}
	stories := s.StoryIDs()
	if _, err := inspect.Find(ctx, repo, name); err == nil && sprint == "" {
		return findStory(ctx, repo, name, "")
	}
	if len(stories) == 0 {
		return s, "", fmt.Errorf("%s has no story %q, nor any other yet", id, templates.Line(name))
	}
	return s, "", fmt.Errorf("%s has no story %q: it has %s", id, templates.Line(name), templates.Line(view.Join(stories)))
}
