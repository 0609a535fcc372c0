// Package notify runs the user's notify command when a sprint asks, stops or closes.
package notify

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
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/credentials"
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
	EstimatedUSD  float64 `json:"estimated_cost_usd,omitempty"`
}

type notifier struct{ *session.Sprint }

// Start notifies the user of each new question, until the function that it
// returns is told how the driver ended. A slow command holds up no work.
func Start(ctx context.Context, s *session.Sprint) (ended func(error)) {
	n := notifier{s}
	if n.Journal.State().Config.Notify == "" {
		return func(error) {}
	}
	known := n.Journal.State().Questions()
	end, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		for {
			state, changed := n.Journal.Watch()
			known = n.announceQuestions(ctx, state, known)
			select {
			case <-changed:
			case err := <-end:
				n.announceQuestions(ctx, n.Journal.State(), known)
				n.notify(ctx, n.ending(err))
				return
			}
		}
	}()
	return func(err error) { end <- err; <-done }
}

func (n notifier) announceQuestions(ctx context.Context, state sprints.State, known []sprints.Stop) []sprints.Stop {
	questions := state.Questions()
	for _, question := range questions {
		if !slices.Contains(known, question) {
			who := strings.TrimSpace(fmt.Sprint(state.ID, " ", question.Story))
			n.notify(ctx, notification{Event: onQuestion, Stop: &question, Message: fmt.Sprintf("%s needs you (%s): %s", who, question.Cause, question.Detail)})
		}
	}
	return questions
}

func (n notifier) ending(err error) notification {
	state := n.Journal.State()
	switch stop, stopped := errors.AsType[*sprints.Stop](err); {
	case stopped:
		return notification{Event: onStop, Stop: stop, Message: fmt.Sprintf("%s stopped (%s): %s", state.ID, stop.Cause, stop.Detail)}
	case err != nil:
		return notification{Event: onStop, Message: fmt.Sprintf("%s stopped on an error: %s", state.ID, n.Secrets.Redact(err.Error()))}
	case state.Closed():
		return notification{Event: onClose, Message: fmt.Sprintf("%s is closed: %s", state.ID, state.Goal)}
	default:
		return notification{Event: onStop, Message: fmt.Sprintf("%s is planned: %s", state.ID, state.Goal)}
	}
}

// notify runs the user's command. One that fails is told of, and changes nothing.
func (n notifier) notify(ctx context.Context, news notification) {
	state := n.Journal.State()
	news.Time, news.Sprint, news.Goal, news.Message = time.Now().UTC(), state.ID, state.Goal, templates.Line(news.Message)
	spent := state.Calls.Spent()
	news.Stories, news.Landed, news.CostUSD, news.UnpricedCalls = len(state.Stories), len(state.Delivered()), spent.USD, spent.Unpriced
	news.EstimatedUSD = spent.Estimated.USD
	if state.Tag != "" {
		news.Tag = state.ID.Tag()
	}
	input, _ := json.Marshal(news)
	spec := process.Spec{
		Argv: []string{"sh", "-c", state.Config.Notify}, Dir: n.Repo.Root, Stdin: string(input) + "\n",
		Env:    append(environ(), "SCRUM_EVENT="+string(news.Event), "SCRUM_SPRINT="+string(news.Sprint), "SCRUM_MESSAGE="+news.Message),
		RunDir: filepath.Join(journal.Folder(n.Repo, state.ID), "notify"), MergeOutput: true, Timeout: notifyTimeout,
		Secrets: &n.Secrets.Set,
	}
	if ctx.Err() != nil {
		ctx, spec.Timeout = context.WithoutCancel(ctx), partingTimeout
	}
	switch exit, err := process.Run(ctx, spec); {
	case err != nil:
		n.Note.Printf("The notify command did not run: %v", err)
	case exit.Ending == process.TimedOut:
		n.Note.Printf("The notify command was stopped after %s.", spec.Timeout)
	case exit.Code > 0:
		output, _ := process.Excerpt(process.StdoutPath(spec.RunDir), 300)
		n.Note.Printf("The notify command failed with exit %d. %s", exit.Code, templates.Line(n.Secrets.Redact(output)))
	}
}

func environ() []string {
	return slices.DeleteFunc(gitops.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(credentials.Variables(), name)
	})
}
