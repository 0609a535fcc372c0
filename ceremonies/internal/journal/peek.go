package journal

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// Unfinished returns those of the sprints that are neither closed nor aborted. It reads
// only the end of each journal. One that it cannot read is left out, and then it is not sure.
func Unfinished(ctx context.Context, repo *gitops.Repository, ids []sprints.ID) (open []sprints.ID, sure bool) {
	sure = true
	for _, id := range ids {
		switch lastStep(ctx, repo, id).(type) {
		case nil:
			sure = false
		case sprints.Closed, sprints.Aborted:
		default:
			open = append(open, id)
		}
	}
	return open, sure
}

// lastStep returns a journal's last fact but for those that may follow a sprint's end, or nil.
func lastStep(ctx context.Context, repo *gitops.Repository, id sprints.ID) sprints.Fact {
	at, _ := repo.ReadRef(ctx, Ref(id, "journal"))
	for at != "" {
		commit, err := repo.ReadCommit(ctx, at)
		entry := decode([]byte(commit.Message))
		if err != nil || entry.err != nil {
			return nil
		}
		for _, event := range slices.Backward(entry.events) {
			switch event.Fact.(type) {
			case sprints.CallFinished, sprints.Noticed:
			default:
				return event.Fact
			}
		}
		if at = ""; len(commit.Parents) > 0 {
			at = commit.Parents[0]
		}
	}
	return nil
}
