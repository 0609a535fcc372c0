package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// stream folds the CLI's events into what is known of the call. It is used both to
// watch a running call and to read a finished one.
type stream struct {
	events.Lines
	thread  string
	tools   map[string]bool
	report  string
	refused events.Refusals
	// end is the event that ended the turn.
	end *event

	// model is the one that was asked for, and before what the conversation had used when the call began.
	model    string
	before   tokens
	log      *rollout
	estimate events.Estimate
}

func newStream(model string, started start) *stream {
	s := &stream{tools: map[string]bool{}, model: model, before: started.Tokens, log: newRollout(started.Home)}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(e event) {
	switch tool, subject := e.Item.action(); e.Type {
	case "thread.started":
		s.thread = e.ThreadID
	case "item.started":
		if tool != "" {
			s.tools[e.Item.ID] = true
		}
	case "item.completed":
		delete(s.tools, e.Item.ID)
		s.estimate.Wrote(len(e.Item.Text) + len(subject))
		if tool != "" {
			s.estimate.Read(len(e.Item.Output))
		}
		if e.Item.Status == "declined" {
			s.refused.Add(tool, subject)
		}
		if e.Item.Type == "agent_message" {
			s.report = e.Item.Text
		}
	case "turn.completed", "turn.failed":
		s.end = &e
	}
}

func (s *stream) State() process.State { return events.State(s.end != nil, len(s.tools)) }

// Usage implements adapter.Meter. It takes what the stream lacks from the rollout.
func (s *stream) Usage() calls.Usage {
	s.log.read(s.thread)
	total := s.log.total
	if s.end != nil && s.end.Type == "turn.completed" {
		total = s.log.withSubagents(s.end.Usage)
	}
	usage := total.since(s.before)
	usage.Model = cmp.Or(s.log.model, s.model)
	return s.estimate.Or(usage)
}

func (s *stream) reply() calls.Reply {
	reply := calls.Reply{Conversation: s.thread, Refused: s.refused, Usage: s.Usage()}
	switch {
	case s.end == nil:
	case s.end.Type == "turn.completed":
		reply.Outcome, reply.Report = calls.Replied, events.Report(s.report)
	case strings.HasSuffix(s.end.Error.Message, "budget reached"):
		// Only the user's settings give the CLI a budget, so another call would get as far.
		reply.Outcome, reply.Detail = calls.OutOfTurns, "Codex stopped at its rollout_budget"
	default:
		reply.Outcome, reply.Detail = events.Failure{Message: s.end.Error.Message}.Explain("Codex", loginFix)
	}
	if reply.Outcome == calls.PlanUsedUp {
		reply.RetryAt = parseResetTime(s.end.Error.Message, s.log.written)
	}
	return events.FreeIfRefused(reply)
}

// tryAgain matches "try again at 8:03 PM" and "Try again at Jan 2nd, 2027 8:03 PM".
var tryAgain = lazy.Regexp(`ry again at (?:(\w{3} \d+)[a-z]{2}, (\d{4}) )?(\d+:\d\d [AP]M)`)

// parseResetTime reads when a plan renews from an error that was written at a time.
// The CLI gives local time, and a date only if that is not today's.
func parseResetTime(text string, written time.Time) time.Time {
	match := tryAgain().FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	day := match[1] + " " + match[2]
	if match[1] == "" {
		day = written.Local().Format("Jan 2 2006")
	}
	at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", day+" "+match[3], time.Local)
	// The seconds were left out.
	at = at.Add(time.Minute)
	if err != nil || at.Before(written) {
		return time.Time{}
	}
	return events.RetryAt(at)
}
