package newsprint

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/history"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// chooseBase asks which base is meant where the user gave none, and the checkout lacks a closed sprint.
func chooseBase(ctx context.Context, repo *gitops.Repository, in *Input) error {
	if in.AskBase == nil || in.Base != "" {
		return nil
	}
	if err := checkGoal(*in); err != nil {
		return err
	}
	head, _, err := settings.Base(ctx, repo, "")
	if err != nil {
		return err
	}
	unmerged, err := history.Unmerged(ctx, repo, head)
	if err != nil {
		return err
	}
	in.baseChosen = true
	if unmerged != nil && in.AskBase(ctx, unmerged.Sprint, unmerged.Goal) {
		in.Base = string(gitops.TagRef(unmerged.Tag))
	}
	return ctx.Err()
}

// noteUnmerged warns that a new sprint would not build on a closed one, where nobody could be asked.
func noteUnmerged(ctx context.Context, repo *gitops.Repository, params sprints.Params, in Input) error {
	if in.baseChosen || params.ForkOf != "" {
		return nil
	}
	unmerged, err := history.Unmerged(ctx, repo, params.Base)
	if unmerged != nil {
		in.Note.Printf("The base lacks %s, which has closed. To build on it, end this one with Ctrl-C and `scrum abort`, and merge it or run again with --base %s",
			unmerged.Sprint, templates.Line(unmerged.Tag))
	}
	return err
}
