package ceremonies

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Fork opens the sprint opts.ID on the tip of another, with the stories that
// have not landed there, their designs and their unlanded work. The source stays
// as it is. With a goal in opts, nothing is carried over but the tip. Either
// way, the fork's audit also covers what has landed and passed none.
func Fork(ctx context.Context, repo *gitops.Repository, source sprints.ID, opts RunOptions) (sprints.State, error) {
	if journal.Driven(repo, source) {
		return sprints.State{}, sprints.Refusal(source + " is running, and what is unfinished keeps changing: `scrum pause` it first")
	}
	from, err := inspect.State(ctx, repo, source)
	if err != nil {
		return sprints.State{}, err
	}
	backlog, inherited := from.Leftovers()
	switch {
	case from.Purpose != sprints.ForSprint:
		return sprints.State{}, sprints.Refusal(source + " is no sprint, and cannot be forked")
	case len(from.Calls.Running) > 0:
		return sprints.State{}, sprints.Refusal(fmt.Sprintf("the last driver of %s died in mid-call: `scrum salvage %[1]s` collects that work first", source))
	case opts.Goal != "":
		inherited = nil
	case len(from.Stories) > 0 && len(inherited) == 0:
		return sprints.State{}, sprints.Refusal(fmt.Sprintf("every story of %s has landed, so there is nothing to carry over: give the fork a --goal of its own", source))
	default:
		opts.Goal, opts.Features = from.Goal, from.Features
	}
	opts.Base, opts.Context, opts.Trust = string(from.Tip), cmp.Or(opts.Context, from.Context), cmp.Or(opts.Trust, from.Trust)
	opts.FixBase = from.BaseFailure != nil && len(from.History) == 0
	opts.origin = func(charter *sprints.Params) (facts []sprints.Fact) {
		charter.ForkOf, charter.AllGates, charter.BaseBranch, charter.Issue = source, from.AllGates, from.BaseBranch, from.Issue
		charter.Binding, charter.Unaudited = from.Binding, from.LeftUnaudited()
		if len(inherited) > 0 {
			facts = append(facts, sprints.BacklogAccepted{Backlog: backlog, ByUser: true})
		}
		for _, story := range inherited {
			facts = append(facts, story)
		}
		return facts
	}
	return withNew(ctx, repo, opts, func(d *driver) (sprints.State, error) { return d.standBy(ctx) })
}
