// Package prepare creates sprints that wait to be started, and calls no agent.
package prepare

import (
	"cmp"
	"context"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// previewWarning is for L1, which looks like a step up from L0 but behaves the same.
const previewWarning = "At trust L1, as at L0, every phase waits for approval, and `scrum measure` only previews. `scrum trust --to L2` makes it record."

// Init opens a sprint that enforces every gate, and calls no agent. Its goal is by
// default its name, and its trust L2. It returns as ceremonies.Run does.
func Init(ctx context.Context, repo *gitops.Repository, opts ceremonies.RunOptions) (sprints.State, error) {
	if strings.TrimSpace(opts.Goal) == "" && opts.Backlog == nil && opts.Issue == "" {
		opts.Goal = cmp.Or(strings.TrimSpace(opts.Name), strings.ReplaceAll(string(opts.ID), "-", " "))
	}
	opts.Origin = func(params *sprints.Params) []sprints.Fact {
		params.AllGates = true
		params.Trust = cmp.Or(params.Trust, phases.TrustL2)
		if params.Trust == phases.TrustL1 {
			return []sprints.Fact{sprints.Noticed{Text: previewWarning}}
		}
		return nil
	}
	opts.CreateOnly = true
	return ceremonies.Run(ctx, repo, opts)
}

// Fork opens the sprint opts.ID on the tip of another, with the stories that
// have not landed there, their designs and their unlanded work. The source stays
// as it is. With a goal in opts, nothing is carried over but the tip. Either
// way, the fork's audit also covers what has landed and passed none.
func Fork(ctx context.Context, repo *gitops.Repository, source sprints.ID, opts ceremonies.RunOptions) (sprints.State, error) {
	if journal.Driven(repo, source) {
		return sprints.State{}, sprints.Refusal(source + " is running, and what is unfinished keeps changing: `scrum pause` it first")
	}
	j, err := journal.Open(context.WithoutCancel(ctx), repo, source)
	if err == nil {
		// The source's journal says what has landed, and what the fork need not audit.
		err = j.Trust()
	}
	if err != nil {
		return sprints.State{}, err
	}
	from := j.State()
	backlog, inherited := sprints.Leftovers(from)
	switch {
	case !from.IsSprint():
		return sprints.State{}, sprints.Refusal(source + " is not a sprint, and cannot be forked")
	case len(from.Calls.Running) > 0:
		return sprints.State{}, sprints.Refuse("the last driver of %s died during a call: `scrum salvage %[1]s` collects that work first", source)
	case opts.Goal != "":
		inherited = nil
	case len(from.Stories) > 0 && len(inherited) == 0:
		return sprints.State{}, sprints.Refuse("every story of %s has landed, so there is nothing to carry over: give the fork a --goal of its own", source)
	default:
		opts.Goal, opts.Features = from.Goal, from.Features
	}
	opts.Base, opts.Context, opts.Trust = string(from.Tip), cmp.Or(opts.Context, from.Context), cmp.Or(opts.Trust, from.Trust)
	opts.FixBase = from.BaseFailure != nil && len(from.History) == 0
	opts.Origin = func(params *sprints.Params) (facts []sprints.Fact) {
		params.ForkOf, params.AllGates, params.BaseBranch, params.Issue = source, from.AllGates, from.BaseBranch, from.Issue
		params.Binding, params.Unaudited = from.Binding, sprints.LeftUnaudited(from)
		if len(inherited) > 0 {
			facts = append(facts, sprints.BacklogAccepted{Backlog: backlog, ByUser: true})
		}
		for _, story := range inherited {
			facts = append(facts, story)
		}
		return facts
	}
	opts.CreateOnly = true
	return ceremonies.Run(ctx, repo, opts)
}
