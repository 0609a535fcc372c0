// Package job is the interface between deciding and doing. An agent call or a
// run of checks is a job: a commit goes in, and a result comes out. Ceremonies
// know only Runner, and a job never writes the journal.
package job

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Runner does jobs, each in a worktree and a repository of its own. It is safe for concurrent use.
//
// An error means that the job could not be done or its result not be kept, as
// on a full disk. An agent or a check that fails is a result.
type Runner interface {
	// Call runs an agent. When ctx ends, the agent is stopped, its work is
	// saved, and the result says that it was interrupted.
	Call(ctx context.Context, call Call) (calls.Result, error)

	// Collect returns what became of a call that an earlier driver started
	// and never recorded: its whole result if it finished, and otherwise an
	// interrupted one with the work and the usage that could be saved. It
	// can be repeated. Except on a Fleet, a new driver calls it before any other job.
	Collect(ctx context.Context, id calls.ID) (calls.Result, error)

	// Check runs checks in order until one fails, in a worktree that no agent
	// is given. When ctx ends, it returns the context's error.
	Check(ctx context.Context, check Check) (CheckResult, error)
}

// Call asks an agent to play a role once.
type Call struct {
	ID     calls.ID
	Sprint sprints.ID
	// Story is empty for a sprint-wide role.
	Story  backlog.StoryID
	Role   roles.Role
	Agent  config.Agent
	Commit sprints.Hash
	Prompt string
	// Nudge means that only a missing verdict is asked for.
	Nudge bool

	// Branch is set for an agent whose work is kept. It exists in the call's own
	// repository, and starts at Commit. Any other agent gets a detached
	// checkout, and what it writes is thrown away.
	Branch string
	// Draft is an earlier result's Draft, whose changes are put back into the
	// worktree, uncommitted.
	Draft sprints.Hash

	Branches
	// Cited are other commits that the prompt may name. A runner in another clone brings them there.
	Cited []sprints.Hash

	// InstructionBase, if set, is the commit whose instruction files an agent
	// without a Branch is given, so that no change instructs its own judges.
	InstructionBase sprints.Hash
	// Deny are the project's rules for the agent's CLI, from agents.DenyRules.
	Deny []string

	// Resume is a conversation to carry on, where that is possible.
	Resume *Resume
	// LimitUSD is what the call may spend, for a CLI that takes such a limit.
	LimitUSD float64
	// DefaultUSD means that the user set no budget in dollars, so that a call
	// which a subscription covers takes no limit, and says so in its usage.
	DefaultUSD bool
	// Allowance, if set, bounds a call that can outlive its driver.
	Allowance *calls.Allowance
}

// Resume names an earlier call's conversation and the worktree that it ran in.
type Resume struct {
	Conversation string
	Worktree     string
	// Prompt replaces the call's own where the conversation is resumed, and
	// leaves out what the agent already knows.
	Prompt string
	// Wait has the call wait for the worktree while another job has it. Otherwise it starts afresh in another.
	Wait bool
}

// Check asks for checks to be run on a commit.
type Check struct {
	// Label says what the run is for, and becomes part of its logs' names.
	Label  string
	Commit sprints.Hash
	Branches
	Checks config.Checks
	// Message, if set, is written to the repository's COMMIT_EDITMSG before the checks run.
	Message string `json:",omitempty"`
	// Retries is how often a failed check is run again.
	Retries int
	// Optional names the checks whose failure does not end the run.
	Optional []string `json:",omitempty"`
	// Known says which failing tests do not fail the test check. It needs Itemize.
	Known KnownFailures `json:",omitzero"`
	// Itemize asks for the results of single tests.
	Itemize bool
	// Only, if set, has the test check run these tests of an earlier result, and as
	// few others as its runner allows. That may be all. It needs Itemize.
	Only []TestResult `json:",omitempty"`
	// ExpectFailure is for a commit that breaks its parent on purpose. It runs on
	// the parent's workspace.setup. If it passes there, it runs again on a setup
	// of its own, which is isolated and bounded too, unless that needs the network.
	// Every other result comes from a setup that was made afresh from the commit's own files.
	ExpectFailure bool
	// Timeout bounds each check, if it is not zero and less than timeouts.check.
	Timeout config.Duration
	// MaxGrowth, if not zero, bounds the bytes that the checks add to their
	// worktree and to a TMPDIR of their own.
	MaxGrowth int64
	// Isolation does not apply to the setup of sound code, which keeps the network.
	Isolation Isolation
	// Alone means that no other check of the sprint may run meanwhile. Whoever
	// calls the Runner sees to that, since a fleet's workers know nothing of each other.
	Alone bool
}

// Isolation says whether checks are cut off from all that they do not start
// themselves: the network, and the machine's services and temporary files.
type Isolation string

// The kinds of isolation, besides none.
const (
	// IsolationPreferred runs the checks as usual on a machine that cannot isolate them.
	IsolationPreferred Isolation = "preferred"
	// IsolationRequired runs nothing on such a machine.
	IsolationRequired Isolation = "required"
)

// TimeoutExit is the exit status of a check that timed out, as it is of timeout(1).
const TimeoutExit = 124

// CheckResult is how a run of checks ended.
type CheckResult struct {
	Checks pipeline.CheckResults
	// Tests are the single tests of the test check, where they were asked for
	// and its runner reports them.
	Tests []TestResult
	// Message is the check's Message as the checks left it.
	Message string `json:",omitempty"`
	// NoIsolation says why the machine cannot give the isolation that was asked for.
	NoIsolation string
	// ParentsSetup means that the checks passed on the parent's setup, and that their own needs the network.
	ParentsSetup bool
	// Size is the most bytes that the worktree and TMPDIR were seen to hold. It
	// is measured where an Isolation was asked for.
	Size int64
	// Overgrown means that the checks were stopped at MaxGrowth, and have no results.
	Overgrown bool
}

// Branches are those that a job's repository has under their own names, wherever
// the job is done. A runner in another clone brings their commits there.
type Branches struct {
	// Trunk is the sprint's branch, which stands at Tip.
	Trunk string
	Tip   sprints.Hash
	// BaseBranch, if the sprint was started from one, stood at Base when the sprint last
	// took from it. Tip reaches Base, unless it is Pinned.
	BaseBranch string
	Base       sprints.Hash
	// Pinned puts BaseBranch at Base even where the user's has moved on. The call cites that commit.
	Pinned bool `json:",omitempty"`
}

// BranchesOf returns a sprint's branches.
func BranchesOf(state sprints.State) Branches {
	if state.IsReview() {
		// A review writes no code, and has no branch.
		return Branches{Tip: state.Tip}
	}
	return Branches{Trunk: state.Branch, Tip: state.Tip, BaseBranch: state.BaseBranch, Base: state.DiffBase()}
}

type meterKey struct{}

var errAtCap = errors.New("the budget is used up")

// Metered runs a Runner's Call or Collect, and ends it once atCap is true of what
// its attempts have consumed. The result is then over the limit, unless the agent had finished.
func Metered(ctx context.Context, atCap func(attempts []calls.Usage) bool, run func(context.Context) (calls.Result, error)) (calls.Result, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	result, err := run(context.WithValue(ctx, meterKey{}, func(attempts []calls.Usage) {
		if atCap(attempts) {
			end(errAtCap)
		}
	}))
	// Some CLIs answer the signal with an error of their own.
	ended := result.Outcome == calls.Interrupted || result.Outcome == calls.Failed
	if ended && errors.Is(context.Cause(ctx), errAtCap) {
		result.Outcome, result.Detail = calls.OverLimit, "ended because "+errAtCap.Error()
	}
	return result, err
}

// ReportUsage is how a Runner tells Metered what a call's attempts have consumed
// so far. It does so at least every second while an agent runs, changed or not.
func ReportUsage(ctx context.Context, attempts ...calls.Usage) {
	if report, ok := ctx.Value(meterKey{}).(func([]calls.Usage)); ok {
		report(attempts)
	}
}

type stepKey struct{}

// WatchSteps returns a context with which a local Runner tells of each check, and
// of the setup, as it starts. The log is the file that the command writes to.
func WatchSteps(ctx context.Context, started func(step config.Check, log string)) context.Context {
	return context.WithValue(ctx, stepKey{}, started)
}

// ReportStep is how a Runner tells WatchSteps.
func ReportStep(ctx context.Context, step config.Check, log string) {
	if started, ok := ctx.Value(stepKey{}).(func(config.Check, string)); ok {
		started(step, log)
	}
}
