package gitops_test

import (
	"errors"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
)

func TestReplaceLosesNoEntryThatItsCallerHasNotSeen(t *testing.T) {
	t.Parallel()
	repo, log, heads := newLog(t, "one", "two")
	fetched := got(repo.Log("refs/scrum/1/remote/journal", "fetched").Append(t.Context(), gitops.Append{Payload: []byte("theirs")}))

	if _, err := log.Replace(t.Context(), fetched, gitops.Append{After: heads[0]}); !errors.Is(err, gitops.ErrRefMoved) {
		t.Errorf("replacing a log that has grown: %v", err)
	}
	wantLog(t, log, "one", "two")

	head := got(log.Replace(t.Context(), fetched, gitops.Append{After: heads[1], Payload: []byte("two again")}))
	wantEqual(t, "head", wantLog(t, log, "theirs", "two again"), head)

	wantEqual(t, "head", got(log.Replace(t.Context(), fetched, gitops.Append{After: head})), fetched)
	wantLog(t, log, "theirs")
}
