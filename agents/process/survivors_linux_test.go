package process_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/scrum-cli/scrum/agents/process"
)

// descendants starts one of each kind of descendant that is hard to end. All hold
// stdout, and write their ids to the file "pids".
const (
	descendants = `
echo $PPID >supervisor
stay='echo $$ >>pids; exec sleep 600'
sh -c "$stay" &
setsid sh -c "$stay" &
(setsid sh -c "$stay" &)
(setsid env -i PATH="$PATH" sh -c "$stay" &)
(setsid sh -c "trap '' TERM INT HUP; $stay" &)
echo $$ >>pids
`
	broodSize = 6
)

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func wantNoSurvivor(t *testing.T, pids []int) {
	t.Helper()
	for i, pid := range pids {
		if alive(pid) {
			t.Errorf("descendant %d of %d survived", i+1, len(pids))
			signal(t, pid, syscall.SIGKILL)
		}
	}
}

func TestNoSurvivorOfANormalExit(t *testing.T) {
	t.Parallel()
	spec := shell(t, descendants+fmt.Sprintf(`until [ $(wc -l <pids) = %d ]; do sleep 0.02; done`, broodSize))
	wantExit(t, run(t, spec), 0, process.Exited)
	wantNoSurvivor(t, awaitPIDs(t, spec, "pids", broodSize))
}

func TestNoSurvivorOfAnIgnoredStop(t *testing.T) {
	t.Parallel()
	spec := shell(t, `trap '' TERM`+descendants+`wait`)
	ctx, cancel := context.WithCancel(t.Context())
	wait := background(ctx, t, spec)
	pids := awaitPIDs(t, spec, "pids", broodSize)
	cancel()
	wantExit(t, wait(), -1, process.Interrupted)
	wantNoSurvivor(t, pids)
}

func TestNoSurvivorAmongNewChildren(t *testing.T) {
	t.Parallel()
	spec := shell(t, `
(for i in $(seq 300); do setsid sleep 600 & echo $! >>pids; done; wait) &
until [ -s pids ]; do :; done`)
	run(t, spec)
	count := strings.Count(read(t, spec.Dir+"/pids"), "\n")
	wantNoSurvivor(t, awaitPIDs(t, spec, "pids", count))
}

func TestNoSurvivorOfTheDriver(t *testing.T) {
	t.Parallel()
	for name, sign := range map[string]int{"its pid": 1, "its group": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := shell(t, descendants+`wait`)
			driver := startDriver(t, spec)
			pids := awaitPIDs(t, spec, "pids", broodSize)
			supervisor := awaitPIDs(t, spec, "supervisor", 1)[0]
			signal(t, sign*driver.Process.Pid, syscall.SIGKILL)

			eventually(t, "the supervisor to go", func() bool { return !alive(supervisor) })
			wantNoSurvivor(t, pids)
			wantExit(t, collect(t, spec), -1, process.Interrupted)
		})
	}
}

func TestNoSurvivorOfTheSupervisor(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			spec := shell(t, descendants+`wait`)
			wait := background(t.Context(), t, spec)
			pids := awaitPIDs(t, spec, "pids", broodSize)
			signal(t, awaitPIDs(t, spec, "supervisor", 1)[0], sig)
			wantExit(t, wait(), 137, process.Exited)
			wantNoSurvivor(t, pids)
		})
	}
}

func TestNoSurvivorOfAStalledSupervisor(t *testing.T) {
	t.Parallel()
	spec := shell(t, descendants+`wait`)
	ctx, cancel := context.WithCancel(t.Context())
	wait := background(ctx, t, spec)
	pids := awaitPIDs(t, spec, "pids", broodSize)
	signal(t, awaitPIDs(t, spec, "supervisor", 1)[0], syscall.SIGSTOP)
	cancel()
	wantExit(t, wait(), -1, process.Interrupted)
	wantNoSurvivor(t, pids)
}

func TestCollectEndsOnlyItsOwnOrphans(t *testing.T) {
	t.Parallel()
	other := shell(t, `echo $$ >pids; exec sleep 600`)
	ctx, cancel := context.WithCancel(t.Context())
	defer background(ctx, t, other)()
	defer cancel()
	bystander := awaitPIDs(t, other, "pids", 1)[0]

	spec := shell(t, descendants+`wait`)
	driver := startDriver(t, spec)
	pids := awaitPIDs(t, spec, "pids", broodSize)
	supervisor := awaitPIDs(t, spec, "supervisor", 1)[0]
	signal(t, supervisor, syscall.SIGSTOP)
	signal(t, driver.Process.Pid, syscall.SIGKILL)
	signal(t, supervisor, syscall.SIGKILL)

	wantExit(t, collect(t, spec), -1, process.Interrupted)
	wantNoSurvivor(t, pids)
	if !alive(bystander) {
		t.Error("another run's process was killed")
	}
}

func TestSupervisorIsNotNamedAfterTheProduct(t *testing.T) {
	t.Parallel()
	spec := shell(t, `cat /proc/$PPID/comm /proc/$PPID/cmdline`)
	run(t, spec)
	if got := read(t, process.StdoutPath(spec.RunDir)); got != "job-supervisor\njob-supervisor\x00" {
		t.Errorf("name and command line = %q", got)
	}
}

func TestProgramGetsOnlyItsThreeStreams(t *testing.T) {
	t.Parallel()
	spec := shell(t, `ls -l /proc/$$/fd`)
	run(t, spec)
	if got := read(t, process.StdoutPath(spec.RunDir)); strings.Contains(got, "/lock") || !strings.Contains(got, "/stdin") {
		t.Errorf("open files:\n%s", got)
	}
}

func TestOutputThatCannotBeKeptIsAnError(t *testing.T) {
	t.Parallel()
	spec := shell(t, `yes`)
	// A limit on the size of files stands in for a full disk.
	driver := exec.Command("bash", "-c", `ulimit -f 1024; exec -a `+driverName+` "$0" "$@"`, ownPath(t), spec.Dir, spec.Argv[2])
	said, err := driver.Output()
	if err != nil || !strings.Contains(string(said), "keep the output of sh") {
		t.Errorf("the driver said %q, %v", said, err)
	}
	wantExit(t, collect(t, spec), -1, process.Interrupted)
}
