package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/ceremonies/internal/user"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// changePlan completes an action with the change to the plan that it makes, if any,
// records it, and has plan.md follow.
func changePlan(ctx context.Context, repo *gitops.Repository, id sprints.ID, action user.Action, change func(sprints.State) (sprints.Fact, error)) (sprints.State, error) {
	action.Decide = func(state sprints.State) ([]sprints.Fact, error) {
		fact, err := change(state)
		switch {
		case fact == nil || err != nil:
			return nil, err
		case journal.Driven(repo, id):
			return []sprints.Fact{fact}, nil
		default:
			return sprints.WithPause(state, fact), nil
		}
	}
	state, err := user.Record(ctx, repo, id, action)
	if err == nil && state.PlanOutdated() && !journal.Driven(repo, id) {
		// The change stands whatever comes of this: the next driver writes the plan too.
		_ = updatePlan(ctx, repo, id)
	}
	return state, err
}

func updatePlan(ctx context.Context, repo *gitops.Repository, id sprints.ID) error {
	s, err := session.Open(ctx, repo, id, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Start(ctx); err != nil {
		return err
	}
	queue := mergequeue.Queue{Sprint: s}
	return queue.UpdatePlan(ctx)
}

// factAction is an action that holds no text and depends on no state.
func factAction(fact sprints.Fact) user.Action {
	return user.Action{Decide: func(sprints.State) ([]sprints.Fact, error) { return []sprints.Fact{fact}, nil }}
}

func pointersTo[T any](values []T) []*T {
	pointers := make([]*T, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

// Edit replaces the backlog of a sprint that is not running with the user's
// version, once that is valid. Nothing is recorded if it is the same.
func Edit(ctx context.Context, repo *gitops.Repository, id sprints.ID, text []byte) (_ sprints.State, changed bool, _ error) {
	state, err := inspect.State(ctx, repo, id)
	if err != nil {
		return state, false, err
	}
	rules := settings.BacklogRules{BaseRed: state.BaseFailure != nil, Landed: landedBefore(state)}
	edited, err := settings.UserBacklog(ctx, repo, state.Config, text, rules)
	if err != nil || edited.Text == strings.TrimSpace(state.Backlog.Text) {
		return state, false, err
	}
	action := factAction(sprints.BacklogEdited{Backlog: edited})
	action.Exclusive = true
	state, err = user.Record(ctx, repo, id, action)
	return state, err == nil, err
}

// landedBefore lists the stories that a fork's backlog names, and that landed in its source.
func landedBefore(state sprints.State) []backlog.StoryID {
	var ids []backlog.StoryID
	for _, spec := range state.Backlog.Stories {
		ids = slices.Concat(ids, spec.External)
	}
	return ids
}

// AddFeature names a feature of a sprint, and moves some stories into it.
func AddFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string, stories []backlog.StoryID) (sprints.State, error) {
	names, err := backlog.ParseFeatures([]string{name})
	if err != nil {
		return sprints.State{}, err
	}
	added := sprints.FeatureAdded{Name: names[0], Stories: slices.Clone(stories)}
	action := factAction(added)
	action.Stories = pointersTo(added.Stories)
	return user.Record(ctx, repo, id, action)
}

// RemoveFeature dissolves a feature, and keeps its stories.
func RemoveFeature(ctx context.Context, repo *gitops.Repository, id sprints.ID, name string) (sprints.State, error) {
	return user.Record(ctx, repo, id, factAction(sprints.FeatureRemoved{Name: name}))
}

// RebindSpec binds the file anew, or with no path the one that is bound, if the
// bound revision is the expected one. It returns that earlier binding too.
func RebindSpec(ctx context.Context, repo *gitops.Repository, id sprints.ID, path, expected, reason string) (_ sprints.State, old sprints.Binding, _ error) {
	state, err := changePlan(ctx, repo, id, user.Action{Texts: []*string{&reason}}, func(state sprints.State) (sprints.Fact, error) {
		old = state.Binding
		if path == "" && old.Revision == "" {
			return nil, errors.New("no spec is bound yet: name the file with --spec")
		}
		binding, err := settings.BindSpec(ctx, repo, state.Config, cmp.Or(path, settings.SpecFile(repo, old)))
		if err != nil || old == binding && old.Is(expected) {
			return nil, err
		}
		return sprints.SpecRebound{Expected: expected, Binding: binding, Reason: reason}, nil
	})
	return state, old, err
}

// Reroute gives an assignee another agent, model or effort from its next call on,
// once it is sure that this route can work.
func Reroute(ctx context.Context, repo *gitops.Repository, id sprints.ID, assignee calls.Assignee, choice config.AgentChoice, reason string) (sprints.State, error) {
	return changePlan(ctx, repo, id, onLane(&assignee.Story, &reason), func(state sprints.State) (sprints.Fact, error) {
		rerouted := sprints.Rerouted{Assignee: assignee, Choice: choice, Reason: reason}
		after, err := state.After(sprints.WithPause(state, rerouted)...)
		if err != nil {
			return nil, err
		}
		c, chosen := after.Config, after.Calls.Reroutes[assignee]
		if err := settings.CheckReroutes(c, map[calls.Assignee]config.AgentChoice{assignee: chosen}, repo.Root); err != nil {
			return nil, err
		}
		if c.Fleet.On() {
			return rerouted, nil // The agents are the workers'.
		}
		c.Roles = map[roles.Role]config.AgentChoice{assignee.Role: chosen}
		route := c.RouteOf(assignee.Role)
		return rerouted, agents.CheckVendor(ctx, route.Name, route.Agent, os.Environ())
	})
}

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

// RecallLane returns a released lane to the plan, and ends its jobs. Its work stays on a ref,
// which Saved lists. In a running sprint it then waits to be replanned, and the others go on.
func RecallLane(ctx context.Context, repo *gitops.Repository, id sprints.ID, story backlog.StoryID, reason string) (sprints.State, error) {
	return changePlan(ctx, repo, id, onLane(&story, &reason), func(state sprints.State) (sprints.Fact, error) {
		running := journal.Driven(repo, id) && state.Stops.Halt() == nil
		return sprints.StoryRecalled{Story: story, Work: workOf(ctx, repo, state.Story(story)), Hold: running, Reason: reason}, nil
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
	if story == nil {
		return ""
	}
	return present(ctx, repo, story.Work())
}
