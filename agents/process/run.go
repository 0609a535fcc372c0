package process

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/filelock"
)

// stopTimeout is how long a supervisor may take to stop before it is killed.
const stopTimeout = stopGrace + sweepTimeout + drainTimeout + time.Second

// Run runs a program to its end, and returns when its descendants are gone too.
// The ending is Interrupted only if ctx has ended.
//
// An error is a *StartError, or else means that the output or the exit could
// not be kept, as on a full disk.
func Run(ctx context.Context, spec Spec) (Exit, error) { return run(ctx, spec, true) }

// RunRepeatable is Run for a program that would be run again after a crash. Its
// output and its exit are not flushed, so Collect must not be used on it.
func RunRepeatable(ctx context.Context, spec Spec) (Exit, error) { return run(ctx, spec, false) }

func run(ctx context.Context, spec Spec, durable bool) (Exit, error) {
	if len(spec.Argv) == 0 {
		return Exit{}, &StartError{Program: "the command", Reason: "it is empty"}
	}
	dir, err := filepath.Abs(spec.RunDir)
	if err != nil {
		return Exit{}, err
	}
	spec.RunDir = dir
	spec = withSecretInputPiped(spec)
	lock, err := prepare(ctx, spec)
	if err != nil {
		return Exit{}, fmt.Errorf("prepare to run %s: %w", spec.Argv[0], err)
	}
	defer filelock.Unlock(lock)
	if ctx.Err() != nil {
		return stopped(Interrupted, 0), nil
	}
	stdin, endConversation, err := converse(spec)
	if err != nil {
		return Exit{}, fmt.Errorf("prepare to talk to %s: %w", spec.Argv[0], err)
	}
	defer endConversation()
	s, err := launch(spec, lock, stdin, durable)
	if err != nil {
		return Exit{}, fmt.Errorf("start a supervisor for %s: %w", spec.Argv[0], err)
	}
	exit, err := s.await(ctx, spec)
	if exit.Ending == Interrupted && ctx.Err() == nil {
		// Somebody ended the supervisor. If that counted as an interruption, a program that
		// kills its supervisor would be rerun forever.
		exit.Code, exit.Ending = signalBase+int(syscall.SIGKILL), Exited
	}
	return exit, err
}

// Collect returns what Run would have, for a run whose driver died. It first
// waits for that run's supervisor to finish. A run that never started, or left
// no record, was Interrupted. Collect can be repeated.
func Collect(ctx context.Context, dir string) (Exit, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Exit{}, err
	}
	lock, err := lockRunDir(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return stopped(Interrupted, 0), nil
	}
	if err != nil {
		return Exit{}, err
	}
	defer filelock.Unlock(lock)
	// The supervisor may have been killed together with its driver.
	processTree{mark: markFor(dir)}.sweep()
	return readRecord(dir)
}

func prepare(ctx context.Context, spec Spec) (lock *os.File, err error) {
	if err := os.MkdirAll(spec.RunDir, 0o700); err != nil {
		return nil, err
	}
	if lock, err = lockRunDir(ctx, spec.RunDir); err != nil {
		return nil, err
	}
	if err := resetRunDir(spec.RunDir, spec.Stdin); err != nil {
		filelock.Unlock(lock)
		return nil, err
	}
	return lock, nil
}

// supervisorHandle is the driver's handle on a supervisor.
type supervisorHandle struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	stderr   strings.Builder
	done     chan struct{}
}

// launch hands the supervisor a lock that is already held, so that there is no
// instant at which it runs and Collect does not see it.
func launch(spec Spec, lock, stdin *os.File, durable bool) (*supervisorHandle, error) {
	self, err := ownBinary()
	if err != nil {
		return nil, err
	}
	s := &supervisorHandle{done: make(chan struct{})}
	s.cmd = &exec.Cmd{
		Path:        self,
		Args:        []string{supervisorName},
		Env:         spec.Env,
		Stderr:      &s.stderr,
		ExtraFiles:  []*os.File{lock},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if stdin != nil {
		s.cmd.ExtraFiles = append(s.cmd.ExtraFiles, stdin)
	}
	pipe, err := s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait() // await reads the process's state.
		close(s.done)
	}()
	s.requests = gob.NewEncoder(pipe)
	s.send(job{
		Argv: slices.Concat(spec.Sandbox, spec.Argv), Sandboxed: len(spec.Sandbox) > 0, Dir: spec.Dir, RunDir: spec.RunDir,
		Conversing: stdin != nil, MergeOutput: spec.MergeOutput, Durable: durable, Stop: cmp.Or(spec.Stop, syscall.SIGTERM),
		Limit: cmp.Or(spec.Limit, DefaultLimit), Redaction: redactionOf(spec),
	})
	return s, nil
}

// send can fail only if the supervisor is gone, which await finds out.
func (s *supervisorHandle) send(request any) {
	_ = s.requests.Encode(request)
}

func (s *supervisorHandle) await(ctx context.Context, spec Spec) (Exit, error) {
	started := awake.Now()
	ending, watchErr := watch(ctx, spec, s.done)
	if ending != Exited {
		s.stop(ending)
	}
	if !s.cmd.ProcessState.Success() {
		processTree{leader: s.cmd.Process.Pid, mark: markFor(spec.RunDir)}.sweep()
	}
	if s.cmd.ProcessState.ExitCode() == exitWriteFailed {
		return Exit{}, fmt.Errorf("keep the output of %s: %s", spec.Argv[0], strings.TrimSpace(s.stderr.String()))
	}
	if watchErr != nil {
		return Exit{}, fmt.Errorf("follow the output of %s: %w", spec.Argv[0], watchErr)
	}
	exit, err := readRecord(spec.RunDir)
	if exit.Ending == Interrupted && ending != Exited {
		exit.Ending = ending
	}
	exit.Elapsed = cmp.Or(exit.Elapsed, awake.Since(started))
	return exit, err
}

func (s *supervisorHandle) stop(ending Ending) {
	s.send(ending)
	select {
	case <-s.done:
	case <-time.After(stopTimeout):
		_ = s.cmd.Process.Kill()
		<-s.done
	}
}

// StdoutPath is the file that holds a run's stdout.
func StdoutPath(dir string) string { return filepath.Join(dir, "stdout") }

// StderrPath is the file that holds a run's stderr. It is empty under MergeOutput.
func StderrPath(dir string) string { return filepath.Join(dir, "stderr") }

func stdinPath(dir string) string  { return filepath.Join(dir, "stdin") }
func recordPath(dir string) string { return filepath.Join(dir, "exit.json") }

// lockTimeout is how long a directory's supervisor may take to exit: its stop, and a
// flush of the output on a slow disk.
const lockTimeout = 30 * time.Second

// lockRunDir waits until no supervisor works in the directory. If this process dies,
// the lock lasts as long as the supervisor that was handed it.
func lockRunDir(ctx context.Context, dir string) (*os.File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, errors.New("an earlier run is still going"))
	defer cancel()
	lock, err := filelock.Lock(ctx, filepath.Join(dir, "lock"))
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, context.Cause(ctx))
	}
	return lock, err
}

// resetRunDir leaves the input, empty output files and no record.
func resetRunDir(dir, stdin string) error {
	if err := os.RemoveAll(recordPath(dir)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(StdoutPath(dir), nil, 0o600),
		os.WriteFile(StderrPath(dir), nil, 0o600),
		os.WriteFile(stdinPath(dir), []byte(stdin), 0o600),
	)
}

// exitRecord is what the supervisor writes last. It tells Collect how a run ended.
type exitRecord struct {
	Exit
	StartErr *StartError `json:"unstarted,omitempty"`
}

func (r exitRecord) write(dir string, durable bool) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if !durable {
		return os.WriteFile(recordPath(dir), data, 0o600)
	}
	// The output goes first, since the record implies that it is complete.
	if err := flush(StdoutPath(dir)); err != nil {
		return err
	}
	if err := os.WriteFile(recordPath(dir), data, 0o600); err != nil {
		return err
	}
	return errors.Join(flush(recordPath(dir)), flush(dir))
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Some file systems cannot flush a directory.
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// readRecord treats a missing or half-written record as an interrupted run.
func readRecord(dir string) (Exit, error) {
	data, err := os.ReadFile(recordPath(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Exit{}, err
	}
	var r exitRecord
	if json.Unmarshal(data, &r) != nil {
		return stopped(Interrupted, 0), nil
	}
	if r.StartErr != nil {
		return r.Exit, r.StartErr
	}
	return r.Exit, nil
}
