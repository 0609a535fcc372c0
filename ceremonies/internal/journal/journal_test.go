package journal_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const id sprints.ID = "sprint-1"

// forged returns a journal's writer, after something else has appended a close without an audit and removed the witness.
func forged(t *testing.T) (*gitops.Repository, *journal.Journal) {
	t.Helper()
	repo := gittest.New(t, gittest.Files{"a": "a\n"})
	base := repo.Commit("Base", gittest.Files{"b": "b\n"})
	j := journal.New[sprints.State](repo.Repository, id)
	if err := j.Record(t.Context(), sprints.Open(sprints.Params{ID: id, Branch: "sprint-1-goal", Base: base})); err != nil {
		t.Fatal(err)
	}
	line, err := json.Marshal(sprints.Event{Fact: sprints.Closed{Tag: base}})
	if err != nil {
		t.Fatal(err)
	}
	_, head := j.Head()
	_, err = repo.Log(journal.Ref(id, "journal"), t.TempDir()).Append(t.Context(), gitops.Append{After: head, Payload: append(line, '\n')})
	if err := errors.Join(err, os.Remove(filepath.Join(journal.Dir(repo.Repository, id), "witness"))); err != nil {
		t.Fatal(err)
	}
	return repo.Repository, j
}

func TestWriterRefusesAnIllegalEventOfAnotherProcess(t *testing.T) {
	t.Parallel()
	_, j := forged(t)
	if _, refused := errors.AsType[sprints.Refusal](j.Refresh(t.Context())); !refused || j.State().Closed() {
		t.Error("the writer took in a close without an audit")
	}
}

func TestFetchedJournalOpensAndIsNotTrusted(t *testing.T) {
	t.Parallel()
	repo, _ := forged(t)
	j, err := journal.Open(t.Context(), repo, id)
	if err != nil {
		t.Fatal(err)
	}
	for name, err := range map[string]error{"Trust": j.Trust(), "Record": j.Record(t.Context(), sprints.Noticed{Text: "more"})} {
		if _, refused := errors.AsType[sprints.Refusal](err); !refused {
			t.Errorf("%s returned %v, want a refusal", name, err)
		}
	}
}
