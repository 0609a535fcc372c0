package pullrequest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Check has CI stand in for the sprint's checks on a story's commit, or on its merge.
func (l *Loop) Check(ctx context.Context, id backlog.StoryID, commit gitops.Hash) (results pipeline.CheckResults, err error) {
	err = l.patiently(ctx, func() error {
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
		o := outlookOf(state, id)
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
		acted, awaited := false, awaitedChecks(pr.Checks, o.graceOver)
		l.sight(pr, awaited)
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
