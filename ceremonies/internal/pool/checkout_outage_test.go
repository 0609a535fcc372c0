package pool_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestDownloadThatMeetsAnOutageIsWaitedFor(t *testing.T) {
	t.Parallel()
	needs(t, "git-lfs", "version")
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	p := newProject(t, config.Config{})
	p.Git("lfs", "install", "--local")
	p.Git("lfs", "track", "*.bin")
	p.Git("config", "lfs.url", down.URL)
	p.Base = p.Commit("Attributes", nil)
	large := p.Commit("Large", gittest.Files{"old.bin": "old\n"})
	store := filepath.Join(p.CommonDir, "lfs", "objects")
	must(t, os.Rename(store, store+"-away"))

	withDraft := p.Implementer("cat old.bin")
	withDraft.Draft = large
	result := p.Start(t.Context(), withDraft)()
	same(t, "the call's outcome", result.Outcome, calls.SetupOutage)
	same(t, "its draft", result.Draft, large)

	checked, err := p.Runner.Check(t.Context(), p.CheckOf(large, "true"))
	must(t, err)
	failure, _ := checked.Checks.Failure()
	if _, found := setupwait.NetworkError(failure); !found {
		t.Errorf("the check is not waited for: %+v", checked.Checks)
	}

	must(t, os.RemoveAll(store))
	must(t, os.Rename(store+"-away", store))
	same(t, "after the outage", p.Passes(large, "cat old.bin"), "old")
}
