package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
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
	// exitCannotKeep is the supervisor's status when it has told stderr of a
	// file that it could not write.
	exitCannotKeep = 74

	// stopGrace is how long a program that was asked to stop has before it is killed.
	stopGrace = 3 * time.Second
	// signalBase is added to a fatal signal's number to make an exit status.
	signalBase = 128
)

// Serving from init needs nothing of main, and spares each job the start of the
// packages that come later.
func init() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	status := 0
	if err := supervise(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = exitCannotKeep
	}
	// os.Exit would run the hooks of a race or coverage build, which take a second.
	syscall.Exit(status)
}

// job is the driver's first order on the supervisor's stdin. The second, if
// there is one, is the Ending with which to stop. They are gobs because
// arguments and paths need not be UTF-8.
type job struct {
	Argv        []string
	Sandboxed   bool
	Dir         string
	Folder      string
	Conversing  bool
	MergeOutput bool
	Limit       OutputLimit
	Redaction   redaction
	Durable     bool
	Stop        syscall.Signal
}

func supervise() error {
	syscall.CloseOnExec(lockDescriptor)
	orders := gob.NewDecoder(os.Stdin)
	var j job
	if err := orders.Decode(&j); err != nil {
		return fmt.Errorf("read the job: %w", err)
	}
	takeCharge(markFor(j.Folder))
	s := supervisor{job: j, stops: stopOrders(orders), deaths: make(chan os.Signal, 1)}
	signal.Notify(s.deaths, syscall.SIGCHLD)
	r, err := s.run()
	if err != nil {
		return err
	}
	return r.write(j.Folder, j.Durable)
}

// stopOrders delivers each reason to stop: the driver's word, its death, or a signal.
func stopOrders(orders *gob.Decoder) chan Ending {
	stops := make(chan Ending, 1)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		stops <- Interrupted
	}()
	go func() {
		var ending Ending
		if orders.Decode(&ending) != nil {
			ending = Interrupted
		}
		stops <- ending
	}()
	return stops
}

type supervisor struct {
	job
	stops  chan Ending
	deaths chan os.Signal

	child  int
	exited bool
	code   int
}

func (s *supervisor) run() (record, error) {
	stdin, err := s.openStdin()
	if err != nil {
		return record{}, err
	}
	defer stdin.Close()
	out, err := captureOutput(s.job, s.orderStop)
	if err != nil {
		return record{}, err
	}
	began := awake.Now()
	var failure *StartError
	if s.child, failure = s.start(stdin, out.stdout.inlet, out.stderr.inlet); failure != nil {
		return record{Unstarted: failure}, out.drain()
	}
	ending := s.wait()
	exit := stopped(ending, awake.Since(began))
	if ending == Exited {
		exit.Code = s.code
	}
	s.sweep()
	if err := out.drain(); err != nil {
		return record{}, err
	}
	s.Redaction.redactWritten()
	exit.Cut = out.stdout.file.cut
	return record{Exit: exit}, nil
}

// orderStop never waits: only the first reason to stop is read.
func (s *supervisor) orderStop(ending Ending) {
	select {
	case s.stops <- ending:
	default:
	}
}

// wait returns when the child has exited, or has had its time to.
func (s *supervisor) wait() Ending {
	for !s.exited {
		select {
		case <-s.deaths:
			s.reap()
		case ending := <-s.stops:
			// A child that was done in time keeps its own exit.
			if s.reap(); !s.exited {
				s.askToStop()
				return ending
			}
		}
	}
	return Exited
}

func (s *supervisor) askToStop() {
	_ = syscall.Kill(s.program(), s.Stop) // One that cannot be asked is killed.
	grace := time.After(stopGrace)
	for !s.exited {
		select {
		case <-s.deaths:
			s.reap()
		case <-grace:
			return
		}
	}
}

// reap buries the dead among the child and the adopted orphans, and reports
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
	descendants := family{leader: os.Getpid()}
	if !adoptsOrphans {
		descendants.sweep()
		return
	}
	// Having no child is the kernel's proof that no descendant is left, which
	// no reading of the process table can give.
	persist(func() (done bool) {
		if s.reap() {
			return true
		}
		descendants.kill()
		return false
	})
}
