package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/scrum-cli/scrum/internal/fleettest"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMakeFleetServesARepositoryUntilCtrlC(t *testing.T) {
	t.Parallel()
	fleettest.Require(t)
	// The configuration ends without a newline, and the path has a space.
	s := newProject(t, "sandbox: off")
	s.write(gittest.Files{"agent/tech-lead": `await "$WORK/never"`})
	must(t, os.Rename(s.path("repo"), s.path("my repo")))
	s.git("my repo", "config", "user.name", "Tester")
	s.git("my repo", "config", "user.email", "tester@example.com")
	address, err := fleettest.FreeAddress()
	must(t, err)
	_, port, _ := net.SplitHostPort(address)
	script, err := filepath.Abs("try.sh")
	must(t, err)
	temporary := t.TempDir()
	s.env = []string{"TMPDIR=" + temporary}

	fleet := s.launch(".", script, fleettest.Program(), s.bin, port, s.path("my"), "repo")
	// Only the script can end the server and the workers.
	t.Cleanup(func() {
		s.await("its end", func() bool { return fleet.Process.Signal(syscall.SIGTERM) != nil })
	})
	fleet.awaitOutput("one serves")
	fleet.awaitOutput("two serves")
	_, steps, _ := strings.Cut(fleet.output(), "In another terminal:\n\n")
	steps, _, _ = strings.Cut(steps, `"<goal>"`)
	s.launch(".", "bash", "-ec", strings.Replace(steps, s.bin, "exec "+s.bin, 1)+"run --backlog "+s.stories(1))
	s.awaitCalls("start tech-lead")

	fleet.signal(syscall.SIGINT)
	s.await("the draining of both workers", func() bool { return strings.Count(fleet.output(), "Draining") == 2 })
	fleet.signal(syscall.SIGINT)
	fleet.ends(0)
	if left, _ := filepath.Glob(filepath.Join(temporary, "scrum-fleet.*")); len(left) > 0 {
		t.Errorf("it has left %q", left)
	}
}
