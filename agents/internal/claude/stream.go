package claude

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// stream folds the CLI's events into what is known of the call. It is used both to
// watch a running call and to read a finished one.
type stream struct {
	events.Lines
	resumed   bool
	signature string
	// flatRate means that a subscription was to cover the call, and charged that a key or extra usage did.
	flatRate, charged bool

	session string
	hasKey  bool
	tools   map[string]bool
	// tasks counts what runs in the background.
	tasks int
	// taskWait is how long the model may wait for those once it has ended its turn, which it did at turnEnded.
	taskWait  time.Duration
	turnEnded awake.Time
	// replying is the id of the model's latest message.
	replying string

	// apiErr is the API error since the model's last answer.
	apiErr apiError
	// last is the result that no further turn has followed.
	last   *event
	report string
	// closed means that the report has its closing line.
	closed  bool
	refused events.Refusals
	// guarded are the ids of the tool calls that the CLI refused on a check of its own,
	// and not for a rule. guardedWrites are the files of those that were writes.
	guarded       map[string]bool
	guardedWrites []string
	meter         meter
}

func newStream(req call.Request) *stream {
	s := &stream{
		resumed:   req.Conversation != "",
		flatRate:  req.FlatRate,
		signature: req.Role.Signature(req.Story),
		taskWait:  maxCommand(req),
		tools:     map[string]bool{},
		guarded:   map[string]bool{},
		meter:     meter{unsettled: map[string]tokens{}},
	}
	s.Lines = events.Of(s.apply)
	return s
}

func (s *stream) apply(e event) {
	switch e.Type {
	case "system":
		s.onSystem(e)
	case "stream_event":
		s.onPartial(e)
	case "assistant":
		s.onAssistant(e)
	case "user":
		for _, block := range e.Message.Content {
			delete(s.tools, block.ToolUseID)
		}
	case "rate_limit_event":
		s.charged = s.charged || e.RateLimit.UsingOverage
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.apiErr.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0).UTC()
		}
	case "result":
		s.onResult(e)
	}
}

func (s *stream) onSystem(e event) {
	switch e.Subtype {
	case "init":
		s.session = e.SessionID
		s.hasKey = e.APIKeySource != "none"
		s.charged = s.charged || s.hasKey && e.APIKeySource != ""
	case "api_retry":
		s.apiErr.class, s.apiErr.status, s.apiErr.attempt = e.Error, e.ErrorStatus, e.Attempt
		s.apiErr.delay = time.Duration(e.RetryDelayMS) * time.Millisecond
		s.apiErr.retryAt = cmp.Or(e.WrittenAt, time.Now()).Add(s.apiErr.delay)
	case "permission_denied":
		s.guarded[e.ToolUseID] = e.DenialReason == "safetyCheck"
	case "background_tasks_changed":
		s.tasks = len(e.Tasks)
	}
}

func (s *stream) onPartial(e event) {
	switch {
	case e.Parent != "":
	case e.Partial.Type == "message_start":
		s.onModel(e.Partial.Message, e.Parent)
	case e.Partial.Type == "message_delta":
		s.meter.observe(s.replying, e.Partial.Usage)
	}
}

func (s *stream) onAssistant(e event) {
	switch {
	case e.Message.Model != syntheticModel:
		s.onModel(e.Message, e.Parent)
	case e.Parent == "" && e.Error != "":
		s.apiErr.class, s.apiErr.status = e.Error, e.APIErrorStatus
	}
}

// onModel handles a message from the model, which is repeated with each of its blocks.
func (s *stream) onModel(m message, parent string) {
	s.meter.observe(m.ID, m.Usage)
	s.meter.model = cmp.Or(s.meter.model, m.Model)
	s.apiErr = apiError{}
	if parent != "" {
		return
	}
	if m.ID != s.replying {
		// The model has its tools' results, even one that was too long to read here.
		clear(s.tools)
		s.replying = m.ID
		s.last = nil
	}
	for _, block := range m.Content {
		if block.Type == "tool_use" {
			s.tools[block.ID] = true
		}
	}
}

// loginFailed avoids the three minutes for which the CLI retries a bad login. An
// account gets one retry, in which its token may be renewed.
func (s *stream) loginFailed() bool {
	return s.apiErr.class == authenticationFailed && (s.hasKey || s.apiErr.attempt != 1)
}

// waitsForTask reports whether the model ended its turn without a verdict while a
// background task runs. The end of the task starts another turn.
func (s *stream) waitsForTask() bool {
	return !s.last.IsError && !s.closed && s.tasks > 0 && awake.Since(s.turnEnded) < s.taskWait
}

func (s *stream) State() process.State {
	switch {
	case s.last != nil:
		return process.State{Finished: true, Linger: events.Linger, Busy: s.waitsForTask()}
	case s.loginFailed():
		return process.State{Finished: true}
	case s.apiErr.rateLimited(), s.apiErr.unreachable():
		return process.State{HeldUntil: s.apiErr.retryAt}
	}
	return process.State{Busy: len(s.tools) > 0}
}

const loginRefused = "Claude Code's login was refused; " + loginFix

func (s *stream) onResult(e event) {
	s.last, s.turnEnded = &e, awake.Now()
	s.meter.settle(e.result, s.resumed)
	clear(s.tools)
	for _, d := range e.Denials {
		s.refused.Add(d.Tool, d.Input.Subject())
		if s.guarded[d.ID] && d.Tool != "Read" && d.Input.FilePath != "" {
			s.guardedWrites = append(s.guardedWrites, d.Input.FilePath)
		}
	}
	if e.IsError {
		return
	}
	// A background task that ends starts another turn, whose short text must not replace
	// the report.
	s.report = events.Report(s.report + "\n\n" + e.Text)
	_, err := report.Closing(s.report, s.signature)
	s.closed = err == nil
}

// Usage implements adapter.Meter.
func (s *stream) Usage() calls.Usage { return s.usage(s.last == nil) }

func (s *stream) usage(inFlight bool) calls.Usage {
	usage := s.meter.usage(inFlight)
	if s.flatRate && s.charged {
		usage.Billing = calls.Metered
	}
	return usage
}

// reply takes the outcome from structured fields alone: a report may well mention
// rate limits and logins.
func (s *stream) reply(ending process.Ending) calls.Reply {
	inFlight := s.session != "" && s.last == nil && ending != process.Exited && s.apiErr.status == 0
	reply := calls.Reply{
		Report:       s.report,
		Usage:        s.usage(inFlight),
		Refused:      s.refused,
		Conversation: s.session,
	}
	reply.Outcome, reply.Detail = s.outcome(ending)
	if reply.Outcome.Limited() {
		reply.RetryAt = s.apiErr.retryTime(s.last.WrittenAt)
	}
	return reply
}

func (s *stream) outcome(ending process.Ending) (calls.Outcome, string) {
	r := s.last
	switch {
	case r != nil && !r.IsError, s.closed:
		return calls.Replied, ""
	case s.loginFailed():
		return calls.LoginFailed, loginRefused
	case s.apiErr.unreachable() && (ending == process.TimedOut || ending == process.WentIdle):
		return calls.Outage, "Claude Code was still retrying its API when its time was up"
	case r == nil:
		return "", ""
	case strings.HasPrefix(r.TerminalReason, "aborted") && ending != process.Exited:
		// The signal was ours, and the ending says why it was sent.
		return "", ""
	case strings.HasPrefix(r.TerminalReason, "aborted"):
		return calls.Interrupted, "Claude Code was interrupted by a signal"
	}
	text := events.Detail(cmp.Or(r.Text, strings.Join(r.Errors, "; "), r.TerminalReason, r.Subtype))
	switch {
	case r.Subtype == "error_max_budget_usd":
		return calls.OverLimit, text
	case r.Subtype == "error_max_turns":
		return calls.OutOfTurns, text
	case s.apiErr.class == authenticationFailed, r.APIErrorStatus == http.StatusUnauthorized:
		return calls.LoginFailed, loginRefused
	case s.apiErr.class == cloudCredentialError, r.APIError == string(cloudCredentialError):
		return calls.LoginFailed, "Claude Code's cloud credentials were refused (" + text + "); renew them with your cloud's own command"
	case s.apiErr.class == billingError:
		return calls.LoginFailed, "Claude Code's account cannot pay (" + text + "); add credit, or run `claude auth login` for another"
	case r.APIError == "connection_failed":
		return calls.Outage, text
	case r.APIError == "usage_limit_reached", !s.apiErr.resetsAt.IsZero():
		return calls.PlanUsedUp, text
	case s.apiErr.rateLimited(), r.APIErrorStatus == http.StatusTooManyRequests:
		return calls.RateLimited, text
	case outage.IsStatus(r.APIErrorStatus), r.APIErrorStatus == 0 && s.apiErr.unreachable():
		return calls.Outage, text
	}
	if _, found := outage.Detect(text); found && r.APIErrorStatus == 0 {
		return calls.Outage, text
	}
	return calls.Failed, "Claude Code stopped: " + text
}

// apiError is what the stream has reported about an API error.
type apiError struct {
	class   errorClass
	status  int
	attempt int
	// delay is the wait that the CLI last announced, which ends at retryAt.
	delay   time.Duration
	retryAt time.Time
	// resetsAt is when a plan that is used up can be used again.
	resetsAt time.Time
}

func (e apiError) rateLimited() bool {
	return e.class == rateLimit || e.status == http.StatusTooManyRequests || e.status == events.StatusOverloaded
}

// unreachable reports whether the API is down. A retry with no status got no answer at all.
func (e apiError) unreachable() bool {
	unanswered := e.attempt > 0 && e.status == 0 && e.class != authenticationFailed
	return !e.rateLimited() && (e.class == serverError || outage.IsStatus(e.status) || unanswered)
}

// retryTime is when to try again after giving up. It is zero if the stream gave no
// plausible time.
func (e apiError) retryTime(failedAt time.Time) time.Time {
	at := e.resetsAt
	if at.IsZero() && e.delay > 0 && !failedAt.IsZero() {
		at = failedAt.Add(e.delay)
	}
	return events.RetryAt(at)
}

// meter adds up what one run of the CLI consumed.
type meter struct {
	settled  calls.Usage
	costUSD  float64
	unpriced bool
	results  int
	// model is the one that the conversation began with.
	model string
	// unsettled are the model's messages since the last result, by id.
	unsettled map[string]tokens
}

// observe records a message's counts so far.
func (m *meter) observe(id string, now tokens) {
	was := m.unsettled[id]
	m.unsettled[id] = tokens{
		Input:      max(was.Input, now.Input),
		Output:     max(was.Output, now.Output),
		CacheRead:  max(was.CacheRead, now.CacheRead),
		CacheWrite: max(was.CacheWrite, now.CacheWrite),
	}
}

// settle replaces the counts seen with a result's own, which are complete and priced.
func (m *meter) settle(r result, resumed bool) {
	models := r.Turn
	if models == nil && !resumed && m.results == 0 {
		// An older CLI gives only the conversation's total.
		models = r.Conversation
	}
	m.results++
	if len(models) == 0 {
		return
	}
	clear(m.unsettled)
	for _, u := range models {
		add(&m.settled, tokens{u.Input, u.Output, u.CacheRead, u.CacheWrite})
		if u.CostBasis == "unknown" || u.CostUSD == nil || *u.CostUSD < 0 || *u.CostUSD > events.MaxCostUSD {
			m.unpriced = true
			continue
		}
		m.costUSD += *u.CostUSD
	}
}

// usage has the price that the results gave. The CLI prices nothing before a
// result, so the cost of the messages since the last one is estimated. With no
// result at all, a request that was in flight may have been billed.
func (m *meter) usage(inFlight bool) calls.Usage {
	var pending calls.Usage
	usage := m.settled
	usage.Model = m.model
	for _, t := range m.unsettled {
		add(&usage, t)
		add(&pending, t)
	}
	if m.unpriced || len(m.unsettled) > 0 && !hasListPrice(m.model) {
		return usage
	}
	usage.EstimatedUSD = calls.CostOf(config.TypicalPrice(), pending)
	if m.costUSD > 0 || !inFlight && len(m.unsettled) == 0 {
		usage.CostUSD = new(m.costUSD)
	}
	return usage
}

// hasListPrice reports whether the CLI can be expected to price the model, under any provider's name for it.
func hasListPrice(model string) bool {
	return slices.ContainsFunc([]string{"claude", "opus", "sonnet", "haiku"}, func(name string) bool { return strings.Contains(model, name) })
}

func add(usage *calls.Usage, t tokens) {
	usage.InputTokens += int64(t.Input) + int64(t.CacheWrite)
	usage.CacheWriteTokens += int64(t.CacheWrite)
	usage.OutputTokens += int64(t.Output)
	usage.CacheReadTokens += int64(t.CacheRead)
}
