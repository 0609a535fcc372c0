package journal

import (
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/format"
)

// Reading is a sprint's state, or why its journal cannot be read.
type Reading struct {
	State sprints.State
	Err   error
}

// ReadAll reads the journals of many sprints at once.
func ReadAll(ctx context.Context, repo *gitops.Repository, ids []sprints.ID) []Reading {
	if len(ids) == 0 {
		return nil
	}
	journals, logs := make([]*Journal, len(ids)), make([]*gitops.Log, len(ids))
	for i, id := range ids {
		journals[i] = New[sprints.State](repo, id)
		logs[i] = journals[i].log
	}
	repo.ReadAhead(ctx, logs)
	return iter.Map(journals, func(j **Journal) Reading {
		err := (*j).open(ctx)
		return Reading{(*j).state, err}
	})
}

// States returns the sprints' states, oldest first. One journal that cannot be
// read must not keep the user from the others, and is left out.
func States(ctx context.Context, repo *gitops.Repository, ids []sprints.ID) []sprints.State {
	return Readable(ReadAll(ctx, repo, ids))
}

// All is States for all of the repository's sprints.
func All(ctx context.Context, repo *gitops.Repository) ([]sprints.State, error) {
	ids, err := List(ctx, repo)
	return States(ctx, repo, ids), err
}

// Readable returns the states that could be read, oldest first.
func Readable(readings []Reading) []sprints.State {
	var states []sprints.State
	for _, reading := range readings {
		if reading.Err == nil {
			states = append(states, reading.State)
		}
	}
	slices.SortStableFunc(states, func(a, b sprints.State) int { return a.Began.Compare(b.Began) })
	return states
}

// Newer returns the error of the first journal that a newer release wrote, or
// nil. Unlike a broken one, such a journal may well be the one that the user means.
func Newer(readings []Reading) error {
	for _, reading := range readings {
		if _, newer := errors.AsType[*format.NewerError](reading.Err); newer {
			return reading.Err
		}
	}
	return nil
}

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

// lastStep returns a journal's last fact, ignoring those that may follow a sprint's end, or nil.
func lastStep(ctx context.Context, repo *gitops.Repository, id sprints.ID) sprints.Fact {
	at, _ := repo.ReadRef(ctx, Ref(id, "journal"))
	for at != "" {
		commit, err := repo.ReadCommit(ctx, at)
		entry := decode([]byte(commit.Message))
		if err != nil || entry.err != nil {
			return nil
		}
		for _, event := range slices.Backward(entry.events) {
			switch fact := event.Fact.(type) {
			case sprints.CallFinished, sprints.Noticed, sprints.Checked, sprints.SetupDelayed:
			case sprints.BaseChecked:
				if fact.Spec != nil {
					return fact
				}
			default:
				return event.Fact
			}
		}
		if len(commit.Parents) == 0 {
			break
		}
		at = commit.Parents[0]
	}
	return nil
}
