package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/mergequeue"
	"github.com/scrum-cli/scrum/ceremonies/internal/session"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Loop manages one sprint's pull requests. It is safe for concurrent use.
// Where a method takes a story, no story means the sprint's own pull request.
type Loop struct {
	*session.Sprint
	Hub   *Hub
	Queue *mergequeue.Queue
	// Once stops the sprint where the loop would wait.
	Once bool
	// AllowedHead is the commit of a fork that the user has just allowed to run.
	AllowedHead gitops.Hash

	// noted holds the notes that the user has been shown.
	noted sync.Map
	// pushing is held while the sprint branch is compared with the remote and
	// pushed, and retiring while finished stories are looked for.
	pushing, retiring sync.Mutex
	// sharing guards shared, the last commit of the journal that was pushed.
	sharing sync.Mutex
	shared  gitops.Hash
}

// Attend takes the next step that a pull request needs, and waits for one if
// need be. It returns when the journal has moved on, to be called again for as
// long as the state awaits the pull request.
func (l *Loop) Attend(ctx context.Context, id backlog.StoryID) error {
	return l.retryWhileDown(ctx, func() error {
		state := l.Journal.State()
		pull, commit := state.Pull(id), subject(state, id)
		switch {
		case len(pull.Untriaged()) > 0:
			return l.triage(ctx, id)
		case pull.Number == 0 || pull.Offered != commit:
			return l.offer(ctx, id, commit)
		case len(pull.Unsettled()) > 0:
			return l.reply(ctx, id, pull.Unsettled())
		default:
			return l.watch(ctx, id, commit)
		}
	})
}

// subject is the commit that has to get through the pull request.
func subject(state sprints.State, id backlog.StoryID) gitops.Hash {
	if id == "" {
		return state.Tip
	}
	return state.Story(id).Round().Head
}

// retryWhileDown repeats a step while GitHub or the network is down.
func (l *Loop) retryWhileDown(ctx context.Context, step func() error) error {
	began := time.Now()
	for {
		err := step()
		if l.Once || !errors.Is(err, github.ErrUnavailable) && !errors.Is(err, gitops.ErrUnreachable) {
			return err
		}
		if err := l.pause(ctx, began, fmt.Sprintf("GitHub, which cannot be reached (%v)", err)); err != nil {
			return err
		}
	}
}

// pause waits for the next poll, or returns the stop that ends the waiting. With Once, it always stops.
func (l *Loop) pause(ctx context.Context, began time.Time, awaited string) error {
	if l.Once {
		return stopWaiting(awaited)
	}
	return l.awaitPoll(ctx, began, awaited)
}

func stopWaiting(awaited string) error {
	return &sprints.Stop{Cause: sprints.CausePullWaiting, Detail: "Nothing can be done now: it waits for " + awaited + "."}
}

// awaitGrace is pause for checks that may still start. No event would start
// another run when the grace period ends, so even Once waits for that.
func (l *Loop) awaitGrace(ctx context.Context, began time.Time, url string) error {
	return l.awaitPoll(ctx, began, lateChecks+", on "+url)
}

func (l *Loop) awaitPoll(ctx context.Context, began time.Time, awaited string) error {
	state, changed := l.Journal.Watch()
	config := state.Config.PR
	if time.Since(began) > time.Duration(config.Wait) {
		return stopWaiting(awaited)
	}
	l.noteOnce("Waiting for %s.", awaited)
	next := time.After(time.Duration(config.Poll))
	for version := state.Version; state.Stops.Halt() == nil; state, changed = l.Journal.Watch() {
		if state.Version > version {
			return sprints.ErrStale
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-next:
			return nil
		case <-changed:
		}
	}
	return state.Stops.Halt()
}

// noteOnce shows the user a note, unless it has been shown before.
func (l *Loop) noteOnce(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, again := l.noted.LoadOrStore(text, true); !again {
		l.Note.Printf("%s", text)
	}
}

// needsUser is the stop for what no change to the code can fix.
func needsUser(id backlog.StoryID, format string, args ...any) error {
	if id != "" {
		return &sprints.Stop{Cause: sprints.CauseStoryBlocked, Story: id, Detail: fmt.Sprintf(format, args...)}
	}
	return &sprints.Stop{Cause: sprints.CausePullNeedsUser, Detail: fmt.Sprintf(format, args...)}
}

// startRound counts a piece of work against the cap, and records the facts that
// begin it. Of two drivers that see the same feedback, only one gets past this.
func (l *Loop) startRound(ctx context.Context, id backlog.StoryID, name string, facts ...sprints.Fact) error {
	state := l.Journal.State()
	pull := state.Pull(id)
	if limit := state.Config.PR.MaxRounds; len(pull.Rounds) >= limit && !slices.Contains(pull.Rounds, name) {
		detail := fmt.Sprintf("%s has had %s of work (pr.max_rounds), and now needs another, for %s.", pull.URL, text.Count(len(pull.Rounds), "round"), name)
		return &sprints.Stop{Cause: sprints.CauseExhausted, Story: id, Role: roles.Triager, Detail: detail}
	}
	if pull.Number != 0 {
		facts = append([]sprints.Fact{sprints.PullRoundBegan{Story: id, Name: name}}, facts...)
	}
	if err := l.Journal.Record(ctx, facts...); err != nil {
		return err
	}
	return l.Share(ctx)
}

// key marks something that is posted, so that it is posted once. The sprint's
// start tells it from another sprint of the same name.
func key(state sprints.State, parts ...any) string {
	key := fmt.Sprintf("%s-%d", state.ID, state.Began.Unix())
	for _, part := range parts {
		key += "-" + gitops.RefSafe(fmt.Sprint(part))
	}
	return key
}

// Check has CI stand in for the sprint's checks on a story's commit, or on its merge.
func (l *Loop) Check(ctx context.Context, id backlog.StoryID, commit gitops.Hash) (results pipeline.CheckResults, err error) {
	err = l.retryWhileDown(ctx, func() error {
		results, err = l.awaitCI(ctx, id, commit)
		return err
	})
	return results, err
}

func (l *Loop) awaitCI(ctx context.Context, id backlog.StoryID, commit gitops.Hash) (pipeline.CheckResults, error) {
	step := l.Journal.State().Story(id).Step()
	for began := time.Now(); ; {
		state := l.Journal.State()
		if story := state.Story(id); story.Step() != step || state.Stops.Of(story.ID) != nil {
			return nil, sprints.ErrStale
		}
		o := localStateOf(state, id)
		if o.pull.Number == 0 || o.pull.Offered != commit {
			if err := l.offer(ctx, id, commit); err != nil {
				return nil, err
			}
			continue
		}
		pr, err := l.Hub.Snapshot(ctx, o.pull.Number)
		if err != nil {
			return nil, err
		}
		acted := false
		awaited := awaitedChecks(pr.Checks, o.graceOver)
		l.savePoll(pr, awaited)
		switch {
		case pr.State == github.StateClosed:
			acted, err = true, l.ended(ctx, id, commit, pr.PullRequest)
		case pr.Head.Commit != o.pull.Pushed:
			acted, err = l.followHead(ctx, id, commit)
		case pr.Checks.Verdict == github.Green && o.early(pr.Checks):
			acted, err = true, l.awaitGrace(ctx, began, pr.URL)
		case pr.Checks.Verdict == github.Failed, pr.Checks.Verdict == github.Green:
			return l.results(ctx, pr.Checks)
		case pr.Mergeability == github.Conflicting && step == pipeline.StepCheck:
			acted, err = l.mergeBase(ctx, id, pr)
		case awaited == "":
			return nil, noChecks(id, pr)
		}
		if err == nil && !acted {
			err = l.pause(ctx, began, cmp.Or(awaited, "CI")+", on "+pr.URL)
		}
		if err != nil {
			return nil, err
		}
	}
}

// results gives CI's finished checks the form of the sprint's own.
func (l *Loop) results(ctx context.Context, checks github.Checks) (pipeline.CheckResults, error) {
	var results pipeline.CheckResults
	for _, check := range slices.Concat(checks.In(github.Green), checks.In(github.Failed)) {
		result := pipeline.CheckResult{Check: config.Check{Name: l.Secrets.Redact(check.Name), Command: "CI: " + l.Secrets.Redact(check.URL)}}
		if check.State == github.Failed {
			excerpt, err := l.Hub.Excerpt(ctx, check)
			if err != nil && !errors.Is(err, github.ErrNotFound) {
				return nil, err
			}
			result.Exit, result.Output = 1, l.Secrets.Redact(excerpt)
		}
		results = append(results, result)
	}
	return results, nil
}
