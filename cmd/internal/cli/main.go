// Package cli turns arguments into calls, with a file for each command.
// Progress goes to stderr, and results to stdout.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/scrum-cli/scrum/sprints"
)

// The exit codes.
const (
	exitDone    = 0
	exitBlocked = 1
	exitError   = 2
)

// errReported is a refusal or a stop that the command has already explained.
var errReported = errors.New("reported")

// Main runs the command line, and returns the exit code.
func Main() int { return MainWith(nil) }

// MainWith is Main for scrum-fleet, which brings the code that runs a fleet.
func MainWith(fleet *Fleet) int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	// A closed pipe, as in `scrum … | head`, must not kill a driver.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	app := &app{console: newConsole(ctx, os.Stdin, os.Stdout, os.Stderr), dir: ".", fleet: fleet}
	app.receipt.wanted = asksForJSON(os.Args[1:])
	err := newRoot(app).ExecuteContext(ctx)
	app.screen.hide()
	app.printReceipt(ctx, err)
	if err == nil {
		return exitDone
	}
	if errors.Is(err, errReported) {
		return exitBlocked
	}
	fmt.Fprintf(app.stderr, "scrum: %v\n", err)
	if refused(err) {
		return exitBlocked
	}
	return exitError
}

func refused(err error) bool {
	_, is := errors.AsType[sprints.Refusal](err)
	return is
}

func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		// The user ran it under nohup, to outlast the terminal.
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// release overrides the module's version. A release build sets it with -ldflags=-X.
var release string

// Version is that of the module from which the program was built.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
