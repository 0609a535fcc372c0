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

// Question is something to ask of a role.
type Question struct {
	Assignee calls.Assignee
	Task     templates.Task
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

// Ask returns the role's report. It calls the agent only as far as the ledger
// has no answer yet, so it is safe to repeat until the assignee's thread is cleared.
//
// The error is a *sprints.Stop where the role cannot answer or may not be
// called. With the cause no-verdict, the report is whatever could be read.
func (c *Caller) Ask(ctx context.Context, q Question, brief Brief) (Report, error) {
	if err := c.Await(q.Assignee.Story); err != nil {
		return Report{}, err
	}
	for {
		request, _ := c.store.Watch(q.Assignee)
		answer, done, err := c.step(ctx, q, request, func() (Brief, error) { return brief, nil })
		if done || err != nil {
			return answer, err
		}
	}
}

// step returns the report in the request's thread, or else makes one more call.
func (c *Caller) step(ctx context.Context, q Question, request calls.Request, describe func() (Brief, error)) (_ Report, done bool, _ error) {
	thread := request.Thread(q.Assignee)
	answer, lack := q.read(thread.Replies())
	// Whether the money allows a call is decided as it starts.
	switch next := request.Next(lack, time.Now()); next.Action {
	case calls.Answered:
		return answer, true, nil
	case calls.NoVerdict, calls.AgentFailed:
		return answer, true, sprints.StopFor(q.Assignee, next)
	}
	brief, err := describe()
	if err != nil {
		return Report{}, false, err
	}
	call, err := c.prepare(q, brief, thread, lack)
	if err != nil {
		return Report{}, false, err
	}
	return Report{}, false, c.call(ctx, call)
}

// IsStop reports whether an error is a stop for one of the causes.
func IsStop(err error, causes ...sprints.Cause) bool {
	stop, ok := errors.AsType[*sprints.Stop](err)
	return ok && slices.Contains(causes, stop.Cause)
}

// read joins the replies into a report, and says what it lacks.
func (q Question) read(replies []string) (Report, string) {
	signature := q.Assignee.Role.Signature(q.Assignee.Story)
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
		if line, err := report.Closing(reply, q.Assignee.Role.Signature(q.Assignee.Story)); err == nil && line.Verdict == verdicts.Fail {
			later, lack := q.read(replies[i+1:])
			return line, lack != "" || later.Prose == ""
		}
	}
	return report.Line{}, false
}
