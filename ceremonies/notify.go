package ceremonies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

const (
	notifyTimeout = 30 * time.Second
	// partingTimeout keeps a driver that got a signal within its ten seconds.
	partingTimeout = 2 * time.Second
)

// occasion is why the user is notified.
type occasion string

const (
	onQuestion occasion = "asked"
	onStop     occasion = "stopped"
	onClose    occasion = "closed"
)

// notification is what the notify command reads on stdin.
type notification struct {
	Event  occasion   `json:"event"`
	Time   time.Time  `json:"time"`
	Sprint sprints.ID `json:"sprint"`
	Goal   string     `json:"goal"`
	// Message is one line for a person.
	Message string        `json:"message"`
	Stop    *sprints.Stop `json:"stop,omitempty"`
	Tag     string        `json:"tag,omitempty"`
	Stories int           `json:"stories"`
	Landed  int           `json:"landed"`
	// CostUSD leaves out the calls without a price.
	CostUSD       float64 `json:"cost_usd"`
	UnpricedCalls int     `json:"unpriced_calls"`
}

// announce notifies the user of each new question, until the function that it
// returns is told how the driver ended. A slow command holds up no work.
func (d *driver) announce(ctx context.Context) (ended func(error)) {
	if d.journal.State().Config.Notify == "" {
		return func(error) {}
	}
	known := d.journal.State().Questions()
	end, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		for {
			state, changed := d.journal.Watch()
			known = d.announceQuestions(ctx, state, known)
			select {
			case <-changed:
			case err := <-end:
				d.announceQuestions(ctx, d.journal.State(), known)
				d.notify(ctx, d.ending(err))
				return
			}
		}
	}()
	return func(err error) { end <- err; <-done }
}

func (d *driver) announceQuestions(ctx context.Context, state sprints.State, known []sprints.Stop) []sprints.Stop {
	questions := state.Questions()
	for _, question := range questions {
		if !slices.Contains(known, question) {
			who := strings.TrimSpace(fmt.Sprint(state.ID, " ", question.Story))
			d.notify(ctx, notification{Event: onQuestion, Stop: &question, Message: fmt.Sprintf("%s needs you (%s): %s", who, question.Cause, question.Detail)})
		}
	}
	return questions
}

func (d *driver) ending(err error) notification {
	state := d.journal.State()
	switch stop, stopped := errors.AsType[*sprints.Stop](err); {
	case stopped:
		return notification{Event: onStop, Stop: stop, Message: fmt.Sprintf("%s stopped (%s): %s", state.ID, stop.Cause, stop.Detail)}
	case err != nil:
		return notification{Event: onStop, Message: fmt.Sprintf("%s stopped on an error: %s", state.ID, d.secrets.Redact(err.Error()))}
	case state.Closed():
		return notification{Event: onClose, Message: fmt.Sprintf("%s is closed: %s", state.ID, state.Goal)}
	default:
		return notification{Event: onStop, Message: fmt.Sprintf("%s is planned: %s", state.ID, state.Goal)}
	}
}

// notify runs the user's command. One that fails is told of, and changes nothing.
func (d *driver) notify(ctx context.Context, n notification) {
	state := d.journal.State()
	n.Time, n.Sprint, n.Goal, n.Message = time.Now().UTC(), state.ID, state.Goal, templates.Line(n.Message)
	spent := state.Spent()
	n.Stories, n.Landed, n.CostUSD, n.UnpricedCalls = len(state.Stories), len(state.Delivered()), spent.USD, spent.Unpriced
	if state.Tag != "" {
		n.Tag = state.ID.Tag()
	}
	input, _ := json.Marshal(n)
	spec := process.Spec{
		Argv: []string{"sh", "-c", state.Config.Notify}, Dir: d.repo.Root, Stdin: string(input) + "\n",
		Env:    append(gitops.Environ(), "SCRUM_EVENT="+string(n.Event), "SCRUM_SPRINT="+string(n.Sprint), "SCRUM_MESSAGE="+n.Message),
		Folder: filepath.Join(journal.Folder(d.repo, state.ID), "notify"), MergeOutput: true, Timeout: notifyTimeout,
	}
	if ctx.Err() != nil {
		ctx, spec.Timeout = context.WithoutCancel(ctx), partingTimeout
	}
	switch exit, err := process.Run(ctx, spec); {
	case err != nil:
		d.watcher.note("The notify command did not run: %v", err)
	case exit.Ending == process.TimedOut:
		d.watcher.note("The notify command was stopped after %s.", spec.Timeout)
	case exit.Code > 0:
		output, _ := process.Excerpt(process.StdoutPath(spec.Folder), 300)
		d.watcher.note("The notify command failed with exit %d. %s", exit.Code, templates.Line(d.secrets.Redact(output)))
	}
}
