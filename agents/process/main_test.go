package process_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// driverName makes the test binary a driver, which a test can kill.
const driverName = "test-driver"

func TestMain(m *testing.M) {
	if os.Args[0] == driverName {
		if _, err := process.Run(context.Background(), shellIn(os.Args[1], os.Args[2])); err != nil {
			fmt.Println(err)
		}
		return
	}
	gittest.Main(m)
}

// shell runs a script in a fresh working directory.
func shell(t *testing.T, script string) process.Spec {
	return shellIn(t.TempDir(), script)
}

func shellIn(dir, script string) process.Spec {
	return process.Spec{Argv: []string{"sh", "-c", script}, Dir: dir, RunDir: filepath.Join(dir, "run")}
}

func run(t *testing.T, spec process.Spec) process.Exit {
	t.Helper()
	exit, err := process.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return exit
}

// background starts a run, and returns the function that waits for it.
func background(ctx context.Context, t *testing.T, spec process.Spec) (wait func() process.Exit) {
	done := make(chan process.Exit)
	go func() {
		exit, err := process.Run(ctx, spec)
		if err != nil {
			t.Error(err)
		}
		done <- exit
	}()
	return func() process.Exit { return <-done }
}

func collect(t *testing.T, spec process.Spec) process.Exit {
	t.Helper()
	exit, err := process.Collect(t.Context(), spec.RunDir)
	if err != nil {
		t.Fatal(err)
	}
	return exit
}

// startDriver runs a shell spec from another process, which leads a process group.
func startDriver(t *testing.T, spec process.Spec) *exec.Cmd {
	t.Helper()
	driver := exec.Command(ownPath(t), spec.Dir, spec.Argv[2])
	driver.Args[0] = driverName
	driver.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = driver.Process.Kill()
		_ = driver.Wait()
	})
	return driver
}

func ownPath(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitPIDs waits until a script has written that many ids to a file.
func awaitPIDs(t *testing.T, spec process.Spec, file string, count int) []int {
	t.Helper()
	var pids []int
	eventually(t, file, func() bool {
		data, _ := os.ReadFile(filepath.Join(spec.Dir, file))
		pids = nil
		for field := range strings.FieldsSeq(string(data)) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
		return len(pids) == count
	})
	return pids
}

func signal(t *testing.T, pid int, sig syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, sig); err != nil {
		t.Fatal(err)
	}
}

func wantExit(t *testing.T, got process.Exit, code int, ending process.Ending) {
	t.Helper()
	if got.Code != code || got.Ending != ending {
		t.Errorf("exit = %+v, want code %d and %s", got, code, ending)
	}
}
