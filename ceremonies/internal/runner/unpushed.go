package runner

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// UserCommits returns the history that the user gave a sprint: its base, and what it adopted from its branch.
func UserCommits(state sprints.State) []gitops.Range {
	ranges := []gitops.Range{{To: state.Base}}
	for _, merge := range state.History {
		if merge.Story == "" && merge.Origin == "" {
			ranges = append(ranges, gitops.Range{From: merge.From, To: merge.Work})
		}
	}
	return ranges
}

// refuseUnpushed keeps a fleet from being the first to push any of the user's commits.
func (r Runner) refuseUnpushed(ctx context.Context, users []gitops.Range) error {
	fleet := r.pool.Config.Fleet
	if fleet.PublishUnpushed {
		return nil
	}
	commits, err := r.unpushed(ctx, users)
	if err != nil || len(commits) == 0 {
		return err
	}
	newest, err := r.pool.Repo.ReadCommit(ctx, commits[0])
	if err != nil {
		return err
	}
	subject, _, _ := strings.Cut(newest.Message, "\n")
	refusal := advice.Errorf("the fleet would publish %s on %s, up to %s (%q)",
		text.Count(len(commits), "unpushed commit"), fleet.Remote, newest.Hash.Short(), text.Clip(subject, 60)).
		WithFix("push first, start from a pushed commit with --base, "+
			"or allow it with `publish_unpushed: true` under fleet in %s (and `scrum resume --reload-config` for an open sprint)", config.Path)
	return refusal.Wrapping(sprints.Refusal(refusal.Error()))
}

// unpushed returns the commits of the first range that has any which are neither
// on the fleet's remote nor on the project's own, newest first.
func (r Runner) unpushed(ctx context.Context, ranges []gitops.Range) ([]gitops.Hash, error) {
	repo, config := r.pool.Repo, r.pool.Config
	remote, err := repo.Remote(ctx, config.Fleet.Remote)
	if err != nil {
		return nil, err
	}
	pushed, err := remote.Refs(ctx)
	if err != nil {
		return nil, err
	}
	// These stand in where a remote has moved on to commits that this clone lacks.
	fetched, err := repo.Refs(ctx, "refs/remotes/"+config.Fleet.Remote+"/", "refs/remotes/"+config.PR.Remote+"/", string(journal.Ref("fetched")))
	if err != nil {
		return nil, err
	}
	known := slices.AppendSeq(slices.Collect(maps.Values(pushed)), maps.Values(fetched))
	for _, own := range ranges {
		others := known
		if own.From != "" {
			others = append(slices.Clip(known), own.From)
		}
		commits, err := repo.CommitsBeyond(ctx, own.To, others)
		if err == nil && len(commits) > 0 {
			commits, err = r.withoutFleetWork(ctx, commits)
		}
		if err != nil || len(commits) > 0 {
			return commits, err
		}
	}
	return nil, nil
}

// withoutFleetWork leaves out what other sprints made on the same remote. A fork
// and a master plan start from that, and its refs there went with the close.
func (r Runner) withoutFleetWork(ctx context.Context, commits []gitops.Hash) ([]gitops.Hash, error) {
	repo := r.pool.Repo
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, state := range journal.States(ctx, repo, ids) {
		if fleet := state.Config.Fleet; state.ID == r.pool.Sprint || !fleet.On() || fleet.Remote != r.pool.Config.Fleet.Remote {
			continue
		}
		made, err := repo.CommitsBeyond(ctx, state.Tip, []gitops.Hash{state.Base})
		if err != nil {
			return nil, err
		}
		commits = slices.DeleteFunc(commits, func(commit gitops.Hash) bool { return slices.Contains(made, commit) })
	}
	return commits, nil
}
