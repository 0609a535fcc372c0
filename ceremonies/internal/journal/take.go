package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
)

// ErrDiverged means that taking another journal would lose a paid call or a word of the user's.
var ErrDiverged = errors.New("the journals have diverged")

// ID names the journal's sprint, also before it has opened.
func (j *Journal) ID() sprints.ID { return j.id }

// Take replaces the journal with one that was fetched to ref, unless that has
// nothing new. Events of this one that the other lacks are kept on a ref, and
// without force must be of no weight. The caller has the sprint's lock.
func (j *Journal) Take(ctx context.Context, ref gitops.Ref, force bool) (taken bool, err error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	theirs, err := j.repo.ReadRef(ctx, ref)
	if err != nil || theirs == "" {
		return false, err
	}
	var pins []gitops.RefUpdate
	if j.head != "" {
		if known, err := j.repo.IsAncestor(ctx, theirs, j.head); err != nil || known {
			return false, err
		}
		own, err := j.repo.Commits(ctx, gitops.Range{From: theirs, To: j.head})
		if err != nil {
			return false, err
		}
		if !force && weighty(own) {
			return false, ErrDiverged
		}
		if len(own) > 0 {
			pins = append(pins, gitops.RefUpdate{Ref: Ref(j.id, "superseded", j.head.Short()), New: j.head, Force: true})
		}
	}

	// It is folded before it is taken, so that a broken one costs nothing.
	other := &Journal{id: j.id, log: j.repo.Log(ref, filepath.Join(Folder(j.repo, j.id), "remote")), changed: make(chan struct{})}
	if err := other.catchUp(ctx); err != nil {
		return false, err
	}
	if other.state.ID != j.id {
		return false, fmt.Errorf("%s is not a journal of %s", ref, j.id)
	}
	if err := j.log.Replace(ctx, theirs, append(pins, gitops.RefUpdate{Ref: Ref(j.id, "tip"), New: other.state.Tip, Force: true})...); err != nil {
		return false, err
	}
	j.publish(draft{state: other.state}, theirs)
	return true, nil
}

func weighty(entries []gitops.Commit) bool {
	for _, entry := range entries {
		for line := range bytes.Lines([]byte(entry.Message)) {
			var event sprints.Event
			if json.Unmarshal(line, &event) != nil {
				return true
			}
			switch event.Fact.(type) {
			case sprints.Opened, sprints.CallStarted, sprints.CallFinished, sprints.Answered, sprints.Aborted:
				return true
			}
		}
	}
	return false
}
