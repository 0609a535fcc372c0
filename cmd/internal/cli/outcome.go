package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/scrum-cli/scrum/ceremonies"
	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// outcome is how driving a sprint ended.
type outcome struct {
	state sprints.State
	err   error
}

// intent is what the user asked of a driver. Stopping short where they asked is success.
type intent struct {
	planOnly, once, dryRun bool
	// drive carries on after an answer, where that is not a plain resume.
	drive func() (sprints.State, error)
	// arrived tells of a driver that got where it was to go, if that is not the end of planning.
	arrived func(io.Writer, sprints.State, view.Commands)
	// project is the master plan that is being run, if any.
	project sprints.ID
}

func (a *app) driveWith(ctx context.Context, repo *gitops.Repository, asked intent) error {
	state, err := asked.drive()
	return a.finish(ctx, repo, outcome{state, err}, asked)
}

// consult puts a stop to the user at the terminal, and reports whether they lifted it.
func (a *app) consult(ctx context.Context, repo *gitops.Repository, state sprints.State, stop sprints.Stop) bool {
	if stop.Cause == sprints.CauseApproval {
		return a.askApproval(ctx, repo, state, stop)
	}
	return stop.Cause.NeedsAnswer() && a.interview(ctx, repo, state)
}

func (i intent) meant(stop sprints.Stop) bool {
	return i.once && stop.Cause == sprints.CausePullWaiting || i.dryRun && stop.Cause == sprints.CausePaused
}

// finish tells the user how a sprint ended, and prints the last line. At a
// terminal it first puts the sprint's questions, and drives on with the answers.
func (a *app) finish(ctx context.Context, repo *gitops.Repository, end outcome, asked intent) error {
	if asked.drive == nil {
		asked.drive = func() (sprints.State, error) {
			opts := ceremonies.ResumeOptions{PlanOnly: asked.planOnly, Pull: ceremonies.PullOptions{Once: asked.once}, Watcher: a.watcher()}
			return ceremonies.Resume(ctx, repo, end.state.ID, opts)
		}
	}
	if asked.arrived == nil {
		asked.arrived = a.printPlan
	}
	stop, stopped := errors.AsType[*sprints.Stop](end.err)
	for stopped && a.interactive && a.consult(ctx, repo, end.state, *stop) {
		end.state, end.err = asked.drive()
		stop, stopped = errors.AsType[*sprints.Stop](end.err)
	}
	commands := view.CommandsFor(ctx, repo, end.state.ID)
	commands.Project, a.receipt.about = asked.project, cmp.Or(end.state.ID, a.receipt.about)
	if plan := a.receipt.Plan; plan != nil {
		commands.PlanBudget = plan.BudgetUSD
	}

	switch state := end.state; {
	case stopped:
		printStops(a.stdout, state, *stop, commands)
		printBlockedLine(a.stdout, *stop)
		if !asked.meant(*stop) {
			return errReported
		}
	case end.err != nil && state.ID != "" && !state.Finished() && !refused(end.err):
		return fmt.Errorf("%w\nThe work of %s is kept. When that is mended: %s", end.err, state.ID, commands.Resume())
	case end.err != nil:
		return end.err
	case state.Closed() && state.Purpose != sprints.ForSprint:
		printPullSummary(a.stdout, state)
	case state.Closed():
		printSummary(a.stdout, state)
	default:
		asked.arrived(a.stdout, state, commands)
		printBlockedLine(a.stdout, sprints.Stop{Cause: sprints.CausePaused})
	}
	return nil
}

func printBlockedLine(w io.Writer, stop sprints.Stop) {
	fmt.Fprintf(w, "\nRESULT_scrum=BLOCKED reason=%s cause=%s\n", stop.Reason(), stop.Cause)
}

func printSummary(w io.Writer, state sprints.State) {
	audit, delivered := state.Audit(), state.Delivered()
	fmt.Fprintf(w, "\n%s is closed: %s\n\n", state.ID, templates.Line(state.Goal))
	table := newTable(w)
	for _, story := range state.Stories {
		how := templates.Count(len(story.Criteria), "criterion") + ", " + templates.Count(story.Attempts(), "attempt")
		if story.Dropped {
			how = "dropped"
		} else if completion := story.Completion(); completion != sprints.ByMerge {
			how += ", " + string(completion)
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", story.ID, templates.Clip(story.Title, 60), how)
	}
	_ = table.Flush()

	fmt.Fprintf(w, "\nAudit:  %s, in %s/audit.md\n", audit.Verdict, state.ID.Folder())
	for _, note := range audit.Notes() {
		fmt.Fprintf(w, "        %s\n", templates.Line(note))
	}
	fmt.Fprintf(w, "Cost:   %s, in %s\n", spending(state), sprints.Duration(state.Updated.Sub(state.Began)))
	fmt.Fprintf(w, "Branch: %s\nTag:    %s\n", state.Branch, state.ID.Tag())
	if state.Tagged != state.Tip {
		fmt.Fprintf(w, "        It stays at %s, before the pull request's fixes.\n", state.Tagged.Short())
	}
	if unread := unread(state); unread > 0 {
		fmt.Fprintf(w, "Inbox:  %s: see `scrum inbox`\n", templates.Count(unread, "message"))
	}
	for _, m := range state.Unheard() {
		fmt.Fprintf(w, "Note:   The %s never read your message %d: it had no further call.\n", m.To, m.ID)
	}
	for _, notice := range state.Notices {
		fmt.Fprintf(w, "Note:   %s\n", notice)
	}

	fmt.Fprintf(w, "\nTo read it:  git diff %s %s -- . ':!%s'\n", state.Base.Short(), state.ID.Tag(), state.ID.Folder())
	switch pull := state.Pull(""); {
	case pull.Outcome != "":
		printPull(w, pull)
	case state.BaseBranch != "":
		fmt.Fprintf(w, "To merge it: git merge %s   (on %s)\n", state.Branch, state.BaseBranch)
	default:
		fmt.Fprintf(w, "To merge it: git merge %s\n", state.Branch)
	}
	fmt.Fprintf(w, "\nRESULT_scrum=SPRINT_CLOSED N=%s stories=%d/%d audit=%s retro=%s/retro.md\n",
		state.ID.Short(), len(delivered), len(state.Stories), audit.Verdict, state.ID.Folder())
}

func (a *app) printPlan(w io.Writer, state sprints.State, commands view.Commands) {
	fmt.Fprintf(w, "\n%s is planned, and no code is written: %s\n\n", state.ID, templates.Line(state.Goal))
	table := newTable(w)
	for n, wave := range state.Waves() {
		for _, story := range wave {
			fmt.Fprintf(table, "  wave %d\t%s\t%s\n", n+1, story.ID, templates.Clip(story.Title, 60))
		}
	}
	_ = table.Flush()
	a.receipt.Estimate = new(state.Estimate())
	fmt.Fprintf(w, "\nCost so far: %s.\n", spending(state))
	printEstimate(w, state, *a.receipt.Estimate)
	for _, question := range state.Questions() {
		printStop(w, state, question, commands)
	}
	fmt.Fprintf(w, "\nTo read the plan: git show %s:%s/plan.md\nTo build it:      %s\n", state.Branch, state.ID.Folder(), commands.Resume())
}

// spending says what a sprint's agents have cost.
func spending(state sprints.State) string {
	text := spentOf(state.Spent(), state.Config.Budget)
	if over := state.Overshoot(); over != "" {
		text += ", " + over
	}
	return text
}

// spentOf sets a spend against its budget, and never shows an unpriced call as free.
func spentOf(spent sprints.Spend, budget sprints.Budget) string {
	calls := templates.Count(spent.Calls, "agent call")
	switch spent.Unpriced {
	case 0:
		return fmt.Sprintf("$%.2f of $%.2f for %s", spent.USD, budget.USD, calls)
	case spent.Calls:
		return fmt.Sprintf("unpriced, %d of %d tokens for %s", spent.Tokens, budget.Tokens, calls)
	default:
		return fmt.Sprintf("$%.2f of $%.2f for %s, of which %d had no price (%d tokens)", spent.USD, budget.USD, calls, spent.Unpriced, spent.Tokens)
	}
}

func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
}
