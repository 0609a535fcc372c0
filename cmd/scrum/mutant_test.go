package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

// sprintBesideAService runs a sprint in the sandbox, on a story whose mutant
// calls the service. Its setup calls it too, after it has run the story's code,
// and its check first runs prelude.
func sprintBesideAService(t *testing.T, prelude string) (requests []string, progress string) {
	t.Helper()
	var mu sync.Mutex
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, r.URL.Path)
	}))
	defer service.Close()

	s, err := setStage(folderOnDisk(t))
	if err != nil {
		t.Fatal(err)
	}
	s.addSandbox(t, "node")
	if err := s.provide(gittest.Files{
		"repo/call.js":      fmt.Sprintf("fetch(%q + process.argv[2])\n", service.URL),
		"repo/install.sh":   `for file in src/*.sh; do [ ! -e "$file" ] || sh "$file"; done; touch built; node call.js /setup`,
		"agent/implementer": `build; echo 'if [ "$1" = --really ]; then node call.js /delete; fi' >>src/US-1.sh; commit && claim`,
	}); err != nil {
		t.Fatal(err)
	}
	if err := s.project("proof:", "workspace: {setup: sh install.sh}", fmt.Sprintf("checks: {test: %q}", prelude+" && sh test.sh")); err != nil {
		t.Fatal(err)
	}
	_, progress = s.scrum(t, 0, "Print a thing")
	service.Close()
	slices.Sort(requests)
	return slices.Compact(requests), progress
}

func TestMutantReachesNoRunningService(t *testing.T) {
	t.Parallel()
	requests, progress := sprintBesideAService(t, "true")
	if !slices.Equal(requests, []string{"/setup"}) || !strings.Contains(progress, "probe: its tests noticed") {
		t.Errorf("the service got %q, in this sprint:\n%s", requests, progress)
	}
}

func TestProbeIsSkippedWhereTheTestsNeedAService(t *testing.T) {
	t.Parallel()
	requests, progress := sprintBesideAService(t, "node call.js /test")
	if !slices.Equal(requests, []string{"/setup", "/test"}) || !strings.Contains(progress, "fails without a mutant too") {
		t.Errorf("the service got %q, in this sprint:\n%s", requests, progress)
	}
}
