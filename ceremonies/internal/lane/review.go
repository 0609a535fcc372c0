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

// ask calls a reviewer, tries its reproductions, and returns the fact that records its
// verdicts. Until that is recorded the report stays in the journal, so asking again is free.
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
	reviews, _ := readReview(story, role, answer)
	if first := reviews[0]; answer.Verdict == verdicts.Inconclusive && !first.Worst.Blocks() && !slices.ContainsFunc(first.Rulings, verdicts.Ruling.Fails) {
		return nil, &sprints.Stop{Cause: sprints.CauseCouldNotRule, Story: story.ID, Role: role, Detail: answer.Prose}
	}
	for _, review := range reviews {
		if err := l.confirm(ctx, story, review.Findings); err != nil {
			return nil, err
		}
	}
	if format == roles.Votes {
		return sprints.LeanVoted{Story: story.ID, Votes: reviews, Report: answer.Text}, nil
	}
	return sprints.Reviewed{Story: story.ID, Review: withEarlier(story, reviews[0])}, nil
}

// readReview reads a report in its role's format, and says what it lacks. It
// returns one review, or each vote of a lean panel.
func readReview(story *sprints.Story, role roles.Role, answer caller.Report) (_ []pipeline.Review, lack string) {
	format := role.Profile().Review
	reviews := []pipeline.Review{{Role: role, Verdict: answer.Verdict, Report: answer.Text}}
	var err error
	switch format {
	case roles.Rulings:
		reviews[0].Rulings = report.Rulings(answer.Text, sprints.CriterionIDs(story))
		reviews[0].Docs = docsRuling(answer.Text)
	case roles.Vote:
		if reviews[0].Confidence, err = report.Confidence(answer.Text, answer.Line); err != nil {
			return nil, "its closing line has no confidence between 0 and 1"
		}
	case roles.Votes:
		if reviews, err = report.Votes(story.Round().Pipeline.Calls[role], answer.Parts...); err != nil {
			return nil, err.Error()
		}
	}
	against := slices.IndexFunc(reviews, func(r pipeline.Review) bool { return r.Verdict == verdicts.Fail })
	found := report.Findings(answer.Text, answer.Line, report.FindingOptions{
		TaggedOnly: format != roles.Findings, Repeat: hasReviewed(story, role), Failing: against >= 0,
	})
	if found.Unclear && len(answer.Parts) == 1 {
		return nil, "it fails the story or counts a serious finding, and lists its serious findings as fixed: give the one that still holds, or correct the verdict"
	}
	// A lean panel's findings are about no one aspect. They go with its first vote against the story, or else its first.
	holder := &reviews[max(against, 0)]
	holder.Findings, holder.Worst = found.Open, found.Worst
	return reviews, ""
}

// hasReviewed reports whether the role reviewed the story in an earlier round. All who cast votes count as one.
func hasReviewed(story *sprints.Story, role roles.Role) bool {
	own := func(review pipeline.Review) bool {
		return review.Role == role || role.CastsVotes() && review.Role.CastsVotes()
	}
	return slices.ContainsFunc(story.Earlier(), func(round sprints.Round) bool { return slices.ContainsFunc(round.Reviews, own) })
}

// withEarlier adds the same role's review of the story to a passing review of its resolution.
func withEarlier(story *sprints.Story, review pipeline.Review) pipeline.Review {
	if reviewed, found := story.ReviewedRound(); found && story.Round().Claim.Resolves != nil && review.Passes() {
		if earlier := reviewed.Review(review.Role); earlier != nil {
			return review.Including(*earlier)
		}
	}
	return review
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
