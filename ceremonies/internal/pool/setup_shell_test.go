package pool_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestAnIndexOutageIsDistinguishedFromAMissingPackage(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	needs(t, "python3", "-m", "pip", "--version")
	for status, want := range map[int]bool{http.StatusServiceUnavailable: true, http.StatusBadGateway: true, http.StatusNotFound: false} {
		index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(index.Close)
		p := newProject(t, config.Config{Workspace: config.Workspace{
			Setup: "PIP_CONFIG_FILE=/dev/null python3 -m pip download --disable-pip-version-check --no-cache-dir --retries 1 -i " + index.URL + " left-pad",
		}})
		failure, failed := p.Check(p.CheckOf(p.Base, "true")).Failure()
		if _, found := setupwait.NetworkError(failure); !failed || found != want {
			t.Errorf("under %d, outage is %v:\n%s", status, found, failure.Output)
		}
	}
}
