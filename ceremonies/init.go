package ceremonies

import (
	"cmp"
	"context"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/phases"
)

// previewWarning is for a level that looks like a small step up from L0, and is none.
const previewWarning = "At trust L1, as at L0, every phase waits for approval, and `scrum measure` only previews. `scrum trust --to L2` makes it record."

// Init opens a sprint that holds every gate, and calls no agent. Its goal is by
// default its name, and its trust L2. It returns as Run does.
func Init(ctx context.Context, repo *gitops.Repository, opts RunOptions) (sprints.State, error) {
	if strings.TrimSpace(opts.Goal) == "" && opts.Backlog == nil && opts.Issue == "" {
		opts.Goal = cmp.Or(strings.TrimSpace(opts.Name), strings.ReplaceAll(string(opts.ID), "-", " "))
	}
	opts.origin = func(charter *sprints.Params) []sprints.Fact {
		charter.AllGates, charter.Trust = true, cmp.Or(charter.Trust, phases.TrustL2)
		if charter.Trust == phases.TrustL1 {
			return []sprints.Fact{sprints.Noticed{Text: previewWarning}}
		}
		return nil
	}
	return withNew(ctx, repo, opts, func(d *driver) (sprints.State, error) { return d.standBy(ctx) })
}

// standBy leaves a sprint that has just opened with its branch, and prepared.
func (d *driver) standBy(ctx context.Context) (sprints.State, error) {
	err := d.queue.Sync(ctx)
	if err == nil {
		err = d.Journal.Record(ctx, sprints.Prepared{})
	}
	return d.Journal.State(), err
}
