package process_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestRunKeepsOutputAndExit(t *testing.T) {
	t.Parallel()
	spec := shell(t, `cat; printf '%s|%s|%s' "$ONLY" "${HOME-unset}" "$1" >&2; touch here; exit 3`)
	spec.Argv = append(spec.Argv, "sh", "a \xff $(b)")
	spec.Env = []string{"PATH=" + os.Getenv("PATH"), "ONLY=this"}
	spec.Stdin = strings.Repeat("a long prompt\n", 100_000)

	exit := run(t, spec)

	wantExit(t, exit, 3, process.Exited)
	if read(t, process.StdoutPath(spec.RunDir)) != spec.Stdin {
		t.Error("stdout is not what stdin was")
	}
	if got, want := read(t, process.StderrPath(spec.RunDir)), "this|unset|a \xff $(b)"; got != want {
		t.Errorf("stderr = %q, want %q", got, want)
	}
	if _, err := os.Stat(filepath.Join(spec.Dir, "here")); err != nil {
		t.Errorf("did not run in Dir: %v", err)
	}
	if again := collect(t, spec); again != exit {
		t.Errorf("Collect = %+v, Run = %+v", again, exit)
	}
	files, _ := os.ReadDir(spec.RunDir)
	for _, file := range files {
		if info, _ := file.Info(); info.Mode() != 0o600 {
			t.Errorf("%s has mode %s", file.Name(), info.Mode())
		}
	}
}

func TestMergedOutputSurvivesReopening(t *testing.T) {
	t.Parallel()
	spec := shell(t, `echo one; echo two >&2; echo three >/dev/stderr; echo four >/dev/stdout`)
	spec.MergeOutput = true
	run(t, spec)
	if got := read(t, process.StdoutPath(spec.RunDir)); got != "one\ntwo\nthree\nfour\n" {
		t.Errorf("output = %q", got)
	}
}

func TestRunDirCanBeUsedAgain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, shellIn(dir, `echo first and longer; exit 1`))
	spec := shellIn(dir, `echo second`)
	wantExit(t, run(t, spec), 0, process.Exited)
	if got := read(t, process.StdoutPath(spec.RunDir)); got != "second\n" {
		t.Errorf("output = %q", got)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantExit(t, background(ctx, t, spec)(), -1, process.Interrupted)
	wantExit(t, collect(t, spec), -1, process.Interrupted)
}

// A child that is being started holds a copy of every open file, the lock too.
func TestRunDirIsFreeAtOnceWhileOthersStart(t *testing.T) {
	t.Parallel()
	starting, stop := context.WithCancel(t.Context())
	var starters sync.WaitGroup
	defer starters.Wait()
	defer stop()
	for range 4 {
		starters.Go(func() {
			for starting.Err() == nil {
				_ = exec.CommandContext(starting, "sh", "-c", ":").Run()
			}
		})
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	spec := shell(t, `echo never`)
	for range 500 {
		if _, err := process.Run(ended, spec); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEndings(t *testing.T) {
	t.Parallel()
	const long, short = time.Hour, 300 * time.Millisecond
	tests := map[string]struct {
		script        string
		timeout, idle time.Duration
		code          int
		ending        process.Ending
	}{
		"fatal signal":          {`kill -9 $$`, long, long, 137, process.Exited},
		"kills its own group":   {`kill 0`, long, long, 143, process.Exited},
		"timeout":               {`while :; do echo .; sleep 0.05; done`, short, long, -1, process.TimedOut},
		"silence":               {`sleep 600`, long, short, -1, process.WentIdle},
		"exits 0 when stopped":  {`trap 'exit 0' TERM; sleep 600 & wait`, short, long, -1, process.TimedOut},
		"stderr is activity":    {`for i in $(seq 30); do echo . >&2; sleep 0.1; done`, long, 2 * time.Second, 0, process.Exited},
		"zero means no timeout": {`sleep 0.5`, 0, 0, 0, process.Exited},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := shell(t, test.script)
			spec.Timeout, spec.Idle = test.timeout, test.idle
			wantExit(t, run(t, spec), test.code, test.ending)
			wantExit(t, collect(t, spec), test.code, test.ending)
		})
	}
}

func TestStopSignalLetsTheProgramWriteItsResult(t *testing.T) {
	t.Parallel()
	spec := shell(t, `trap 'sleep 0.2; echo last words; exit' INT; echo $$ >ready; sleep 600 & wait`)
	spec.Stop = syscall.SIGINT
	ctx, cancel := context.WithCancel(t.Context())
	wait := background(ctx, t, spec)
	awaitPIDs(t, spec, "ready", 1)
	cancel()
	wantExit(t, wait(), -1, process.Interrupted)
	if got := read(t, process.StdoutPath(spec.RunDir)); got != "last words\n" {
		t.Errorf("output = %q", got)
	}
}

// doneWatcher treats the word "done" as a complete result.
type doneWatcher struct{ strings.Builder }

func (w *doneWatcher) State() process.State {
	return process.State{Finished: strings.Contains(w.String(), "done"), Linger: 100 * time.Millisecond}
}

func TestFinishedProgramIsEnded(t *testing.T) {
	t.Parallel()
	spec := shell(t, `printf do; sleep 0.5; printf ne; sleep 600`)
	spec.Watch = &doneWatcher{}
	wantExit(t, run(t, spec), -1, process.Lingered)
}

func TestProgramThatCannotStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	gittest.Write(t, dir, gittest.Files{"plain": "echo", "orphan": "#!/no/such/shell\n"})
	if err := os.WriteFile(filepath.Join(dir, "bare"), []byte("echo hello\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	tests := []struct{ program, dir, want string }{
		{"no-such-program", dir, "cannot start no-such-program: it is not on the PATH"},
		{"./plain", dir, "chmod +x"},
		{"./orphan", dir, "interpreter"},
		{"./bare", dir, "a script with a #! line"},
		{"sh", filepath.Join(dir, "deleted"), "deleted is gone"},
	}
	for _, test := range tests {
		spec := process.Spec{Argv: []string{test.program}, Dir: test.dir, RunDir: t.TempDir()}
		_, runErr := process.Run(t.Context(), spec)
		_, collectErr := process.Collect(t.Context(), spec.RunDir)
		for _, err := range []error{runErr, collectErr} {
			if start, ok := errors.AsType[*process.StartError](err); !ok || !strings.Contains(start.Error(), test.want) {
				t.Errorf("%s: error = %v, want a StartError with %q", test.program, err, test.want)
			}
		}
	}
}

func TestCollectWithoutARun(t *testing.T) {
	t.Parallel()
	spec := shell(t, `true`)
	wantExit(t, collect(t, spec), -1, process.Interrupted)

	run(t, spec)
	gittest.Write(t, spec.RunDir, gittest.Files{"exit.json": `{"code":0,"end`})
	wantExit(t, collect(t, spec), -1, process.Interrupted)
}

func TestExitOutlivesAStalledDriver(t *testing.T) {
	t.Parallel()
	spec := shell(t, `echo $$ >ready; until [ -e go ]; do sleep 0.02; done; echo result; exit 7`)
	driver := startDriver(t, spec)
	awaitPIDs(t, spec, "ready", 1)
	signal(t, driver.Process.Pid, syscall.SIGSTOP)
	gittest.Write(t, spec.Dir, gittest.Files{"go": ""})
	eventually(t, "the record", func() bool {
		_, err := os.Stat(filepath.Join(spec.RunDir, "exit.json"))
		return err == nil
	})
	signal(t, driver.Process.Pid, syscall.SIGKILL)

	wantExit(t, collect(t, spec), 7, process.Exited)
	if got := read(t, process.StdoutPath(spec.RunDir)); got != "result\n" {
		t.Errorf("output = %q", got)
	}
}

func TestCollectWaitsForTheSupervisor(t *testing.T) {
	t.Parallel()
	spec := shell(t, `trap 'sleep 0.5; echo last words; exit' TERM; echo $$ >ready; sleep 600 & wait`)
	driver := startDriver(t, spec)
	awaitPIDs(t, spec, "ready", 1)
	signal(t, driver.Process.Pid, syscall.SIGKILL)

	wantExit(t, collect(t, spec), -1, process.Interrupted)
	if got := read(t, process.StdoutPath(spec.RunDir)); got != "last words\n" {
		t.Errorf("output = %q", got)
	}
}

func TestARepeatableRunGivesItsOutputAndExit(t *testing.T) {
	t.Parallel()
	spec := shell(t, "echo said; exit 3")
	exit, err := process.RunRepeatable(t.Context(), spec)
	if said := read(t, process.StdoutPath(spec.RunDir)); err != nil || said != "said\n" {
		t.Errorf("it said %q: %v", said, err)
	}
	wantExit(t, exit, 3, process.Exited)
}
