package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// AddLane gives a sprint one more story, also while it runs. Without an id in
// the draft it gets the next free one.
func AddLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, draft backlog.Draft, reason string) (sprints.State, error) {
	if strings.TrimSpace(draft.Title) == "" || len(draft.Criteria) == 0 {
		return sprints.State{}, errors.New("a lane needs --title, and what must be true of it: --criterion, or --expected-output-file")
	}
	return withDraft(ctx, repo, id, &draft, &reason, func(state sprints.State) (sprints.Fact, error) {
		draft := draft
		draft.ID = cmp.Or(draft.ID, state.FreeID("US"))
		spec := draft.Over(backlog.Spec{})
		if read, err := backlog.Parse([]byte(spec.Text)); err != nil || read.Stories[0].ID != spec.ID || len(spec.ID) > maxLaneID {
			return nil, fmt.Errorf("%.40q cannot be a lane's id: use one such as %s", spec.ID, state.FreeID("US"))
		}
		return sprints.StoryAdded{Spec: spec, ByUser: true, Reason: reason}, nil
	})
}

// maxLaneID is in bytes. An id becomes part of the names of branches and files.
const maxLaneID = 32

// ReplanLane changes a lane that has not been released. What the draft leaves out stays.
func ReplanLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, draft backlog.Draft, reason string) (sprints.State, error) {
	if draft.OnlyDependencies() && draft.DependsOn == nil {
		return sprints.State{}, errors.New("nothing would change: give a title, a criterion, a kind, an output or dependencies")
	}
	return withDraft(ctx, repo, id, &draft, &reason, func(state sprints.State) (sprints.Fact, error) {
		var old backlog.Spec
		if story := state.Story(draft.ID); story != nil {
			old = story.Spec
		}
		return sprints.StoryReplanned{Spec: draft.Over(old), KeepDesign: draft.OnlyDependencies(), Reason: reason}, nil
	})
}

// withDraft is changePlan for a change that brings the user's own story.
func withDraft(ctx context.Context, repo *gitops.Repository, id sprints.ID, draft *backlog.Draft, reason *string, change func(sprints.State) (sprints.Fact, error)) (sprints.State, error) {
	if slices.ContainsFunc(draft.Criteria, func(criterion string) bool { return strings.TrimSpace(criterion) == "" }) {
		return sprints.State{}, errors.New("a criterion is empty: say what must be true")
	}
	draft.Criteria = slices.Clone(draft.Criteria)
	draft.DependsOn = slices.Clone(draft.DependsOn)
	action := user.Action{
		Texts:   append(pointersTo(draft.Criteria), &draft.Title, &draft.Notes, reason),
		Stories: append(pointersTo(draft.DependsOn), &draft.ID),
	}
	return changePlan(ctx, repo, id, action, change)
}

// onLane is an action that names a story and gives a reason.
func onLane(story *backlog.StoryID, reason *string) user.Action {
	return user.Action{Texts: []*string{reason}, Stories: []*backlog.StoryID{story}}
}

// CancelLane takes a lane that has not been released out of a sprint, with those that depend on it.
func CancelLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error) {
	return changePlan(ctx, repo, id, onLane(&story, &reason), func(sprints.State) (sprints.Fact, error) {
		return sprints.StoryCancelled{Story: story, Reason: reason}, nil
	})
}

// RecallLane returns a released lane of a paused sprint to the plan. Its work stays on a ref, which Saved lists.
func RecallLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error) {
	return changePlan(ctx, repo, id, onLane(&story, &reason), func(state sprints.State) (sprints.Fact, error) {
		return sprints.StoryRecalled{Story: story, Work: workOf(ctx, repo, state.Story(story)), Reason: reason}, nil
	})
}

// ResolveLane ends a released lane of a paused sprint, as completed or as cancelled.
func ResolveLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, to sprints.LaneState, reason string) (sprints.State, error) {
	return changePlan(ctx, repo, id, onLane(&story, &reason), func(state sprints.State) (sprints.Fact, error) {
		return sprints.StoryResolved{Story: story, To: to, Work: workOf(ctx, repo, state.Story(story)), Reason: reason}, nil
	})
}

// workOf is a story's unlanded work, unless that stayed in another clone.
func workOf(ctx context.Context, repo *gitops.Repository, story *sprints.Story) gitops.Hash {
	if story == nil || story.Work() == "" {
		return ""
	}
	work, _ := repo.Resolve(ctx, string(story.Work()))
	return work
}
