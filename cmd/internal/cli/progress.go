package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints"
)

// watcher prints a line for each event, and at a terminal shows the board.
func (a *app) watcher() ceremonies.Watcher {
	watcher := a.plainWatcher()
	tell := watcher.Event
	watcher.Backlog, watcher.Event = a.confirmBacklog, func(event sprints.Event, state sprints.State) {
		a.showBoard(state)
		tell(event, state)
	}
	return watcher
}

// plainWatcher only prints the lines.
func (a *app) plainWatcher() ceremonies.Watcher {
	var progress view.Progress
	return ceremonies.Watcher{
		Note: a.note,
		Event: func(event sprints.Event, state sprints.State) {
			for _, happening := range progress.Happenings(event, state) {
				_ = printHappening(a.stderr, happening)
			}
		},
	}
}

func (a *app) note(text string) { fmt.Fprintln(a.stderr, text) }

func printHappening(w io.Writer, h view.Happening) error {
	_, err := fmt.Fprintf(w, "%s  %-6s %s\n", h.Time.Local().Format(time.TimeOnly), cmp.Or(h.Story, "sprint"), h.Text)
	return err
}
