package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/agents/process"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/outage"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	// The sizes of the excerpts of a check's output.
	failureExcerpt = 6 << 10
	passExcerpt    = 1 << 10
	// maxRuns ends the reruns of checks that delete their own worktree.
	maxRuns = 3
)

// errDeleted means that a worktree went while a command ran in it.
var errDeleted = errors.New("the worktree was deleted while it was in use")

// orDeleted names the cause of an error, if that is the loss of the worktree.
func (l *lease) orDeleted(err error) error {
	if l.Intact() {
		return err
	}
	return fmt.Errorf("%w: %w", errDeleted, err)
}

// Check implements job.Runner.
func (r *Runner) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	result, err := r.check(ctx, check)
	for runs := 1; errors.Is(err, errDeleted) && runs < maxRuns; runs++ {
		result, err = r.check(ctx, check)
	}
	if ctx.Err() != nil {
		return job.CheckResult{}, ctx.Err()
	}
	if errors.Is(err, errDeleted) && len(result.Checks) > 0 {
		last := &result.Checks[len(result.Checks)-1]
		last.Exit, last.Output = 1, fmt.Sprintf("The worktree, or its .git file, was deleted each of the %d times that this check ran.", maxRuns)
	} else if err != nil {
		return job.CheckResult{}, r.explain(fmt.Errorf("check %s: %w", check.Commit.Short(), err))
	}
	if _, failed := result.Checks.Failure(); failed {
		if err := r.diskFull(); err != nil {
			return job.CheckResult{}, err
		}
	}
	return result, nil
}

func (r *Runner) check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	need, err := r.setupNeedOfCheck(ctx, check)
	if err != nil {
		return job.CheckResult{}, err
	}
	result, staleSetup, err := r.checkOnce(ctx, check, need)
	if err != nil || !staleSetup || !result.Checks.Passed() {
		return result, err
	}
	// The setup may hold a copy of the code from before it was broken.
	need.borrows = false
	own, _, err := r.checkOnce(ctx, check, need)
	if failure, failed := own.Checks.Failure(); err == nil && failed && failure.Name == config.SetupCheck {
		if _, needsNetwork := outage.Detect(failure.Output); needsNetwork {
			result.ParentsSetup = true
			return result, nil
		}
	}
	return own, err
}

func (r *Runner) checkOnce(ctx context.Context, check job.Check, need setupNeed) (result job.CheckResult, staleSetup bool, err error) {
	isolation, err := r.isolationFor(check)
	if err != nil {
		result.NoIsolation = err.Error()
		if check.Isolation == job.IsolationRequired {
			return result, false, nil
		}
	}
	l, err := r.acquire(ctx, check.Commit, preference{use: forChecks, setup: need})
	if err != nil {
		return result, false, err
	}
	defer r.release(l)
	bounds, err := newBounds(check, isolation)
	if err != nil {
		return result, false, err
	}
	defer bounds.release()
	result.Checks, result.Tests, err = r.checkIn(ctx, l, check, need, bounds)
	if errors.Is(err, errTooLarge) {
		return job.CheckResult{Overgrown: true}, false, l.empty(ctx, forChecks, check.Commit)
	}
	if err == nil && check.Message != "" && result.Checks.Passed() {
		result.Message, err = l.ReadMessage()
	}
	result.Size = bounds.disk.largest(ctx, l.Dir)
	return result, l.staleSetup, err
}

func (r *Runner) checkIn(ctx context.Context, l *lease, check job.Check, need setupNeed, b bounds) (results pipeline.CheckResults, tests []job.TestResult, err error) {
	if err := os.MkdirAll(r.Logs, 0o755); err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp(r.Logs, "check-"+fileName(check.Label)+"-")
	if err != nil {
		return nil, nil, err
	}
	o := prepareOptions{use: forChecks, commit: check.Commit, branches: check.Branches, dir: dir, setup: need}
	prepare := r.prepare
	if need.borrows {
		prepare = r.prepareOnParentsSetup
	} else if check.ExpectFailure {
		l.bounds = b.forSetup()
	}
	ready, err := prepare(ctx, l, o)
	if err != nil {
		return nil, nil, l.orDeleted(err)
	}
	if ready.setup != nil {
		return pipeline.CheckResults{*ready.setup}, nil, nil
	}
	if check.Message != "" {
		if err := l.WriteMessage(check.Message); err != nil {
			return nil, nil, err
		}
	}
	l.bounds = b
	for i, one := range check.Checks {
		last, itemized, err := r.runCheck(ctx, l, check, one, filepath.Join(dir, fmt.Sprintf("%d-%s", i+1, fileName(one.Name))))
		results, tests = append(results, last), append(tests, itemized...)
		if err != nil || last.Exit != 0 && !slices.Contains(check.Optional, one.Name) {
			return results, tests, err
		}
	}
	return results, tests, nil
}

// runCheck runs one check, and again while it fails and has retries left.
func (r *Runner) runCheck(ctx context.Context, l *lease, run job.Check, check config.Check, dir string) (result pipeline.CheckResult, tests []job.TestResult, err error) {
	for try := 0; ; try++ {
		logs, failed := dir, result.FailedTests
		if try > 0 {
			logs = fmt.Sprintf("%s-retry-%d", dir, try)
		}
		if run.Itemize && check.Name == config.TestCheck {
			result, tests, err = r.runTests(ctx, l, check, run, logs)
		} else {
			result, _, err = r.shell(ctx, l, check, logs, process.DefaultLimit)
		}
		if try > 0 && result.Exit == 0 {
			result.Flaky, result.FailedTests = true, failed
		}
		if err != nil || result.Exit == 0 || try == run.Retries {
			return result, tests, err
		}
	}
}

// shell runs a check's command, or the setup's, in the worktree. It also returns
// how many bytes of the output its log leaves out.
func (r *Runner) shell(ctx context.Context, l *lease, check config.Check, dir string, output process.OutputLimit) (pipeline.CheckResult, int64, error) {
	return r.runShell(ctx, l, shellRun{check: check, dir: dir, output: output})
}

// shellRun is a run of a check.
type shellRun struct {
	check config.Check
	// script, if set, takes the place of the check's command, and env outranks the job's variables.
	script string
	env    []string
	// dir receives the log.
	dir    string
	output process.OutputLimit
}

func (r *Runner) runShell(ctx context.Context, l *lease, run shellRun) (pipeline.CheckResult, int64, error) {
	check, dir := run.check, run.dir
	limit, _ := r.timeLimit(l)
	var own, tempEnv []string
	if l.disk != nil {
		own, tempEnv = []string{l.disk.temp}, []string{"TMPDIR=" + l.disk.temp}
	}
	confined, err := r.confine(l, own...)
	if err != nil {
		return pipeline.CheckResult{}, 0, err
	}
	env := slices.Concat(l.env, run.env, tempEnv) // confine may have added to l.env
	running := filepath.Join(filepath.Dir(dir), runningFile)
	if err := os.Symlink(filepath.Base(dir), running); err != nil {
		return pipeline.CheckResult{}, 0, err
	}
	defer os.Remove(running)
	job.ReportStep(ctx, check, process.StdoutPath(dir))
	watched, stopWatching := l.disk.watch(ctx, l.Dir)
	exit, err := process.RunRepeatable(watched, process.Spec{
		Argv: []string{"sh", "-c", cmp.Or(run.script, check.Command)}, Dir: l.Dir, Env: env, Sandbox: confined,
		RunDir: dir, MergeOutput: true, Limit: run.output, Timeout: time.Duration(limit), Secrets: r.secrets.Load(),
	})
	overgrown := stopWatching()
	result := pipeline.CheckResult{Check: check, Exit: exit.Code, Log: process.StdoutPath(dir), Elapsed: config.Duration(exit.Elapsed)}
	switch {
	case ctx.Err() != nil:
		return result, exit.Cut, ctx.Err()
	case overgrown:
		return result, exit.Cut, errTooLarge
	case !l.Intact():
		return result, exit.Cut, errDeleted
	case err != nil:
		return result, exit.Cut, fmt.Errorf("run %s: %w", check.Name, err)
	case exit.Code != 0 && exit.Ending == process.TimedOut:
		result.Exit, result.TimedOut = job.TimeoutExit, true
	}
	err = r.excerpt(l, &result)
	return result, exit.Cut, err
}

// excerpt sets a result's Output from its log.
func (r *Runner) excerpt(l *lease, result *pipeline.CheckResult) (err error) {
	if result.Exit == 0 {
		result.Output, err = process.Excerpt(result.Log, passExcerpt)
		return err
	}
	result.Output, err = process.Excerpt(result.Log, failureExcerpt)
	result.Output += r.sandboxHint(result.Output)
	if result.TimedOut {
		limit, source := r.timeLimit(l)
		result.Output += fmt.Sprintf("\n[stopped after %s, the limit %s]\n", limit, source)
	}
	return err
}

// timeLimit returns how long a command may run, and where that comes from.
func (r *Runner) timeLimit(l *lease) (limit config.Duration, source string) {
	limit = r.Config.Timeouts.Check
	if l.timeout > 0 && (limit == 0 || l.timeout < limit) {
		return l.timeout, "for this run"
	}
	return limit, "in timeouts.check"
}

// fileName turns any text into a short name for a file.
func fileName(label string) string {
	name := strings.ReplaceAll(gitops.RefSafe(label), "/", "-")
	return text.Head(name, 80)
}
