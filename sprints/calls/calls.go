// Package calls keeps the record of agent calls, with the rules for routing,
// pricing, funding and retrying them. It needs no sprint, and does no I/O.
//
// A [Ledger] is the record, a [Budget] is a ledger under the user's settings,
// and [Request.Next] decides what one assignee needs next.
package calls

import (
	"time"

	"github.com/scrum-cli/scrum/sprints/artifacts"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// ID names an agent call within its sprint, and is safe in a file's or a
// ref's name: "0007-implementer-US-1".
type ID string

// Assignee is a role on one story, or on the whole sprint.
type Assignee struct {
	Role  roles.Role      `json:"role"`
	Story backlog.StoryID `json:"story,omitempty"`
}

func (a Assignee) String() string {
	if a.Story == "" {
		return string(a.Role)
	}
	return string(a.Story) + " " + string(a.Role)
}

// Start is what is recorded before an agent starts, so that no crash hides a call.
type Start struct {
	ID ID `json:"id"`
	Assignee
	Agent  string        `json:"agent"`
	Model  string        `json:"model,omitempty"`
	Effort string        `json:"effort,omitempty"`
	Detour config.Detour `json:"detour,omitempty"`
	Commit oid.Hash      `json:"commit"`
	Nudge  bool          `json:"nudge,omitempty"`
	// Assignment is the story's when the prompt was written, and Inbox the last message that it could show.
	Assignment int         `json:"assignment,omitempty"`
	Inbox      messages.ID `json:"inbox,omitempty"`
	// LimitUSD is what the call may spend, if its agent takes a limit. No other call is given that money.
	LimitUSD float64 `json:"limit_usd,omitempty"`
}

// Call is an agent call, with its result once it has one.
type Call struct {
	Start
	Began  time.Time
	Result Result

	// used is what a running call has consumed, in a budget that Metered returned.
	used Cost
}

// Outcome says how an agent call ended.
type Outcome string

// The outcomes of a call.
const (
	// Replied means that the agent gave a report, whatever it says.
	Replied     Outcome = "replied"
	Failed      Outcome = "failed"
	TimedOut    Outcome = "timed-out"
	LoginFailed Outcome = "login-failed"
	// Forbidden means that the CLI refused what a story cannot do without, such as its commit.
	Forbidden Outcome = "forbidden"
	// RateLimited means too many requests for now, and PlanUsedUp that a
	// subscription's allowance is gone, usually for hours.
	RateLimited Outcome = "rate-limited"
	PlanUsedUp  Outcome = "plan-used-up"
	// Outage means that the model could not be reached, or that its stream
	// broke. SetupOutage means that the agent never started, because the
	// worktree's setup failed on a network error.
	Outage      Outcome = "outage"
	SetupOutage Outcome = "setup-outage"
	// Disconnected is a broken stream in an older journal, where it counted as a failure.
	Disconnected Outcome = "disconnected"
	// OutOfTurns means that the CLI stopped at a limit in the user's settings.
	OutOfTurns Outcome = "out-of-turns"
	// OverLimit means that the call was ended at the budget, or that its CLI
	// stopped at the share of the budget given to it.
	OverLimit Outcome = "over-limit"
	// Interrupted means that a signal or the driver's death ended the call.
	Interrupted Outcome = "interrupted"
)

// CutShort reports whether the call ended through no fault of the agent's.
// Such a call costs neither an attempt nor a retry.
func (o Outcome) CutShort() bool {
	return o.NeedsUser() || o.Limited() || o == Outage || o == SetupOutage || o == OverLimit || o == Interrupted
}

// NeedsUser reports whether the agent cannot work until the user changes its login or its settings.
func (o Outcome) NeedsUser() bool { return o == LoginFailed || o == Forbidden }

// Limited reports whether the agent will work again after a wait.
func (o Outcome) Limited() bool { return o == RateLimited || o == PlanUsedUp }

// Usage is what one call consumed.
type Usage struct {
	// CostUSD is nil where the agent gave no price, which is not the same as free.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// InputTokens counts fresh input and cache writes, and no cache reads.
	InputTokens     int64 `json:"input_tokens,omitempty"`
	OutputTokens    int64 `json:"output_tokens,omitempty"`
	CacheReadTokens int64 `json:"cache_read_tokens,omitempty"`
	// CacheWriteTokens is the part of InputTokens that was written to a cache.
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty"`
	// Model is the one that took most of the tokens, where the agent names it.
	Model string `json:"model,omitempty"`
	// PricedAs is the entry of the configuration's prices that gave the cost, if the agent did not.
	PricedAs string `json:"priced_as,omitempty"`
	// EstimatedUSD stands in for the cost that CostUSD leaves out.
	EstimatedUSD float64 `json:"estimated_cost_usd,omitempty"`
	// TokensEstimated means that the agent gave no counts, and these follow from the size of its output.
	TokensEstimated bool `json:"tokens_estimated,omitempty"`
	// Billing is empty unless the call was made on a subscription, and the user set no dollars.
	Billing Billing `json:"billing,omitempty"`
}

// Reported is true if the agent itself gave a cost or a count of tokens.
func (u Usage) Reported() bool { return u.CostUSD != nil || u.HasTokens() && !u.TokensEstimated }

// HasTokens reports whether any tokens were counted or estimated.
func (u Usage) HasTokens() bool {
	return u.InputTokens > 0 || u.OutputTokens > 0 || u.CacheReadTokens > 0
}

// Billing says how a call is paid for, where the sprint's budget has the default dollars.
type Billing string

const (
	// FlatRate means that a subscription covers the call. Its tokens count, and no dollars.
	FlatRate Billing = "flat-rate"
	// Metered means that a call on a subscription was charged all the same.
	Metered Billing = "metered"
)

// Reply is what came back from an agent.
type Reply struct {
	Outcome Outcome `json:"outcome"`
	// Detail says what went wrong, and the fix where one is known.
	Detail string `json:"detail,omitempty"`
	Report string `json:"report,omitempty"`
	Usage  Usage  `json:"usage,omitzero"`
	// Lost is what other attempts at the call consumed, on workers that a fleet gave up on.
	Lost []Usage `json:"lost_usage,omitempty"`
	// AtCap means that the call was OverLimit, and left too little of the budget to go on.
	AtCap bool `json:"at_cap,omitempty"`
	// RetryAt is when a rate limit lifts, a plan renews, or a call is made again in an outage.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Refused lists the tool calls that the agent's CLI did not allow.
	Refused []string `json:"refused_tools,omitempty"`
	// Conversation lets a later call carry on from this one.
	Conversation string          `json:"conversation,omitempty"`
	Elapsed      config.Duration `json:"elapsed,omitempty"`
}

// Result is an agent's reply, and what it left in its worktree.
type Result struct {
	Reply
	// Commit is where an implementer's branch stood at the end.
	Commit oid.Hash `json:"commit,omitempty"`
	// Draft is a commit on top of Commit that holds what an implementer left
	// uncommitted.
	Draft oid.Hash `json:"draft,omitempty"`
	// Notes tell of anything unusual: a stash, a half-done rebase, a failed setup.
	Notes    []string `json:"notes,omitempty"`
	Worktree string   `json:"worktree,omitempty"`
	// Outbox holds what the agent sent with `scrum send`.
	Outbox []messages.Draft `json:"outbox,omitempty"`
	// Artifacts are the files that it left as evidence, or nil.
	Artifacts *artifacts.Set `json:"artifacts,omitempty"`
	// Log is the path of the transcript.
	Log string `json:"log,omitempty"`
}
