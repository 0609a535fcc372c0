package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// gated is an agent that has spent a dollar, says so and where it runs, and waits until the test lets it on.
const gated = `echo '{"cost_usd": 1}' > "$SCRUM_USAGE_FILE"; echo "$MACHINE" > "$prompt.machine"; echo "at the gate"; await "$WORK/open-$story"` + "\n"

func (s *stage) open(story string) { s.write(gittest.Files{"open-" + story: ""}) }

// awaitGate waits until the driver has heard from the gated implementers of so many stories.
func (s *stage) awaitGate(stories int) {
	s.Helper()
	s.await("the heartbeats", func() bool {
		return strings.Count(s.scrum(0, "logs", "--role", "implementer"), "at the gate") == stories
	})
}

// board returns what the board would draw now.
func (s *stage) board() view.Sprint {
	s.Helper()
	source, err := view.Open(s.Context(), gittest.Open(s, s.path("repo")).Repository, "sprint-1")
	must(s, err)
	sprint, err := source.Refresh(s.Context())
	must(s, err)
	return sprint
}

// repeated lists the calls that were made twice.
func (s *stage) repeated() string {
	return strings.Join(regexp.MustCompile(`start \S+@[2-9]`).FindAllString(s.read("calls/log"), -1), ", ")
}

func TestSprintOutlivesAWorkerTheDriverAndTheServer(t *testing.T) {
	t.Parallel()
	s := newStage(t, "silence: 20s")
	s.write(gittest.Files{"agent/implementer@1": gated, "agent/implementer@2": "cost=0.25\n"})
	workers := map[string]*running{}
	for _, name := range []string{"w1", "w2", "w3"} {
		workers[name] = s.startWorker(name, "--jobs", "1")
	}
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(3))
	s.awaitCalls("start implementer")
	s.awaitGate(3)

	s.server.Kill()
	must(t, s.server.Restart())
	driver.kill()

	// US-1 finishes while nothing drives, US-2 still runs when the next driver starts, and US-3 loses its worker.
	s.open("US-1")
	s.await("its parcel", func() bool {
		return s.git("origin.git", "for-each-ref", "refs/scrum-fleet/*/*-implementer-US-1-*/1") != ""
	})
	victim := strings.TrimSpace(s.read("calls/implementer:US-3@1.machine"))
	workers[victim].kill()
	driver = s.start("repo", "scrum", "resume")
	s.awaitCalls("end style-verifier:US-1@1")
	workers[victim] = s.startWorker(victim)
	contains(t, workers[victim].output(), "attempt 1 is sent late, as interrupted")
	s.open("US-2")

	contains(t, driver.ends(0), "RESULT_scrum=SPRINT_CLOSED N=1 stories=3/3 audit=PASS", "$3.25 of $20.00")
	if again := s.repeated(); again != "start implementer:US-3@2" {
		t.Errorf("the calls that were made again: %q", again)
	}
	s.git(".", "clone", "--quiet", "repo", "elsewhere")
	contains(t, s.start("elsewhere", "scrum", "verify", "scrum/sprint-1-close").ends(0), "scrum/sprint-1-close")

	if refs := s.git("origin.git", "for-each-ref", "--format=%(refname)"); refs != "refs/heads/main" {
		t.Errorf("the remote still has:\n%s", refs)
	}
	for name, worker := range workers {
		worker.signal(syscall.SIGTERM)
		worker.ends(0)
		if left, _ := filepath.Glob(s.path(name + "-state/*")); len(left) > 0 {
			t.Errorf("%s has left %q", name, left)
		}
	}
}

func TestWorkerThatIsBackAfterItsJobHasEndedIsPaidFor(t *testing.T) {
	t.Parallel()
	s := newStage(t, "silence: 6s")
	s.write(gittest.Files{
		"agent/implementer@1":  gated + `echo '{"cost_usd": 3}' > "$SCRUM_USAGE_FILE"; echo precious > late.txt; await "$WORK/never"` + "\n",
		"agent/implementer@2":  "cost=0.25\n",
		"agent/sprint-auditor": `await "$WORK/open-audit"` + "\n",
	})
	asleep := s.startWorker("asleep")
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(1))
	s.awaitCalls("start implementer")
	s.awaitGate(1)
	asleep.signal(syscall.SIGSTOP)
	s.open("US-1")
	s.startWorker("awake")
	s.awaitCalls("start sprint-auditor")
	contains(t, s.scrum(0, "status"), "$1.25 of")

	asleep.signal(syscall.SIGCONT)
	s.await("its parcel", func() bool {
		return s.git("origin.git", "for-each-ref", "refs/scrum-fleet/*/*-implementer-US-1-*/1") != ""
	})
	s.open("audit")
	output := driver.ends(0)
	contains(t, output, "RESULT_scrum=SPRINT_CLOSED", "$3.25 of $20.00")
	if times := strings.Count(output, "a worker reported late"); times != 1 {
		t.Errorf("the late result is counted %d times", times)
	}
	contains(t, s.git("repo", "log", "--glob=refs/scrum/sprint-1/saved/*", "--name-only"), "late.txt")
	s.scrum(0, "verify", "scrum/sprint-1-close")
}

func TestAdoptedCallsHearPauseSignalsAndAbort(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	s.write(gittest.Files{"agent/implementer": "echo precious > $story-$n.txt; " + gated})
	worker := s.startWorker("w1")
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(2))
	s.awaitCalls("start implementer")
	s.awaitGate(2)
	s.await("the worker, the spend and the activity on the board", func() bool {
		agent := s.board().Lanes[0].Agents[0]
		return agent.Worker == "w1" && agent.Spend.USD == 1 && agent.Latest == "at the gate"
	})
	driver.kill()

	// A pause lets one call finish, and a signal then ends the other.
	driver = s.start("repo", "scrum", "resume")
	driver.awaitOutput("resumed sprint-1")
	s.scrum(0, "pause")
	s.open("US-1")
	s.await("the call's result", func() bool { return strings.Contains(s.scrum(0, "status"), "$1.00 of") })
	driver.signal(syscall.SIGINT)
	contains(t, driver.ends(1), "RESULT_scrum=BLOCKED")
	contains(t, s.scrum(0, "status"), "$2.00 of")
	if log := s.read("calls/log"); strings.Contains(log, "verifier") || s.repeated() != "" {
		t.Errorf("calls started after the pause:\n%s", log)
	}

	driver = s.start("repo", "scrum", "resume")
	s.awaitGate(3)
	driver.kill()
	s.scrum(0, "abort")
	contains(t, s.scrum(0, "status"), "$3.00 of")
	contains(t, s.git("repo", "log", "--glob=refs/scrum/sprint-1/saved/*", "--name-only"), "US-2-1.txt", "US-2-2.txt")

	s.scrum(0, "cleanup")
	if refs := s.git("origin.git", "for-each-ref", "refs/scrum-fleet"); refs != "" {
		t.Errorf("the remote still has:\n%s", refs)
	}
	worker.signal(syscall.SIGTERM)
	worker.ends(0)
}

func TestWorkerDrainsOnTERM(t *testing.T) {
	t.Parallel()
	s := newStage(t, "wait: 3s")
	s.write(gittest.Files{"agent/implementer": gated})
	contains(t, s.scrum(2, "run", "--backlog", s.stories(1)), "no worker serves the task queue scrum")
	contains(t, s.scrum(1, "doctor"), "fault    fleet: no worker serves", "Fix: start one with `scrum-fleet worker")

	worker := s.startWorker("w1")
	contains(t, s.scrum(0, "doctor"), "ok       fleet: ", "passed on a clean checkout: test")
	contains(t, s.start("w1", "scrum-fleet", "worker").ends(2), "another worker runs in this clone")
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(1))
	s.awaitCalls("start implementer")
	worker.signal(syscall.SIGTERM)
	worker.awaitOutput("Draining")
	s.open("US-1")
	worker.ends(0)
	contains(t, driver.ends(2), "Waiting up to 3s for a worker", "no worker serves the task queue scrum", "When that is fixed: scrum resume")

	s.startWorker("w2")
	contains(t, s.scrum(0, "resume"), "RESULT_scrum=SPRINT_CLOSED")
	if again := s.repeated(); again != "" {
		t.Errorf("the calls that were made again: %q", again)
	}

	s.server.Kill()
	contains(t, s.scrum(2, "a further goal"), "no Temporal server answers at "+s.server.Address)
	contains(t, s.scrum(0, "status"), "sprint-1")
}

func TestHandOverNeedsTheSameVersion(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	older := t.TempDir()
	_, err := runGo("build", "-buildvcs=false", "-ldflags=-s -w -X github.com/scrum-cli/scrum/cmd/internal/cli.release=v0.0.1", "-o", older, "../scrum")
	must(t, err)
	must(t, os.Symlink(filepath.Join(s.bin, "scrum-fleet"), filepath.Join(older, "scrum-fleet")))
	s.bin = older
	contains(t, s.scrum(2, "a goal"), "scrum is v0.0.1, and "+older+"/scrum-fleet is ", "install both from one version")
}

func TestJobOnTheDriversMachineIsNotTheUser(t *testing.T) {
	t.Parallel()
	s := newStage(t, "", "trust: L3")
	raise := "(cd " + s.path("repo") + " && " + filepath.Join(s.bin, "scrum") + " trust --to L4) > " + s.path("attempt") + " 2>&1\n"
	s.write(gittest.Files{"agent/tech-lead": raise})
	s.startWorker("w1")
	s.scrum(0, "run", "--plan-only", "--backlog", s.stories(1))
	contains(t, s.read("attempt"), "only the user may")
}

func TestAbortedSprintDoesWithoutAFleetThatIsGone(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	s.write(gittest.Files{"agent/implementer": gated})
	worker := s.startWorker("w1")
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(1))
	s.awaitCalls("start implementer")
	s.awaitGate(1)
	driver.kill()
	worker.kill()
	s.server.Kill()

	_, folder, _ := strings.Cut(s.scrum(2, "abort"), "If the fleet is gone for good, give up its jobs by deleting ")
	if folder = strings.TrimSpace(folder); !strings.HasSuffix(folder, "/repo/.git/scrum/sprint-1/fleet") {
		t.Fatalf("the abort names the folder %q", folder)
	}
	must(t, os.RemoveAll(folder))
	s.scrum(0, "salvage")
	s.scrum(0, "cleanup")
	contains(t, s.scrum(0, "status", "--json"), `"state": "aborted"`)
}

func TestConflictIsSettledInAShallowCloneAndInTheDriversOwn(t *testing.T) {
	t.Parallel()
	for _, clone := range []string{"shallow", "repo"} {
		t.Run(clone, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "")
			s.git("repo", "commit", "--quiet", "--allow-empty", "--message=More history")
			s.git("repo", "push", "--quiet", "origin", "main")
			s.git(".", "clone", "--quiet", "--depth=1", "file://"+s.path("origin.git"), "shallow")
			s.write(gittest.Files{
				"agent/implementer:US-1":   `await "$CALLS/implementer:US-2@1.started"; echo US-1 >NOTES`,
				"agent/implementer:US-2@1": `await "$WORK/open-US-2"; echo US-2 >NOTES`,
				"agent/implementer:US-2@2": `git merge "$(sprint_branch)" >&2; printf 'US-1\nUS-2\n' >NOTES`,
			})
			worker := s.startWorker(clone)
			driver := s.start("repo", "scrum", "run", "--backlog", s.stories(2))
			s.awaitCalls("start verifier")
			driver.awaitOutput("landed as")
			s.open("US-2")
			contains(t, driver.ends(0), "it conflicts in NOTES", "stories=2/2")
			contains(t, s.git("repo", "show", "scrum/sprint-1-close:NOTES"), "US-1\nUS-2")

			worker.signal(syscall.SIGTERM)
			worker.ends(0)
			if kept := s.git(clone, "branch", "--list", "sprint-1-*") != ""; kept != (clone == "repo") {
				t.Errorf("the clone has kept the sprint's branch: %v", kept)
			}
		})
	}
}

func TestDriverNeedsNoAgentToRerouteAndAWorkerToMeasure(t *testing.T) {
	t.Parallel()
	s := newStage(t, "wait: 3s")
	worker := s.startWorker("w1")
	s.scrum(0, "run", "--plan-only", "--backlog", s.stories(1))
	contains(t, s.scrum(0, "reroute", "--role", "critic", "--agent", "codex"), "Recorded for sprint-1")

	worker.kill()
	if output := s.scrum(2, "measure", "--gate", "M4"); !strings.Contains(output, "no worker serves") || strings.Contains(output, "started") {
		t.Errorf("measure does not look for a worker first:\n%s", output)
	}
}

func TestOneWorkersLimitLeavesTheSprintToTheOthers(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	s.write(gittest.Files{"agent/implementer": `if [ "$MACHINE" = spent ]; then
		echo draft > "$story.txt"; await "$WORK/open-limit"; echo '{"retry_after_s": 3600}' > "$SCRUM_USAGE_FILE"; exit 75
	fi`})
	s.startWorker("spent")
	driver := s.start("repo", "scrum", "run", "--backlog", s.stories(1))
	s.awaitCalls("start implementer")
	s.startWorker("fresh")
	s.open("limit")
	contains(t, driver.ends(0), "The agent on spent gets no call until", "SPRINT_CLOSED")
	contains(t, s.git("repo", "show", "scrum/sprint-1-close:US-1.txt"), "draft")
}

func TestCleanupClearsWhatAKilledDoctorLeft(t *testing.T) {
	t.Parallel()
	s := newStage(t, "")
	s.write(gittest.Files{"repo/test.sh": "touch " + s.path("checking") + "; sleep 60\n"})
	s.git("repo", "commit", "--quiet", "--all", "--message=Take long")
	s.git("repo", "push", "--quiet", "origin", "main")
	s.startWorker("w1")
	doctor := s.start("repo", "scrum", "doctor")
	s.await("the check", func() bool { _, err := os.Stat(s.path("checking")); return err == nil })
	doctor.kill()
	s.scrum(0, "cleanup")
	if refs := s.git("origin.git", "for-each-ref", "refs/scrum-fleet/*/*/order"); refs != "" {
		t.Errorf("the remote still has:\n%s", refs)
	}
}
