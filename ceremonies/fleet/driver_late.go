package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/scrum-cli/scrum/sprints/calls"
)

// Late implements job.Fleet. It changes no record, so a driver that is killed
// before the journal has the answer gets the same one again.
func (d *driver) Late(ctx context.Context) (map[calls.ID][]calls.Usage, error) {
	list, err := readRecords(d.callsFolder())
	if err != nil || len(list) == 0 {
		return nil, err
	}
	pushed, err := d.transport.countParcels(ctx, list[0].Job.place())
	if err != nil {
		return nil, err
	}
	late := map[calls.ID][]calls.Usage{}
	for _, rec := range list {
		if rec.Result == nil || pushed[rec.Job] <= len(rec.Arrived) {
			continue
		}
		if late[rec.Call], err = d.receiveLate(ctx, rec); err != nil {
			return nil, err
		}
	}
	return late, nil
}

// receiveLate saves the work in the parcels that came after a call had ended, and returns what its lost attempts consumed.
func (d *driver) receiveLate(ctx context.Context, rec *record) ([]calls.Usage, error) {
	commits, err := d.transport.fetch(ctx, rec.Job)
	if err != nil {
		return nil, err
	}
	for _, attempt := range rec.Arrived {
		delete(commits, attempt)
	}
	got, err := d.transport.readDelivery(ctx, commits)
	if err != nil {
		return nil, err
	}
	got.counts = ""
	return byAttempt(got.lost(rec.Lost)), d.pinWork(ctx, rec, got)
}

// lost returns what the attempts that do not count have consumed: by their
// parcels where those have arrived, and otherwise as was last heard.
func (got delivery) lost(heard map[string]calls.Usage) map[string]calls.Usage {
	lost := map[string]calls.Usage{}
	maps.Copy(lost, heard)
	for attempt, p := range got.parcels {
		if p.Call != nil {
			lost[attempt] = p.Call.Usage
		}
	}
	delete(lost, got.counts)
	return lost
}

func byAttempt(spent map[string]calls.Usage) (usages []calls.Usage) {
	for _, attempt := range slices.Sorted(maps.Keys(spent)) {
		usages = append(usages, spent[attempt])
	}
	return usages
}
