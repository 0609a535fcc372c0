package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/reports"
	"github.com/scrum-cli/scrum/cmd/internal/output"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// outcome is how driving a sprint ended.
type outcome struct {
	state sprints.State
	err   error
}

// driveOptions is what the user asked of a driver. Stopping short where they asked is success.
type driveOptions struct {
	planOnly, once, dryRun bool
	// drive carries on after an answer, where that is not a plain resume.
	drive func() (sprints.State, error)
	// onSuccess reports a driver that reached its target. The default prints the plan.
	onSuccess func(io.Writer, sprints.State, view.Commands)
	// project is the master plan that is being run, if any.
	project sprints.ID
}

// askAboutStop asks the user about a stop at the terminal, and reports whether they resolved it.
func (a *app) askAboutStop(ctx context.Context, repo *gitops.Repository, state sprints.State, stop sprints.Stop) bool {
	if stop.Cause == sprints.CauseApproval {
		return a.askApproval(ctx, repo, state, stop)
	}
	return stop.Cause.NeedsAnswer() && a.askQuestions(ctx, repo, state)
}

// requested reports whether the user asked for this stop.
func (o driveOptions) requested(stop sprints.Stop) bool {
	return o.once && stop.Cause == sprints.CausePullWaiting || o.dryRun && stop.Cause == sprints.CausePaused
}

// finish tells the user how a sprint ended, and sets the result for the last line. At a
// terminal it first asks the sprint's questions, and continues with the answers.
func (a *app) finish(ctx context.Context, repo *gitops.Repository, end outcome, asked driveOptions) error {
	if asked.drive == nil {
		asked.drive = func() (sprints.State, error) {
			opts := ceremonies.ResumeOptions{Target: sprints.Target{PlanOnly: asked.planOnly}, Pull: sprints.PullOptions{Once: asked.once}, Watcher: a.watcher()}
			return ceremonies.Resume(ctx, repo, end.state.ID, opts)
		}
	}
	if asked.onSuccess == nil {
		asked.onSuccess = a.printPlan
	}
	stop, stopped := errors.AsType[*sprints.Stop](end.err)
	for stopped && a.interactive && a.askAboutStop(ctx, repo, end.state, *stop) {
		end.state, end.err = asked.drive()
		stop, stopped = errors.AsType[*sprints.Stop](end.err)
	}
	commands := view.CommandsFor(ctx, repo, end.state.ID)
	commands.Project = asked.project
	a.receipt.about = cmp.Or(end.state.ID, a.receipt.about)
	if plan := a.receipt.Plan; plan != nil {
		commands.PlanBudget = plan.BudgetUSD
	}

	switch state := end.state; {
	case stopped:
		output.Stops(a.stdout, state, *stop, commands)
		a.setResult(blockedResult(*stop))
		if !asked.requested(*stop) {
			return errReported
		}
	case end.err != nil && repo.Deleted():
		return fmt.Errorf("the git directory %s was deleted while the sprint ran, and the sprint with it: restore it from a clone or a backup", repo.CommonDir)
	case end.err != nil && state.ID != "" && !state.Finished() && !sprints.IsRefusal(end.err):
		return fmt.Errorf("%w\nThe work of %s is kept. When that is fixed: %s", end.err, state.ID, commands.Resume())
	case end.err != nil:
		return end.err
	case state.Closed() && !state.IsSprint():
		output.PullSummary(a.stdout, state)
		pull := state.Pull("")
		a.setResult(fmt.Sprintf("PR_DONE pr=%d outcome=%s", pull.Number, pull.Outcome))
	case state.Closed():
		output.Summary(a.stdout, state, a.measured(reports.Summarize(ctx, repo, state)), inspect.ReadBranches(ctx, repo, state))
		a.setResult(fmt.Sprintf("SPRINT_CLOSED N=%s stories=%d/%d audit=%s retro=%s/retro.md",
			state.ID.Short(), len(state.Stories.Delivered()), len(state.Stories), state.Audit().Verdict, state.ID.Dir()))
	default:
		asked.onSuccess(a.stdout, state, commands)
		a.setResult(blockedResult(sprints.Stop{Cause: sprints.CausePaused}))
	}
	return nil
}

// measured returns a summary even if its diff could not be measured, and then says so.
func (a *app) measured(work summary.Summary, err error) summary.Summary {
	if err != nil {
		a.note("The summary lacks the changed files and the new dependencies: " + err.Error())
	}
	return work
}

// setResult sets the command's last line, which comes after a blank one.
func (a *app) setResult(result string) {
	fmt.Fprintln(a.stdout)
	a.receipt.Result = "RESULT_scrum=" + result
}

func blockedResult(stop sprints.Stop) string {
	return fmt.Sprintf("BLOCKED reason=%s cause=%s", stop.Reason(), stop.Cause)
}

func (a *app) printPlan(w io.Writer, state sprints.State, commands view.Commands) {
	fmt.Fprintf(w, "\n%s is planned, and no code is written: %s\n\n", state.ID, state.Title())
	table := output.NewTable(w)
	for n, wave := range state.Stories.Waves() {
		for _, story := range wave {
			fmt.Fprintf(table, "  wave %d\t%s\t%s\n", n+1, story.ID, text.Clip(story.Title, 60))
		}
	}
	_ = table.Flush()
	a.receipt.Estimate = new(estimate.Of(state))
	fmt.Fprintf(w, "\nCost so far: %s.\n", output.Spending(state))
	output.Estimate(w, state, *a.receipt.Estimate)
	for _, question := range state.Questions() {
		output.Stop(w, state, question, commands)
	}
	fmt.Fprintf(w, "\nTo read the plan: scrum show %s plan\nTo build it:      %s\n", state.ID.Short(), commands.Resume())
}

// watcher prints a line for each event, and at a terminal shows the board.
func (a *app) watcher() ceremonies.Watcher {
	printProgress := a.progressPrinter()
	return ceremonies.Watcher{Note: a.note, Base: a.baseQuestion(), Backlog: a.confirmBacklog, Event: func(event sprints.Event, state sprints.State) {
		a.showBoard(state)
		printProgress(event, state)
	}}
}

// progressPrinter only prints the lines.
func (a *app) progressPrinter() func(sprints.Event, sprints.State) {
	var progress view.Progress
	return func(event sprints.Event, state sprints.State) {
		for _, line := range progress.LogLines(event, state) {
			fmt.Fprintln(a.stderr, line)
		}
	}
}

func (a *app) note(text string) { fmt.Fprintln(a.stderr, text) }
