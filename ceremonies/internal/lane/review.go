package lane

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// review has one role judge the story's commit, with the mutation probe beside it where its step has one.
func (l *Lane) review(ctx context.Context, story *sprints.Story, role roles.Role) error {
	probing, stopProbing := context.WithCancel(ctx)
	defer stopProbing()
	var (
		beside   conc.WaitGroup
		probed   []sprints.Fact
		probeErr error
	)
	if story.Round().Pipeline.StepOf(role).Probe {
		beside.Go(func() { probed, probeErr = l.probe(probing, story) })
	}

	answer, err := l.ask(ctx, story, role)
	reviewed, single := answer.(sprints.Reviewed)
	failed := single && !reviewed.Review.Passes()
	if err != nil || failed {
		stopProbing()
	}
	beside.Wait()
	switch {
	case err != nil:
		return err
	case failed:
		return l.conclude(ctx, story, answer)
	case probeErr != nil:
		return probeErr
	default:
		return l.conclude(ctx, story, append(probed, answer)...)
	}
}

// ask calls a reviewer, and reads its report as the fact that records its verdicts.
func (l *Lane) ask(ctx context.Context, story *sprints.Story, role roles.Role) (sprints.Fact, error) {
	format := role.Profile().Review
	if format == "" {
		return nil, fmt.Errorf("%s needs a review by the %.60q, which this release does not know: upgrade scrum", story.ID, role)
	}
	lacks := func(answer caller.Report) string {
		_, lack := readReview(story, role, answer)
		return lack
	}
	answer, err := l.Caller.Ask(ctx, caller.Question{Assignee: assignee(role, story), Task: templates.Task(format), Lacks: lacks})
	if err != nil {
		return nil, err
	}
	fact, _ := readReview(story, role, answer)
	if reviewed, ok := fact.(sprints.Reviewed); ok && answer.Verdict == verdicts.Inconclusive && !slices.ContainsFunc(reviewed.Review.Rulings, verdicts.Ruling.Fails) {
		return nil, &sprints.Stop{Cause: sprints.CauseCouldNotRule, Story: story.ID, Role: role, Detail: answer.Prose}
	}
	return fact, nil
}

// readReview reads a report in its role's format, and says what it lacks.
func readReview(story *sprints.Story, role roles.Role, answer caller.Report) (_ sprints.Fact, lack string) {
	review := pipeline.Review{Role: role, Verdict: answer.Verdict, Report: answer.Text}
	switch role.Profile().Review {
	case roles.Rulings:
		review.Rulings = report.Rulings(answer.Text, sprints.CriterionIDs(story))
		review.Docs = docsRuling(answer.Text)
	case roles.Findings:
		review.Findings, review.Worst = report.Findings(answer.Text, answer.Line)
	case roles.Vote:
		var err error
		if review.Confidence, err = report.Confidence(answer.Text, answer.Line); err != nil {
			return nil, "its closing line has no confidence between 0 and 1"
		}
	case roles.Votes:
		votes, err := report.Votes(story.Round().Pipeline.Calls[role], answer.Parts...)
		if err != nil {
			return nil, err.Error()
		}
		return sprints.LeanVoted{Story: story.ID, Votes: votes, Report: answer.Text}, ""
	}
	if reviewed, found := story.ReviewedRound(); found && story.Round().Claim.Resolves != nil && review.Passes() {
		if earlier := reviewed.Review(role); earlier != nil {
			review = review.Including(*earlier)
		}
	}
	return sprints.Reviewed{Story: story.ID, Review: review}, ""
}

// docsRuling reads the verifier's line `- DOCS: UPDATED — evidence`.
func docsRuling(text string) verdicts.Ruling {
	for _, item := range report.Items(text, "DOCS") {
		for _, verdict := range []verdicts.Verdict{verdicts.DocsUpdated, verdicts.DocsNotNeeded, verdicts.DocsMissing} {
			if evidence, found := strings.CutPrefix(strings.TrimLeft(item, "*`"), string(verdict)); found {
				return verdicts.Ruling{Verdict: verdict, Evidence: strings.TrimLeft(evidence, "*`:—–- ")}
			}
		}
	}
	return verdicts.Ruling{}
}
