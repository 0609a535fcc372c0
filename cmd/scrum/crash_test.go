package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// doomedDriver is the name under which the test binary drives a sprint, and
// kills itself after the first event that no earlier driver died of.
const doomedDriver = "doomed-driver"

func init() {
	if os.Args[0] != doomedDriver {
		return
	}
	if err := driveUntilDeath(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// driveUntilDeath keeps in the file deaths a line for each event that a driver died of.
func driveUntilDeath(ctx context.Context, deaths string) error {
	repo, err := gitops.Open(ctx, ".")
	if err != nil {
		return err
	}
	defer repo.Close()
	earlier, _ := os.ReadFile(deaths) // the first driver finds none
	watcher := ceremonies.Watcher{Event: func(event sprints.Event, state sprints.State) {
		name := eventName(event, state) + "\n"
		if slices.Contains(slices.Collect(strings.Lines(string(earlier))), name) {
			return
		}
		if err := os.WriteFile(deaths, append(earlier, name...), 0o644); err != nil {
			panic(err)
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}}
	if earlier == nil {
		_, err = ceremonies.Run(ctx, repo, ceremonies.RunOptions{Goal: steadyGoal, Watcher: watcher})
	} else {
		_, err = ceremonies.Resume(ctx, repo, "sprint-1", ceremonies.ResumeOptions{Watcher: watcher})
	}
	return err
}

// eventName tells an event from all others but its own repetition: a call that
// a crash cuts off starts again, and a driver that died of that too would get nowhere.
func eventName(event sprints.Event, state sprints.State) string {
	var subject any
	switch fact := event.Fact.(type) {
	case sprints.Resumed:
		return event.Type()
	case sprints.CallStarted:
		subject = fact.Assignee
	case sprints.CallFinished:
		if fact.Result.Outcome == calls.Interrupted {
			return "call-cut-off"
		}
		_, subject, _ = strings.Cut(string(fact.ID), "-")
	case sprints.Designed:
		subject = fact.Story
	case sprints.Reviewed:
		subject = fact.Review.Role
	case sprints.Checked:
		subject = fact.Product
	}
	rounds := 0
	for _, story := range state.Stories {
		rounds += len(story.Rounds)
	}
	return fmt.Sprintf("%s %v in %s, round %d", event.Type(), subject, state.Ceremony(), rounds)
}

func TestCrashAfterEveryEvent(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	calm, crashed := steadyStage(t), steadyStage(t)
	// The bases differ in their configurations, which name the stage's own folder.
	product := func(s *stage) string {
		return s.gitSays(t, "diff", "--raw", "--no-abbrev", "main", steadyTag, "--", ":!sprints")
	}
	calm.scrum(t, 0, steadyGoal)
	wanted, _ := calm.answered(t)

	crashes := 0
	for crashed.driveDoomed(t) {
		crashes++
	}
	t.Logf("%d crashes", crashes)
	if crashes < len(wanted) {
		t.Errorf("only %d crashes in a sprint of %d calls", crashes, len(wanted))
	}

	questions, repeats := crashed.answered(t)
	if len(repeats) > 0 {
		t.Errorf("calls that repeat a finished one: %q", repeats)
	}
	for what, pair := range map[string][2]any{
		"questions answered": {wanted, questions},
		"product":            {product(calm), product(crashed)},
		"landings":           {steadyLandings, crashed.landings(t)},
	} {
		if diff := cmp.Diff(pair[0], pair[1]); diff != "" {
			t.Errorf("%s (-calm +crashed):\n%s", what, diff)
		}
	}
	if status, _ := crashed.scrum(t, 0, "status", "--json"); strings.Count(status, `"attempts": 2`) != 2 {
		t.Errorf("each story should have had two attempts:\n%s", status)
	}
	crashed.checkWhole(t)
}

func TestCrashesPayForNoLeanPanelAgain(t *testing.T) {
	t.Parallel()
	s := steadyStage(t, "review: lean", "proof: {mutants: 0}")
	gittest.Write(t, s.dir, gittest.Files{"backlog.md": backlogOf("US-1"), "agent/sprint-auditor": ""})
	crashes := 0
	for s.driveDoomed(t) {
		crashes++
	}
	if questions, repeats := s.answered(t); !questions["lean-panel:US-1/first"] || len(repeats) > 0 {
		t.Errorf("in %d crashes, %v were answered and %q asked again", crashes, questions, repeats)
	}
}

// driveDoomed reports whether the driver died. If not, it has closed the sprint.
func (s *stage) driveDoomed(t *testing.T) (died bool) {
	t.Helper()
	driver := s.command("scrum", s.path("deaths"))
	driver.Args[0] = doomedDriver
	out, err := driver.CombinedOutput()
	if err != nil && !killed(driver.ProcessState) {
		deaths, _ := os.ReadFile(s.path("deaths"))
		t.Fatalf("%v\n%s\nafter crashes at:\n%s", err, out, deaths)
	}
	return err != nil
}

func killed(state *os.ProcessState) bool {
	return state != nil && state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}
