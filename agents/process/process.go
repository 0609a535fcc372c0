// Package process runs a program so that nothing which it starts outlives it,
// and so that its result outlives the caller.
//
// Between the caller (the driver) and the program is a supervisor: the driver's own
// binary, started again in a session of its own. It writes the program's output and
// exit to a directory, and ends all of the program's descendants when the program
// ends, when it is told to, or when the driver dies. Importing this package is all
// that a binary needs to do to serve as one.
//
// On Linux no descendant escapes. On macOS one does if it has both left the
// session and lost its parent.
package process

import (
	"os/exec"
	"syscall"
	"time"

	"github.com/scrum-cli/scrum/internal/redact"
)

// Spec describes one run of a program.
type Spec struct {
	// Argv[0] is looked up in Env's PATH, or if it holds a slash, from Dir.
	Argv []string
	Dir  string
	// Sandbox, if set, is the command line of bubblewrap that goes before Argv.
	Sandbox []string
	// Env is the whole environment. Nil means the driver's own.
	Env   []string
	Stdin string
	// Converse, if set, writes the program's input. Stdin is then only kept in the directory.
	Converse Conversation
	// RunDir is created if needed, and receives the input, the output and the record of
	// the exit. What an earlier run left of those is replaced.
	RunDir string
	// MergeOutput sends stderr to the stdout file.
	MergeOutput bool
	// Secrets, if set, are redacted from the input and the output before those reach the
	// directory. The program gets its input as it is.
	Secrets *redact.Set
	// Written are files that the program may write itself. They are redacted when it has ended.
	Written []string
	// Limit bounds the stdout file. The zero value means DefaultLimit.
	Limit OutputLimit
	// Timeout bounds the run, and Idle the time without output on either
	// stream. Zero means no bound. Time in which the machine was frozen does not count.
	Timeout, Idle time.Duration
	// Stop asks the program to end before it is killed. The default is SIGTERM.
	Stop syscall.Signal
	// Watch, if set, reads the output, and can pause or shorten the timeouts.
	Watch Watcher
}

// Exit is how a run ended.
type Exit struct {
	// Code is the exit status, or as in a shell 128 plus the number of a fatal
	// signal. It is -1 unless Ending is Exited.
	Code    int           `json:"code"`
	Ending  Ending        `json:"ending"`
	Elapsed time.Duration `json:"elapsed"`
	// Cut counts the bytes that the stdout file leaves out.
	Cut int64 `json:"cut,omitempty"`
}

// Ending says who ended a run, and why.
type Ending string

// The ways in which a run ends.
const (
	// Exited means that the program exited by itself, or that somebody else killed it.
	Exited   Ending = "exited"
	TimedOut Ending = "timed-out"
	WentIdle Ending = "went-idle"
	// Lingered means that the program had finished according to its Watcher, and did not exit.
	Lingered Ending = "lingered"
	// Flooded means that the output reached a fatal OutputLimit.
	Flooded Ending = "flooded"
	// Interrupted means that the context ended or the driver died.
	Interrupted Ending = "interrupted"
)

func stopped(ending Ending, elapsed time.Duration) Exit {
	return Exit{Code: -1, Ending: ending, Elapsed: elapsed}
}

// StartError means that the program could not be started, because of a problem in
// the Spec or in the program's file.
type StartError struct {
	Program string `json:"program"`
	Reason  string `json:"reason"`
}

func (e *StartError) Error() string {
	return "cannot start " + e.Program + ": " + e.Reason
}

// LookPath finds an executable file: on the driver's PATH, or if the name holds
// a slash, at that path. Its error is a *StartError.
func LookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", startError(name, err)
	}
	if problem := checkInterpreter(path); problem != "" {
		return "", &StartError{Program: name, Reason: problem}
	}
	return path, nil
}
