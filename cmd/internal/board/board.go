// Package board shows a sprint live at a terminal.
package board

import (
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints"
)

// Options say what a board shows, and where.
type Options struct {
	In, Out *os.File
	Source  *view.Source
	Steer   Steering
	// Driving means that this process drives the sprint, which goes on without the board.
	Driving bool
	// Dismiss closes the board, once the user has finished any answer that they are writing.
	Dismiss <-chan struct{}
}

// Steering records the user's decisions.
type Steering struct {
	Answer         func(sprints.Answered) error
	Approve, Pause func() error
	// Resume is the command that drives the sprint on.
	Resume string
}

// Exit is why a board closed.
type Exit int

// The ways out. The board has the keyboard, so Ctrl-C and Ctrl-Z send no signal.
const (
	Dismissed Exit = iota
	Quit
	Interrupted
	Suspended
)

// Run shows the board on the alternate screen, and returns with the terminal as it was.
func Run(ctx context.Context, opts Options) (Exit, error) {
	sprint, err := opts.Source.Look(ctx)
	if err != nil {
		return Quit, err
	}
	profile := colorprofile.ANSI
	if !Colourful() {
		profile = colorprofile.ASCII
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &model{Options: opts, ctx: ctx, sprint: sprint}
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(opts.In), tea.WithOutput(opts.Out),
		tea.WithColorProfile(profile), tea.WithoutSignalHandler(), tea.WithFPS(30)).Run()
	if ctx.Err() != nil {
		return Quit, nil
	}
	return m.exit, errors.Join(err, m.err)
}

// Colourful reports whether the user lets a terminal be coloured.
func Colourful() bool {
	return os.Getenv("NO_COLOR") == ""
}
