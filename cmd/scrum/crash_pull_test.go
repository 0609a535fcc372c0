package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// A driver is killed after each write to GitHub, before it hears the reply.
func TestCrashAfterEveryWrite(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	for mode, want := range map[string]struct {
		writes []string
		calls  map[string]int
	}{
		"sprint": {
			[]string{"POST /pulls", "POST /issues/1/comments", "PATCH /pulls/1", "POST /pulls/1/comments/N/replies", "mutation Resolve", "POST /pulls/1/requested_reviewers", "PUT /pulls/1/merge"},
			map[string]int{"implementer:US-1": 2, "pr-triage": 1, "sprint-auditor": 2},
		},
		"story": {
			[]string{"POST /pulls", "POST /issues/1/comments", "PATCH /pulls/1", "POST /pulls/1/comments/N/replies", "mutation Resolve", "POST /pulls/1/requested_reviewers", "POST /pulls", "PUT /pulls/2/merge"},
			map[string]int{"implementer:US-1": 2, "pr-triage:US-1": 1, "sprint-auditor": 1},
		},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, hastyPulls)
			r := &reaper{stage: s, hub: s.addHub(t), seen: map[string]bool{}}
			r.hub.Configure(func(settings *fakehub.Settings) {
				settings.CI = func(fakehub.Pull) []fakehub.Check { return []fakehub.Check{green} }
				settings.AfterWrite = r.afterWrite
			})
			crashes := 0
			for args := []string{"Print it", "--pr=" + mode, "--merge"}; r.drive(t, args...); args = []string{"resume"} {
				if crashes++; crashes > 50 {
					t.Fatalf("the drivers repeat their writes: %q", apiWrites(r.hub))
				}
			}
			t.Logf("%d crashes", crashes)

			if diff := cmp.Diff(want.writes, apiWrites(r.hub), cmpopts.SortSlices(strings.Compare)); diff != "" || crashes <= len(want.writes) {
				t.Errorf("after %d crashes, the writes to the API (-want +got):\n%s", crashes, diff)
			}
			log, err := os.ReadFile(s.path("calls", "log"))
			if err != nil {
				t.Fatal(err)
			}
			for seat, n := range want.calls {
				if got := strings.Count(string(log), "start "+seat+"@"); got != n {
					t.Errorf("%s was called %d times, want %d", seat, got, n)
				}
			}
			if merged := r.hub.File("main", "src/US-1.sh"); !strings.HasSuffix(merged, "# take 2") {
				t.Errorf("main lacks the fix: %q", merged)
			}
			if r.hub.Ref("refs/scrum/sprint-1/tag") == "" {
				t.Error("the tag was not pushed")
			}
			s.scrum(t, 0, "verify")
		})
	}
}

// reaper kills the driver whenever a write has left GitHub as it never was before.
type reaper struct {
	*stage
	hub *fakehub.Hub

	mu     sync.Mutex
	driver *exec.Cmd
	seen   map[string]bool
}

// drive reports whether the driver died. If not, it has closed the sprint.
func (r *reaper) drive(t *testing.T, args ...string) (died bool) {
	t.Helper()
	var out strings.Builder
	driver := r.command("scrum", args...)
	driver.Stdout, driver.Stderr = &out, &out
	r.mu.Lock()
	err := driver.Start()
	r.driver = driver
	r.mu.Unlock()
	if err == nil {
		err = driver.Wait()
	}
	if err != nil && !killed(driver.ProcessState) {
		t.Fatalf("scrum %q: %v\n%s", args, err, &out)
	}
	return err != nil
}

func (r *reaper) afterWrite(request fakehub.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Each resume adds to the journal, and a driver that died of pushing that would get nowhere.
	refs, _ := r.command("sh", "-c", `git -C "$0" for-each-ref refs/heads refs/tags; git -C "$0" log --format=%B refs/scrum/sprint-1/journal |
		grep -c -e '"type":"feedback' -e '"type":"pu'`, r.hub.Dir()).Output()
	if shape := fmt.Sprint(string(refs), apiWrites(r.hub)); !r.seen[shape] {
		r.seen[shape] = true
		_ = r.driver.Process.Kill()
	}

	reviewer := r.hub.As("reviewer")
	switch {
	case request.Line == "POST /pulls" && len(r.hub.Pulls()) == 1:
		reviewer.Comment(1, "Why a script?")
		reviewer.Review(1, github.ReviewChangesRequested, "", github.Note{Path: "src/US-1.sh", Line: 1, Body: "Say why."})
	case strings.HasSuffix(request.Line, "/requested_reviewers"):
		reviewer.Review(1, github.ReviewApproved, "")
	}
}

var commentID = regexp.MustCompile(`\d{10}`)

// apiWrites lists what has been written, but for pushes.
func apiWrites(hub *fakehub.Hub) (lines []string) {
	for _, request := range slices.DeleteFunc(hub.Requests(), func(r fakehub.Request) bool { return !r.Write || r.Line == "git push" }) {
		lines = append(lines, commentID.ReplaceAllString(request.Line, "N"))
	}
	return lines
}
