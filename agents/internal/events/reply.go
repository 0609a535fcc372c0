package events

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

const (
	maxRefusals = 20
	// Lengths in runes.
	refusalLength = 160
	detailLength  = 500
)

// Detail formats a CLI's message for a reply's Detail.
func Detail(message string) string { return text.Clip(text.Plain(message), detailLength) }

// Report formats a model's final message for a reply's Report.
func Report(text string) string {
	report, _ := process.ExcerptOf(strings.NewReader(strings.TrimSpace(text)), sprints.MaxReport) // A string can always be read.
	return report
}

// Input is a tool's input, under the names that the CLIs give to its fields.
type Input struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	CamelPath   string `json:"filePath"`
	Pattern     string `json:"pattern"`
	Path        string `json:"path"`
	DirPath     string `json:"dir_path"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

// Subject is what the tool was called on.
func (in Input) Subject() string {
	return cmp.Or(in.Command, in.FilePath, in.CamelPath, in.Pattern, in.Path, in.DirPath, in.URL, in.Query, in.Description)
}

// ToolCall names a tool and its subject, either of which may be empty.
func ToolCall(tool, subject string) string {
	if tool == "" || subject == "" {
		return tool + subject
	}
	return tool + ": " + subject
}

// Refusals are the first few tool calls that a CLI did not allow, each once.
type Refusals []string

// Add records a refused call.
func (r *Refusals) Add(tool, subject string) {
	if refusal := text.Clip(text.Plain(ToolCall(tool, subject)), refusalLength); len(*r) < maxRefusals && !slices.Contains(*r, refusal) {
		*r = append(*r, refusal)
	}
}

// StatusOverloaded is an API's rate limit on everybody at once.
const StatusOverloaded = 529

// maxResetDelay is longer than any plan takes to renew.
const maxResetDelay = 366 * 24 * time.Hour

// Failure is the error on which a CLI gave up. Most pass on their provider's message
// with little structure, so that text is read too. It must never be made from a
// report, which may well mention rate limits and logins.
type Failure struct {
	// Status is the HTTP status, or zero.
	Status  int
	Message string
	// Body is the provider's answer, which is read and not shown.
	Body string
}

var (
	statusInMessage = lazy.Regexp(`(?i)(?:status:?|"code":) ?([45]\d\d)\b`)
	cannotPay       = lazy.Regexp(`(?i)insufficient[_ ](quota|balance|credits)|credit balance|out of credits|hit your spend cap|quota exceeded\. check your plan`)
	planUsedUp      = lazy.Regexp(`(?i)usage[_ ]?limit|daily quota|exhausted your|quota will reset`)
	loginRefused    = lazy.Regexp(`(?i)(invalid|incorrect|missing) (x-)?api[ _-]?key|api key (not valid|is missing|expired)|missing environment variable|not logged in|(log|sign) in again`)
	rateLimited     = lazy.Regexp(`(?i)rate[_ -]?limit|too many requests|overloaded|high demand|at capacity`)
	streamCut       = lazy.Regexp(`(?i)disconnected|socket .*closed|\bterminated\b`)
)

// Outcome classifies the failure.
func (f Failure) Outcome() calls.Outcome {
	status := f.Status
	text := f.Message + "\n" + f.Body
	if match := statusInMessage().FindStringSubmatch(f.Message); status == 0 && match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	switch {
	case status == http.StatusUnauthorized, f.unpaid(), loginRefused().MatchString(text):
		return calls.LoginFailed
	case planUsedUp().MatchString(text):
		return calls.PlanUsedUp
	case status == http.StatusTooManyRequests, status == StatusOverloaded, rateLimited().MatchString(text):
		return calls.RateLimited
	case outage.IsStatus(status):
		return calls.Outage
	case status >= http.StatusBadRequest:
		return calls.Failed
	}
	if _, found := outage.Detect(text); found || streamCut().MatchString(text) {
		return calls.Outage
	}
	return calls.Failed
}

func (f Failure) unpaid() bool {
	return f.Status == http.StatusPaymentRequired || cannotPay().MatchString(f.Message+"\n"+f.Body)
}

// Explain gives the outcome and the detail of a reply, for the CLI of that name.
func (f Failure) Explain(cli, loginFix string) (calls.Outcome, string) {
	switch outcome, text := f.Outcome(), Detail(f.Message); {
	case f.unpaid():
		return outcome, cli + "'s account cannot pay (" + text + "); add credit, or " + loginFix
	case outcome == calls.LoginFailed:
		return outcome, cli + "'s login was refused (" + text + "); " + loginFix
	case outcome == calls.Failed:
		return outcome, cli + " stopped: " + text
	default:
		return outcome, text
	}
}

// RetryAt returns the time at which a limit resets, or zero if that is implausible.
func RetryAt(at time.Time) time.Time {
	if at.Unix() <= 0 || time.Until(at) > maxResetDelay {
		return time.Time{}
	}
	return at.UTC()
}

// FreeIfRefused prices a call that was rejected before it used a token. Any other
// call without tokens may have lost its count.
func FreeIfRefused(reply calls.Reply) calls.Reply {
	u := reply.Usage
	if refused := reply.Outcome == calls.LoginFailed || reply.Outcome.Limited(); refused && u.InputTokens+u.OutputTokens+u.CacheReadTokens == 0 {
		reply.Usage.CostUSD = new(0.0)
	}
	return reply
}

// BytesPerToken is typical of English and of code.
const BytesPerToken = 4

// What an estimate assumes of any agent, in bytes.
const (
	// baseContext is the agent's own instructions and tools, and the prompt.
	baseContext = 50_000
	// maxContext is where an agent compacts its conversation.
	maxContext = 800_000
	// maxToolOutput is the most of a tool's output that an agent passes on to its model.
	maxToolOutput = 100_000
)

// Estimate guesses a call's tokens from the size of its stream, for an agent that shows none.
type Estimate struct {
	written, read, reread int64
}

// Wrote counts bytes from the model: prose, reasoning or a tool call.
func (e *Estimate) Wrote(size int) { e.written += int64(size) }

// Read counts a tool's output. The model is then sent the whole conversation again.
func (e *Estimate) Read(size int) {
	e.reread += min(baseContext+e.written+e.read, maxContext)
	e.read += int64(min(size, maxToolOutput))
}

// Or returns the agent's own figures if it gave any, and otherwise the estimate.
func (e Estimate) Or(own calls.Usage) calls.Usage {
	if own.Reported() || e == (Estimate{}) {
		return own
	}
	return calls.Usage{
		InputTokens: e.read / BytesPerToken, OutputTokens: e.written / BytesPerToken, CacheReadTokens: e.reread / BytesPerToken,
		Model: own.Model, TokensEstimated: true,
	}
}
