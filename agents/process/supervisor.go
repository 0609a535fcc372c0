package process

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/awake"
)

const (
	// supervisorName shares no word with the product's, so that "pkill -9 scrum"
	// leaves the supervisors to clean up.
	supervisorName = "job-supervisor"
	// lockDescriptor is the first of exec.Cmd's ExtraFiles.
	lockDescriptor = 3
	// exitWriteFailed is the supervisor's status when it could not write a file, which
	// it names on stderr.
	exitWriteFailed = 74

	// stopGrace is how long a program that was asked to stop has before it is killed.
	stopGrace = 3 * time.Second
	// signalBase is added to a fatal signal's number to make an exit status.
	signalBase = 128
)

// Running the supervisor from init needs nothing from main, and skips the
// initialization of later packages.
func init() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	status := 0
	if err := supervise(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = exitWriteFailed
	}
	// os.Exit would run the hooks of a race or coverage build, which take a second.
	syscall.Exit(status)
}

// job is the driver's first message on the supervisor's stdin. The second, if there
// is one, is the Ending with which to stop. They are gobs because arguments and
// paths need not be UTF-8.
type job struct {
	Argv        []string
	Sandboxed   bool
	Dir         string
	RunDir      string
	Conversing  bool
	MergeOutput bool
	Limit       OutputLimit
	Redaction   redaction
	Durable     bool
	Stop        syscall.Signal
}

func supervise() error {
	syscall.CloseOnExec(lockDescriptor)
	requests := gob.NewDecoder(os.Stdin)
	var j job
	if err := requests.Decode(&j); err != nil {
		return fmt.Errorf("read the job: %w", err)
	}
	adoptDescendants(markFor(j.RunDir))
	s := supervisor{job: j, stops: stopRequests(requests), childExits: make(chan os.Signal, 1)}
	signal.Notify(s.childExits, syscall.SIGCHLD)
	r, err := s.run()
	if err != nil {
		return err
	}
	return r.write(j.RunDir, j.Durable)
}

// stopRequests delivers each reason to stop: the driver's request, its death, or a signal.
func stopRequests(requests *gob.Decoder) chan Ending {
	stops := make(chan Ending, 1)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		stops <- Interrupted
	}()
	go func() {
		var ending Ending
		if requests.Decode(&ending) != nil {
			ending = Interrupted
		}
		stops <- ending
	}()
	return stops
}

type supervisor struct {
	job
	stops      chan Ending
	childExits chan os.Signal

	child  int
	exited bool
	code   int
}

func (s *supervisor) run() (exitRecord, error) {
	stdin, err := s.openStdin()
	if err != nil {
		return exitRecord{}, err
	}
	defer stdin.Close()
	out, err := captureOutput(s.job, s.requestStop)
	if err != nil {
		return exitRecord{}, err
	}
	started := awake.Now()
	var failure *StartError
	if s.child, failure = s.start(stdin, out.stdout.writeEnd, out.stderr.writeEnd); failure != nil {
		return exitRecord{StartErr: failure}, out.drain()
	}
	ending := s.wait()
	exit := stopped(ending, awake.Since(started))
	if ending == Exited {
		exit.Code = s.code
	}
	s.sweep()
	if err := out.drain(); err != nil {
		return exitRecord{}, err
	}
	s.Redaction.redactWritten()
	exit.Cut = out.stdout.file.cut
	return exitRecord{Exit: exit}, nil
}

// requestStop never waits: only the first reason to stop is read.
func (s *supervisor) requestStop(ending Ending) {
	select {
	case s.stops <- ending:
	default:
	}
}

// wait returns when the child has exited, or its grace period is over.
func (s *supervisor) wait() Ending {
	for !s.exited {
		select {
		case <-s.childExits:
			s.reap()
		case ending := <-s.stops:
			// A child that has already exited keeps its own exit status.
			s.reap()
			if !s.exited {
				s.askToStop()
				return ending
			}
		}
	}
	return Exited
}

func (s *supervisor) askToStop() {
	_ = syscall.Kill(s.program(), s.Stop) // If the signal fails, it is killed later.
	grace := time.After(stopGrace)
	for !s.exited {
		select {
		case <-s.childExits:
			s.reap()
		case <-grace:
			return
		}
	}
}

// reap collects the exit status of the child and of adopted orphans, and reports
// whether none of them is left.
func (s *supervisor) reap() (childless bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		if pid != s.child || s.exited {
			continue
		}
		s.exited, s.code = true, status.ExitStatus()
		if status.Signaled() {
			s.code = signalBase + int(status.Signal())
		}
	}
}

func (s *supervisor) sweep() {
	descendants := processTree{leader: os.Getpid()}
	if !adoptsOrphans {
		descendants.sweep()
		return
	}
	// Having no child is the kernel's proof that no descendant is left, which
	// no reading of the process table can give.
	retry(func() (done bool) {
		if s.reap() {
			return true
		}
		descendants.kill()
		return false
	})
}

// start starts the program in a process group of its own, so that a "kill 0"
// in a script does not reach the supervisor. The caller reaps it.
func (j job) start(stdin, stdout, stderr *os.File) (pid int, failure *StartError) {
	if _, err := os.Stat(j.Dir); j.Dir != "" && err != nil {
		return 0, &StartError{Program: j.Argv[0], Reason: "its working directory " + j.Dir + " is gone"}
	}
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Dir = j.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := cmd.Start()
	if err == nil {
		return cmd.Process.Pid, nil
	}
	failure = startError(j.Argv[0], err)
	if errors.Is(err, fs.ErrNotExist) {
		// The kernel gives the same error for both.
		failure.Reason = "there is no such file, or the interpreter on its #! line is missing"
	}
	return 0, failure
}

func startError(program string, err error) *StartError {
	reason := err.Error()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		reason = "it is not on the PATH"
	case errors.Is(err, fs.ErrNotExist):
		reason = "there is no such file"
	case errors.Is(err, fs.ErrPermission):
		reason = "it is not executable (chmod +x)"
	case errors.Is(err, syscall.EISDIR):
		reason = "it is a directory"
	case errors.Is(err, syscall.ENOEXEC):
		reason = "it is neither a program for this machine nor a script with a #! line"
	}
	return &StartError{Program: program, Reason: reason}
}

// checkInterpreter says why a script's #! line cannot work, or "". The system
// would only say that the script itself does not exist.
func checkInterpreter(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	line, isScript := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return ""
	}
	if strings.HasSuffix(line, "\r\n") {
		return "its #! line has a Windows line end (save it with LF)"
	}
	if _, err := os.Stat(words[0]); filepath.IsAbs(words[0]) && errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("its #! line names %q, and there is no such file", words[0])
	}
	return ""
}

// sandboxDepth is how far below bubblewrap the program runs: its own child is
// the first process of the new namespace.
const sandboxDepth = 2

// program returns the process to ask to stop. Bubblewrap would die of the signal and
// take the program with it, before the program could report its cost.
func (s *supervisor) program() int {
	pid := s.child
	if !s.Sandboxed {
		return pid
	}
	table := processTable()
	for range sandboxDepth {
		oldest := 0
		for _, p := range table {
			if p.parent == pid && (oldest == 0 || p.pid < oldest) {
				oldest = p.pid
			}
		}
		if oldest == 0 {
			return s.child
		}
		pid = oldest
	}
	return pid
}
