package caller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

const maxNudges = 2

// Question is something to ask of a role.
type Question struct {
	Seat calls.Assignee
	Task templates.Task
	// Creep is what a sign-off is about.
	Creep []verdicts.Remark
	// With adds to the prompt what the sprint's state cannot tell. It may be nil.
	With func(*templates.Prompt)
	// Lacks says what else is missing from a report that has a valid closing
	// line, or "". It may be nil.
	Lacks func(Report) string
}

// Report is an agent's answer, with a closing line that fits the question.
type Report struct {
	report.Line
	// Text is the first reply and any that followed a nudge, and Parts is each of them.
	Text  string
	Parts []string
	// Prose is the text without its closing line.
	Prose string
}

// Ask returns the role's report. It calls the agent only as far as the journal
// has no answer yet, so it is safe to repeat until a decision on the report is
// recorded.
//
// The error is a *sprints.Stop where the role cannot answer or may not be
// called. With the cause no-verdict, the report is whatever could be read. It is
// ErrStale where the user took the story away, or the agent has asked a question.
func (t *Team) Ask(ctx context.Context, q Question) (Report, error) {
	assignment := t.journal.State().Assignment(q.Seat)
	if err := t.Await(q.Seat.Story); err != nil {
		return Report{}, err
	}
	for {
		state := t.journal.State()
		thread := readThread(state.Thread(q.Seat))
		answer, lack := q.read(thread.replies)
		_, routed := state.Route(q.Seat, time.Now())
		switch {
		case state.Assignment(q.Seat) != assignment, state.Waits(q.Seat):
			return Report{}, sprints.ErrStale
		case len(thread.replies) > 0 && lack == "":
			return answer, nil
		case len(thread.replies) > maxNudges:
			return answer, q.stop(sprints.CauseNoVerdict, "The %s was asked %d times, and its report still cannot be used: %s.\nTranscript: %s",
				q.Seat.Role, len(thread.replies), lack, thread.last.Log)
		case !routed:
			return answer, q.stop(sprints.CauseAgentFailed, "The %s failed %d times in a row: %s\nTranscript: %s",
				q.Seat.Role, thread.failures, thread.last.Detail, thread.last.Log)
		}
		call, err := t.prepare(ctx, state, q, thread, lack)
		if err != nil {
			return Report{}, err
		}
		if err := t.call(ctx, call); err != nil {
			return Report{}, err
		}
	}
}

func (q Question) stop(cause sprints.Cause, format string, args ...any) error {
	return &sprints.Stop{Cause: cause, Story: q.Seat.Story, Role: q.Seat.Role, Detail: fmt.Sprintf(format, args...)}
}

// read joins the replies into a report, and says what it lacks.
func (q Question) read(replies []string) (Report, string) {
	signature := q.Seat.Role.Signature(q.Seat.Story)
	answer := Report{Text: strings.TrimSpace(strings.Join(replies, "\n\n")), Parts: replies}
	// Each reply is read apart, so that a fence which one leaves open hides nothing in the next.
	var err error = report.Missing
	for i := len(replies) - 1; i >= 0 && errors.Is(err, report.Missing); i-- {
		answer.Line, err = report.Closing(replies[i], signature)
	}
	if problem, ok := errors.AsType[report.Problem](err); ok {
		return answer, strings.TrimSuffix(problem.Explain(), ".")
	}
	if !slices.Contains(q.Task.Verdicts(), answer.Verdict) {
		return answer, fmt.Sprintf("%s does not answer this question", answer.Verdict)
	}
	if failed, found := q.standingFail(replies); found && answer.Verdict != verdicts.Fail {
		answer.Line = failed
	}
	answer.Prose = strings.TrimSpace(report.WithoutClosing(answer.Text, signature))
	if q.Lacks != nil {
		return answer, q.Lacks(answer)
	}
	return answer, ""
}

// standingFail finds a FAIL in an earlier reply. A nudge asks for what is
// missing, so only a whole new report, and no bare line, takes one back.
func (q Question) standingFail(replies []string) (report.Line, bool) {
	for i, reply := range replies[:len(replies)-1] {
		if line, err := report.Closing(reply, q.Seat.Role.Signature(q.Seat.Story)); err == nil && line.Verdict == verdicts.Fail {
			later, lack := q.read(replies[i+1:])
			return line, lack != "" || later.Prose == ""
		}
	}
	return report.Line{}, false
}

// thread is what a seat's calls have given so far.
type thread struct {
	replies []string
	// failures counts the failed calls since the last reply.
	failures int
	last     calls.Result
	// agent gave the last result.
	agent string
}

func readThread(list []sprints.Call) thread {
	var th thread
	for _, call := range list {
		switch outcome := call.Result.Outcome; {
		case outcome == calls.Replied:
			th.replies, th.failures = append(th.replies, call.Result.Report), 0
		case outcome.CutShort():
			continue
		default:
			th.failures++
		}
		th.last, th.agent = call.Result, call.Agent
	}
	return th
}
