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

// RefuseUnpushed is Ready's test of the user's commits, for a command that runs no job.
func RefuseUnpushed(ctx context.Context, repo *gitops.Repository, state sprints.State, users ...gitops.Range) error {
	if !state.Config.Fleet.On() {
		return nil
	}
	return publication{repo, state.ID, state.Config}.refuseUnpushed(ctx, users)
}

// publication is what a sprint's fleet puts on its remote.
type publication struct {
	repo   *gitops.Repository
	sprint sprints.ID
	config config.Config
}

// refuseUnpushed keeps a fleet from being the first to push any of the user's commits.
func (p publication) refuseUnpushed(ctx context.Context, users []gitops.Range) error {
	fleet := p.config.Fleet
	if fleet.PublishUnpushed {
		return nil
	}
	commits, err := p.unpushed(ctx, users)
	if err != nil || len(commits) == 0 {
		return err
	}
	newest, err := p.repo.ReadCommit(ctx, commits[0])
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
func (p publication) unpushed(ctx context.Context, ranges []gitops.Range) ([]gitops.Hash, error) {
	repo, config := p.repo, p.config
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
			commits, err = p.withoutFleetWork(ctx, commits)
		}
		if err != nil || len(commits) > 0 {
			return commits, err
		}
	}
	return nil, nil
}

// withoutFleetWork leaves out what other sprints made on the same remote. A fork
// and a master plan start from that, and its refs there went with the close.
func (p publication) withoutFleetWork(ctx context.Context, commits []gitops.Hash) ([]gitops.Hash, error) {
	repo := p.repo
	ids, err := journal.List(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, state := range journal.States(ctx, repo, ids) {
		if fleet := state.Config.Fleet; state.ID == p.sprint || !fleet.On() || fleet.Remote != p.config.Fleet.Remote {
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
