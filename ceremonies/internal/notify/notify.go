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
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/templates"
)

const (
	notifyTimeout = 30 * time.Second
	// shutdownTimeout lets a driver that got a signal exit within ten seconds.
	shutdownTimeout = 2 * time.Second
)

// eventKind is why the user is notified.
type eventKind string

const (
	onQuestion eventKind = "asked"
	onStop     eventKind = "stopped"
	onClose    eventKind = "closed"
)

// notification is what the notify command reads on stdin.
type notification struct {
	Event  eventKind  `json:"event"`
	Time   time.Time  `json:"time"`
	Sprint sprints.ID `json:"sprint"`
	Title  string     `json:"title"`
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

// notifier runs the command for an open journal.
type notifier[S titled[S]] struct{ *session.Of[S] }

// titled is the state of a sprint or of a master plan.
type titled[S any] interface {
	journal.State[S]
	Title() string
}

// Plan notifies the user of how the planning of a master plan ended.
func Plan(ctx context.Context, s *session.Of[roadmap.State], err error) {
	n, plan := notifier[roadmap.State]{s}, s.Journal.State()
	if plan.Config.Notify == "" {
		return
	}
	if stop, stopped := errors.AsType[*sprints.Stop](err); stopped && !stop.Halts() {
		n.run(ctx, plan.Params, plan.Calls.Spent(), asking(plan.ID, *stop))
	}
	n.run(ctx, plan.Params, plan.Calls.Spent(), n.ending(plan.ID, false, err))
}

// Start notifies the user of each new question, until the function that it
// returns is told how the driver ended. A slow command holds up no work.
func Start(ctx context.Context, s *session.Sprint) (ended func(error)) {
	n := notifier[sprints.State]{s.Of}
	if s.Journal.State().Config.Notify == "" {
		return func(error) {}
	}
	known := s.Journal.State().Questions()
	end, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		for {
			state, changed := s.Journal.Watch()
			known = n.announceQuestions(ctx, state, known)
			select {
			case <-changed:
			case err := <-end:
				state = s.Journal.State()
				n.announceQuestions(ctx, state, known)
				n.notify(ctx, state, n.ending(state.ID, state.Closed(), err))
				return
			}
		}
	}()
	return func(err error) {
		end <- err
		<-done
	}
}

func (n notifier[S]) announceQuestions(ctx context.Context, state sprints.State, known []sprints.Stop) []sprints.Stop {
	questions := state.Questions()
	for _, question := range questions {
		if !slices.Contains(known, question) {
			n.notify(ctx, state, asking(state.ID, question))
		}
	}
	return questions
}

func asking(id sprints.ID, question sprints.Stop) notification {
	who := strings.TrimSpace(fmt.Sprint(id, " ", question.Story))
	return notification{Event: onQuestion, Stop: &question, Message: fmt.Sprintf("%s needs you (%s): %s", who, question.Cause, question.Detail)}
}

func (n notifier[S]) ending(id sprints.ID, closed bool, err error) notification {
	switch stop, stopped := errors.AsType[*sprints.Stop](err); {
	case stopped:
		return notification{Event: onStop, Stop: stop, Message: fmt.Sprintf("%s stopped (%s): %s", id, stop.Cause, stop.Detail)}
	case err != nil:
		return notification{Event: onStop, Message: fmt.Sprintf("%s stopped on an error: %s", id, n.Secrets.Redact(err.Error()))}
	case closed:
		return notification{Event: onClose, Message: fmt.Sprintf("%s is closed: %s", id, n.Journal.State().Title())}
	default:
		return notification{Event: onStop, Message: fmt.Sprintf("%s is planned: %s", id, n.Journal.State().Title())}
	}
}

func (n notifier[S]) notify(ctx context.Context, state sprints.State, news notification) {
	news.Stories, news.Landed = len(state.Stories), len(state.Stories.Delivered())
	news.Tag = state.Tag().Name
	n.run(ctx, state.Params, state.Calls.Spent(), news)
}

// run runs the user's command. A failure is reported, and changes nothing.
func (n notifier[S]) run(ctx context.Context, params sprints.Params, spent calls.Spend, news notification) {
	news.Time = time.Now().UTC()
	news.Sprint, news.Goal = params.ID, params.Goal
	news.Title = n.Journal.State().Title()
	news.Message = templates.Line(news.Message)
	news.CostUSD, news.EstimatedUSD, news.UnpricedCalls = spent.USD, spent.Estimated.USD, spent.Unpriced
	input, _ := json.Marshal(news)
	spec := process.Spec{
		Argv: []string{"sh", "-c", params.Config.Notify}, Dir: n.Repo.Root, Stdin: string(input) + "\n",
		Env:    append(gitops.Environ(credentials.Variables()...), "SCRUM_EVENT="+string(news.Event), "SCRUM_SPRINT="+string(news.Sprint), "SCRUM_MESSAGE="+news.Message),
		RunDir: filepath.Join(journal.Dir(n.Repo, params.ID), "notify"), MergeOutput: true, Timeout: notifyTimeout,
		Secrets: &n.Secrets.Set,
	}
	if ctx.Err() != nil {
		ctx, spec.Timeout = context.WithoutCancel(ctx), shutdownTimeout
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
