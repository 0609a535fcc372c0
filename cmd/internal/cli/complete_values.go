package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/setup"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// fixedValues are those of a placeholder that are the same everywhere.
func fixedValues(placeholder string) []string {
	switch placeholder {
	case "agent":
		return words(config.CLIs()...)
	case "intent":
		return words(messages.IntentQuestion, messages.IntentBlocker, messages.IntentDecision, messages.IntentInformation)
	case "kind":
		return words(backlog.Feature, backlog.Fix, backlog.Refactor, backlog.Docs, backlog.Test, backlog.Chore)
	case "level":
		return words(phases.TrustL0, phases.TrustL1, phases.TrustL2, phases.TrustL3, phases.TrustL4)
	case "method":
		return words(sprints.MergeCommit, sprints.MergeSquash, sprints.MergeRebase, sprints.MergeOff)
	case "mode":
		return words(sprints.SprintPull, sprints.StoryPulls, noPull)
	case "output":
		return append([]string{backlog.Code.String()}, words(backlog.ReportOnly, backlog.NoCode)...)
	case "phase":
		return words(phases.All()...)
	case "recipient":
		return append(words(roles.All()...), string(messages.TheUser))
	case "role":
		return words(roles.All()...)
	case "shell":
		return []string{"bash", "zsh", "fish"}
	case "state":
		return words(sprints.LaneCompleted, sprints.LaneCancelled)
	case "template":
		return templates.Names()
	default:
		return nil
	}
}

// repositoryValues find a placeholder's values in the repository.
var repositoryValues = map[string]func(context.Context, *gitops.Repository) ([]string, error){
	"agent": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		config, err := setup.ReadConfig(ctx, repo)
		return slices.Sorted(maps.Keys(config.Agents)), err
	},
	"project": func(ctx context.Context, repo *gitops.Repository) (projects []string, _ error) {
		plans, err := ceremonies.Plans(ctx, repo)
		for _, plan := range plans {
			projects = append(projects, string(plan.Journal.Project))
		}
		return projects, err
	},
	"ref": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		return refNames(ctx, repo, "refs/heads/", "refs/remotes/", "refs/tags/")
	},
	"sprint": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		ids, err := inspect.List(ctx, repo)
		return words(ids...), err
	},
	"tag": func(ctx context.Context, repo *gitops.Repository) ([]string, error) {
		tags, err := refNames(ctx, repo, "refs/tags/")
		return slices.DeleteFunc(tags, func(tag string) bool { return !closeTag.MatchString(tag) }), err
	},
}

var closeTag = regexp.MustCompile("^" + sprints.ID(".+").Tag() + "$")

// refNames lists the refs in those folders, as the user would type them.
func refNames(ctx context.Context, repo *gitops.Repository, folders ...string) (names []string, _ error) {
	refs, err := repo.Refs(ctx, folders...)
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		_, name, _ := strings.Cut(strings.TrimPrefix(string(ref), "refs/"), "/")
		names = append(names, name)
	}
	return names, err
}

// sprintValues find a placeholder's values in the sprint that the command is for.
var sprintValues = map[string]func(sprints.State) []string{
	"story": storyValues, "stories": storyValues, "gate": gateValues, "gates": gateValues,
	"feature": func(state sprints.State) (values []string) {
		for _, group := range state.Groups() {
			values = append(values, group.Name)
		}
		return values
	},
	"message": func(state sprints.State) (values []string) {
		for _, message := range state.Inbox(messages.TheUser) {
			values = append(values, described(strconv.Itoa(int(message.ID)), message.Body))
		}
		return values
	},
}

func storyValues(state sprints.State) (values []string) {
	for _, story := range state.Stories {
		values = append(values, described(string(story.ID), story.Title))
	}
	return values
}

func gateValues(state sprints.State) (values []string) {
	for _, gate := range state.Gates() {
		values = append(values, described(string(gate.ID), gate.Title))
	}
	return values
}

func described(value, description string) string {
	return cobra.CompletionWithDesc(value, text.Clip(description, 60))
}

func words[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}
