package pullrequest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// watch polls a pull request until it needs something, and does that.
func (l *Loop) watch(ctx context.Context, id backlog.StoryID, commit gitops.Hash) error {
	enqueued := false
	version := l.Journal.State().Version
	for began := time.Now(); ; {
		state := l.Journal.State()
		o := localStateOf(state, id)
		pr, err := l.Hub.Snapshot(ctx, o.pull.Number)
		if err != nil {
			return err
		}
		if l.Journal.State().Version > version {
			// The user may have added work that has to be in it before it is merged.
			return sprints.ErrStale
		}
		l.noteIgnoredAuthors(pr)
		enqueued = enqueued || pr.Queued

		need, awaited := next(pr, o)
		l.savePoll(pr, awaited)
		switch need {
		case toAwaitGrace:
			if err := l.awaitGrace(ctx, began, pr.URL); err != nil {
				return err
			}
			continue
		case toEnd:
			return l.ended(ctx, id, commit, pr.PullRequest)
		case toTriage:
			return l.takeFeedback(ctx, id, pr, o)
		case toMergeBase:
			if acted, err := l.mergeBase(ctx, id, pr); acted || err != nil {
				return err
			}
			awaited = "GitHub to see that the base is merged in"
		case toFollowHead:
			if acted, err := l.followHead(ctx, id, commit); acted || err != nil {
				return err
			}
		case toGiveUp:
			return l.giveUp(id, pr, o)
		case toClear:
			if awaited, err = l.clear(ctx, id, commit, pr, &enqueued); awaited == "" || err != nil {
				return err
			}
		}
		if need != toWait {
			l.savePoll(pr, awaited)
		}
		if err := l.pause(ctx, began, awaited+", on "+pr.URL); err != nil {
			return err
		}
	}
}

func localStateOf(state sprints.State, id backlog.StoryID) localState {
	pull := state.Pull(id)
	return localState{
		pull: pull, graceOver: time.Since(pull.PushedAt) > time.Duration(state.Config.PR.Grace),
		ownQueue: id != "", heedReviews: !state.IsSprint(),
	}
}

func (l *Loop) noteIgnoredAuthors(pr github.Snapshot) {
	for _, item := range pr.Feedback {
		if !item.Author.MaySteer && !item.Ours {
			l.noteOnce("What %s wrote on #%d reaches no agent: only people with write access, and the bots in pr.bots, can steer one.", item.Author.Login, pr.Number)
		}
	}
}

func (l *Loop) giveUp(id backlog.StoryID, pr github.Snapshot, o localState) error {
	check := pr.Checks.In(github.Failed)[0]
	why := ""
	for _, item := range o.pull.Feedback {
		if item.Key == checkKey(pr, check) && item.Triage.Text != "" {
			why = " The triage found: " + item.Triage.Text + "\n"
		}
	}
	return needsUser(id, "The check %q fails on %s, and the sprint has no fix in progress.%s Rerun it, or push a fix to the pull request: %s", check.Name, pr.URL, why, check.URL)
}

// clear lets through a commit that is green and approved, and merges it if the
// user asked for that. It returns what it still waits for.
func (l *Loop) clear(ctx context.Context, id backlog.StoryID, commit gitops.Hash, pr github.Snapshot, enqueued *bool) (awaited string, err error) {
	state := l.Journal.State()
	cleared := sprints.PullCleared{Story: id, Commit: commit, Outcome: sprints.PullReady}
	if pr.Checks.Verdict == github.NoneYet {
		if state.Config.ChecksRemotely() {
			return "", noChecks(id, pr)
		}
		if had, err := l.hadCI(ctx, state.Pull(id)); had || err != nil {
			return "CI, which ran on an earlier commit and has not started on this one (a push with Actions' GITHUB_TOKEN starts no workflow)", err
		}
		if acted, err := l.checkLocally(ctx, pr); acted || err != nil {
			return "", err
		}
		cleared.Note = "No CI reported on it."
	}
	if id == "" && state.IsSprint() {
		if acted, err := l.tryBase(ctx, pr); acted || err != nil {
			return "", err
		}
	}
	if id != "" || state.Delivery.Merge == "" {
		return "", l.Journal.Record(ctx, cleared)
	}
	return l.merge(ctx, cleared, pr, enqueued)
}

// hadCI reports whether any check has reported on an earlier head.
func (l *Loop) hadCI(ctx context.Context, pull sprints.Pull) (bool, error) {
	for _, head := range pull.Earlier {
		if checks, err := l.Hub.Checks(ctx, head, nil); err != nil || len(checks.All) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// merge asks GitHub to merge the commit that was cleared. It returns what it still waits for.
func (l *Loop) merge(ctx context.Context, cleared sprints.PullCleared, pr github.Snapshot, enqueued *bool) (awaited string, err error) {
	if *enqueued {
		// It also leaves the queue by being merged, which may have happened as the snapshot was read.
		if now, err := l.Hub.Pull(ctx, pr.Number); err != nil || now.State != github.StateOpen {
			return "GitHub's merge queue", err
		}
		return "", needsUser("", "GitHub's merge queue dropped %s. Its page says why; resuming puts it in the queue again.", pr.URL)
	}
	delivery := l.Journal.State().Delivery
	if pr.Base.Name != delivery.Target {
		return "", needsUser("", "%s now goes into %s, and --merge was given for %s. Point it back, or give --merge again.", pr.URL, pr.Base.Name, delivery.Target)
	}
	method, err := mergeMethod(delivery.Merge, pr.Rules)
	if err != nil {
		return "", err
	}
	if err := l.Share(ctx); err != nil {
		return "", err
	}
	result, err := l.Hub.Merge(ctx, pr.Number, cleared.Commit, method)
	switch {
	case err != nil:
		return "", err
	case result.Outcome == github.Merged:
		cleared.Outcome = sprints.PullMerged
		cleared.Note = strings.TrimSpace(fmt.Sprintf("It is on %s as %s. %s", pr.Base.Name, result.Commit.Short(), cleared.Note))
		return "", l.Journal.Record(ctx, cleared)
	case result.Outcome == github.NotMergeable:
		return "", needsUser("", "GitHub refuses to merge %s: %s", pr.URL, result.Reason)
	case result.Outcome == github.Enqueued:
		*enqueued = true
		return "GitHub's merge queue", nil
	default:
		return "GitHub to take the merge", nil
	}
}

func noChecks(id backlog.StoryID, pr github.Snapshot) error {
	return needsUser(id, "No check has reported on %s, and with pr.checks: remote nothing else tests it. Have CI run on pull requests into %s.", pr.URL, pr.Base.Name)
}

// ended records, as it is, a pull request that somebody merged or closed.
func (l *Loop) ended(ctx context.Context, id backlog.StoryID, commit gitops.Hash, pr github.PullRequest) error {
	pull := l.Journal.State().Pull(id)
	if pr.Head.Commit == commit {
		// A driver may have died between its push and the record of it.
		pull.Offered, pull.Pushed = commit, commit
	}
	switch {
	case pr.State == github.StateClosed && id == "":
		return &sprints.Stop{Cause: sprints.CausePullClosed, Detail: pr.URL + " was closed without a merge."}
	case pr.State == github.StateClosed:
		stop := sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: id, Detail: pr.URL + " was closed without a merge. A retry opens another."}
		return l.Journal.Record(ctx, sprints.PullRetired{Story: id}, sprints.Blocked{Stop: stop})
	case id != "" && pull.Offered != commit:
		// What was merged is adopted from the sprint branch, and the newer work gets a pull request of its own.
		return l.Journal.Record(ctx, sprints.PullRetired{Story: id, Merged: mergedBy(pr)})
	}
	note := mergedBy(pr) + "."
	if pr.Head.Commit != pull.Pushed {
		note += fmt.Sprintf(" Its head was %s and not %s, so it had commits that scrum never checked.", pr.Head.Commit.Short(), pull.Pushed.Short())
	}
	if pull.Offered != commit {
		note += fmt.Sprintf(" The later fixes, up to %s, were never pushed and are not in that merge.", commit.Short())
	}
	return l.Journal.Record(ctx, sprints.PullCleared{Story: id, Commit: commit, Outcome: sprints.PullMerged, Note: note})
}

func mergedBy(pr github.PullRequest) string {
	return fmt.Sprintf("%s merged #%d into %s on GitHub, as %s", pr.MergedBy, pr.Number, pr.Base.Name, pr.MergeCommit.Short())
}

// savePoll keeps a snapshot for inspect.ReadWatcher. The work goes on even if it cannot.
func (l *Loop) savePoll(pr github.Snapshot, awaited string) {
	seen := inspect.Poll{
		At: time.Now().UTC(), State: pr.State, Head: pr.Head.Commit, Mergeability: pr.Mergeability, Approval: pr.Approval.Verdict,
		Checks: []inspect.PolledCheck{}, Awaited: l.Secrets.Redact(awaited),
	}
	for _, check := range pr.Checks.All {
		seen.Checks = append(seen.Checks, inspect.PolledCheck{Name: l.Secrets.Redact(check.Name), State: check.State, Required: check.Required})
	}
	for _, name := range pr.Checks.Missing {
		seen.Checks = append(seen.Checks, inspect.PolledCheck{Name: name, State: github.NoneYet, Required: true})
	}
	if err := jsonfile.Write(journal.PollPath(l.Repo, l.Journal.ID(), pr.Number), seen); err != nil {
		l.noteOnce("`scrum watcher-state` will be out of date: %v", err)
	}
}

// need is what a pull request calls for.
type need int

const (
	toWait need = iota
	// toAwaitGrace is a wait that ends by itself, with the grace period.
	toAwaitGrace
	toEnd
	toFollowHead
	toTriage
	toMergeBase
	// toGiveUp is for checks that stay red with nothing left to fix.
	toGiveUp
	toClear
)

// localState is what the sprint knows beside what GitHub shows.
type localState struct {
	pull sprints.Pull
	// graceOver means that CI has had its time to show that it exists.
	graceOver bool
	// ownQueue means that the sprint's merge queue, and not GitHub, handles a base that moved.
	ownQueue bool
	// heedReviews means that the findings of `scrum pr review` are feedback too.
	heedReviews bool
}

// next decides what a pull request needs, and what it waits for. It does no I/O.
func next(pr github.Snapshot, o localState) (need, string) {
	checks := pr.Checks
	running := len(checks.In(github.Pending)) > 0
	switch {
	case pr.State != github.StateOpen:
		return toEnd, ""
	case pr.Head.Commit != o.pull.Pushed:
		return toFollowHead, "GitHub to show the new head"
	case len(o.newComments(pr)) > 0, !running && len(o.newFailures(pr)) > 0:
		return toTriage, ""
	case pr.Mergeability == github.Conflicting, pr.Mergeability == github.Behind && !o.ownQueue:
		// This comes before any wait for checks: a conflict keeps them from starting.
		return toMergeBase, ""
	case !running && checks.Verdict == github.Failed:
		return toGiveUp, ""
	}
	if awaited := o.awaited(pr); awaited != "" {
		return toWait, awaited
	}
	if o.early(checks) {
		return toAwaitGrace, lateChecks
	}
	return toClear, ""
}

func (o localState) awaited(pr github.Snapshot) string {
	if awaited := awaitedChecks(pr.Checks, o.graceOver); awaited != "" {
		return awaited
	}
	switch {
	case pr.Approval.Verdict == github.ChangesRequested:
		return "a new review by " + strings.Join(logins(pr.Approval.Objectors), ", ")
	case pr.Approval.Verdict != github.Approved:
		return "an approval"
	case pr.Queued:
		return "GitHub's merge queue"
	case pr.Draft:
		return "someone to mark the draft as ready"
	case pr.Mergeability == github.Computing:
		return "GitHub to work out whether it can be merged"
	case pr.Mergeability == github.Blocked:
		return "a rule of the repository to be met, such as that every conversation is resolved"
	default:
		return ""
	}
}

const lateChecks = "any check that is slow to start"

// early reports whether green may only mean that a quick check has reported
// before the others have started. Required names settle that, where there are any.
func (o localState) early(checks github.Checks) bool {
	return !o.graceOver && !slices.ContainsFunc(checks.All, func(check github.Check) bool { return check.Required })
}

// awaitedChecks says what is still awaited from CI, or "".
func awaitedChecks(checks github.Checks, graceOver bool) string {
	switch pending, person := checks.In(github.Pending), checks.In(github.NeedsPerson); {
	case len(pending) > 0:
		return "CI"
	case len(person) > 0:
		return fmt.Sprintf("someone to approve or rerun the check %q, which is %s", person[0].Name, person[0].Detail)
	case len(checks.Missing) > 0:
		return "the required checks " + strings.Join(checks.Missing, ", ") + ", which have not started"
	case checks.Verdict == github.NoneYet && !graceOver:
		return "CI to start"
	case checks.Verdict == github.Pending:
		return "CI"
	default:
		return ""
	}
}

// newComments lists what is new from those who may steer an agent.
func (o localState) newComments(pr github.Snapshot) []github.Feedback {
	var items []github.Feedback
	// A reply does not reopen a thread, so one that scrum has answered stays open to objections.
	answered := map[int64]bool{}
	for _, item := range pr.Feedback {
		heeded := item.Author.MaySteer && !item.Ours || item.Ours && o.heedReviews && isReviewFinding(item)
		settled := item.Resolved && !answered[item.Root] || item.Review == github.ReviewApproved || item.Review == github.ReviewDismissed
		if heeded && !settled && strings.TrimSpace(item.Body) != "" && !o.pull.Knows(item.Key) {
			items = append(items, item)
		}
		answered[item.Root] = answered[item.Root] || item.Ours && item.ID != item.Root
	}
	return items
}

// newFailures lists the failed checks that have not been looked at on this head.
func (o localState) newFailures(pr github.Snapshot) []github.Check {
	return slices.DeleteFunc(pr.Checks.In(github.Failed), func(check github.Check) bool { return o.pull.Knows(checkKey(pr, check)) })
}

func checkKey(pr github.Snapshot, check github.Check) string {
	return fmt.Sprintf("check-%s-%s", pr.Head.Commit.Short(), check.Name)
}

func logins(reviews []github.ReviewerVerdict) []string {
	return immutable.Map(reviews, func(review github.ReviewerVerdict) string { return review.Login })
}
