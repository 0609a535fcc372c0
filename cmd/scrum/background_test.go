package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// Script commands for a driver that runs in the background, under a name:
//
//	launch NAME ARG...   start scrum in a session of its own
//	signal NAME SIGNAL   send it a signal, such as TERM
//	reap NAME CODE       wait for its exit code, or -1 if it was killed, and take its output
//	quiet                assert that no process of this script is left (Linux only)
func init() {
	commands["launch"] = plain(2, cmdLaunch)
	commands["signal"] = plain(2, cmdSignal)
	commands["reap"] = plain(2, cmdReap)
	commands["quiet"] = plain(0, cmdQuiet)
}

// launched maps a path in a stage, which stands for a name, to its *exec.Cmd.
var launched sync.Map

func launchedAs(ts *testscript.TestScript, name string) *exec.Cmd {
	driver, ok := launched.Load(stageOf(ts).path(name))
	if !ok {
		ts.Fatalf("nothing was launched as %s", name)
	}
	return driver.(*exec.Cmd)
}

func cmdLaunch(ts *testscript.TestScript, args []string) {
	driver := stageOf(ts).command("scrum", args[1:]...)
	driver.Dir, driver.SysProcAttr = ts.MkAbs("."), &syscall.SysProcAttr{Setsid: true}
	driver.Stdout, driver.Stderr = new(bytes.Buffer), new(bytes.Buffer)
	ts.Check(driver.Start())
	launched.Store(stageOf(ts).path(args[0]), driver)
	ts.Defer(func() { _, _ = driver.Process.Kill(), driver.Wait() })
}

func cmdSignal(ts *testscript.TestScript, args []string) {
	ts.Check(launchedAs(ts, args[0]).Process.Signal(unix.SignalNum("SIG" + args[1])))
}

func cmdReap(ts *testscript.TestScript, args []string) {
	driver := launchedAs(ts, args[0])
	defer time.AfterFunc(patience, func() { _ = driver.Process.Signal(syscall.SIGQUIT) }).Stop()
	_ = driver.Wait() // the exit code says it all
	fmt.Fprint(ts.Stdout(), driver.Stdout)
	fmt.Fprint(ts.Stderr(), driver.Stderr)
	if code := strconv.Itoa(driver.ProcessState.ExitCode()); code != args[1] {
		ts.Fatalf("exit code %s, want %s\n%s%s", code, args[1], driver.Stderr, driver.Stdout)
	}
}

func cmdQuiet(ts *testscript.TestScript, _ []string) {
	if left := stageOf(ts).survivors(); len(left) > 0 {
		ts.Fatalf("processes are left: %q", left)
	}
}

// survivors gives the stage's processes ten seconds to end. It then kills those
// that are left, and returns their command lines.
func (s *stage) survivors() []string {
	for deadline := time.Now().Add(10 * time.Second); len(s.processes()) > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	var left []string
	for _, pid := range s.processes() {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		left = append(left, string(command))
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return left
}

// processes finds what the stage has started by the HOME that it alone has.
func (s *stage) processes() []int {
	var pids []int
	environs, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is sound
	for _, path := range environs {
		environ, _ := os.ReadFile(path) // a process may end meanwhile
		if slices.ContainsFunc(bytes.Split(environ, []byte{0}), func(entry []byte) bool { return string(entry) == "HOME="+s.path("home") }) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}
