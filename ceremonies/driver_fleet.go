package ceremonies

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/sprints"
)

// recount records what lost attempts on a fleet have turned out to cost. The work does not wait for it.
func (d *driver) recount(ctx context.Context) error {
	late, err := d.Runner.Fleet.Late(ctx)
	if err != nil && ctx.Err() == nil {
		d.Note.Printf("Results that workers sent late could not be looked for: %v", err)
	}
	if len(late) == 0 {
		return nil
	}
	return d.Journal.Decide(ctx, func(state sprints.State) (facts []sprints.Fact, _ error) {
		for _, id := range slices.Sorted(maps.Keys(late)) {
			facts = append(facts, sprints.Recounting(state, id, late[id])...)
		}
		return facts, nil
	})
}

// withAdopted does some work beside the calls that outlived the last driver.
// Like any running job, those finish before a stop and are ended by an error.
func (d *driver) withAdopted(ctx context.Context, work func(context.Context) error) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	d.awaitAdopted = d.Caller.Adopt(ctx, end)
	err := work(ctx)
	if _, stopped := errors.AsType[*sprints.Stop](err); err != nil && !stopped && ctx.Err() == nil {
		end()
		return cmp.Or(err, d.awaitAdopted())
	}
	return cmp.Or(d.awaitAdopted(), err)
}
