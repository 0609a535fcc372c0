package journal

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Unfinished returns those of the sprints that are neither closed nor aborted.
// It reads only the end of each journal, and takes one that it cannot read for unfinished.
func Unfinished(ctx context.Context, repo *gitops.Repository, ids []sprints.ID) []sprints.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id sprints.ID) bool { return endsFinished(ctx, repo, id) })
}

func endsFinished(ctx context.Context, repo *gitops.Repository, id sprints.ID) bool {
	at, err := repo.ReadRef(ctx, Ref(id, "journal"))
	for err == nil && at != "" {
		var commit gitops.Commit
		commit, err = repo.ReadCommit(ctx, at)
		entry := decode([]byte(commit.Message))
		if entry.err != nil {
			return false
		}
		for _, event := range slices.Backward(entry.events) {
			switch event.Fact.(type) {
			case sprints.Closed, sprints.Aborted:
				return true
			case sprints.CallFinished, sprints.Noticed:
				// Only these can follow the end.
			default:
				return false
			}
		}
		if at = ""; len(commit.Parents) > 0 {
			at = commit.Parents[0]
		}
	}
	return false
}
