package lane

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
)

// verify has the verifier run the product, with the mutation probe beside it.
func (l *Lane) verify(ctx context.Context, story *sprints.Story) error {
	probing, stopProbing := context.WithCancel(ctx)
	defer stopProbing()
	var (
		beside   conc.WaitGroup
		probed   []sprints.Fact
		probeErr error
	)
	beside.Go(func() { probed, probeErr = l.probe(probing, story) })

	review, err := l.verifier(ctx, story)
	if err != nil || !review.Passes() {
		stopProbing()
	}
	beside.Wait()
	switch {
	case err != nil:
		return err
	case !review.Passes():
		reason := "The verifier failed the story" + firstFailure(review) + ".\n\n" + review.Report
		return l.Journal.Record(ctx, reviewed(story, review), sendBack(story, pipeline.StepVerify, reason))
	case probeErr != nil:
		return probeErr
	default:
		return l.Journal.Record(ctx, append(probed, reviewed(story, review))...)
	}
}

func (l *Lane) verifier(ctx context.Context, story *sprints.Story) (pipeline.Review, error) {
	answer, err := l.Caller.Ask(ctx, caller.Question{Seat: seat(roles.Verifier, story), Task: templates.Verify})
	if err != nil {
		return pipeline.Review{}, err
	}
	review := pipeline.Review{
		Role: roles.Verifier, Verdict: answer.Verdict, Report: answer.Text,
		Rulings: report.Rulings(answer.Text, sprints.CriterionIDs(story)), Docs: docsRuling(answer.Text),
	}
	if answer.Verdict == verdicts.Inconclusive && firstFailure(review) == "" {
		return review, &sprints.Stop{Cause: sprints.CauseCouldNotRule, Story: story.ID, Role: roles.Verifier, Detail: answer.Prose}
	}
	return review, nil
}

func firstFailure(review pipeline.Review) string {
	for _, ruling := range review.Rulings {
		if ruling.Fails() {
			return " on " + string(ruling.Criterion)
		}
	}
	return ""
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

func (l *Lane) critic(ctx context.Context, story *sprints.Story) (pipeline.Review, error) {
	answer, err := l.Caller.Ask(ctx, caller.Question{Seat: seat(roles.Critic, story), Task: templates.Critique})
	review := pipeline.Review{Role: roles.Critic, Verdict: answer.Verdict, Report: answer.Text}
	review.Findings, review.Worst = report.Findings(answer.Text, answer.Line)
	return review, err
}

func (l *Lane) critique(ctx context.Context, story *sprints.Story) error {
	review, err := l.critic(ctx, story)
	if err != nil {
		return err
	}
	if review.Passes() {
		return l.Journal.Record(ctx, reviewed(story, review))
	}
	headline := fmt.Sprintf("The critic has a %s finding.", review.Worst)
	for _, finding := range review.Findings {
		if finding.Severity == review.Worst {
			headline = fmt.Sprintf("The critic has a %s finding: %s", review.Worst, templates.Line(finding.Text))
			break
		}
	}
	return l.Journal.Record(ctx, reviewed(story, review), sendBack(story, pipeline.StepCritique, headline+"\n\n"+review.Report))
}

// convene collects the panel's votes, and counts them.
func (l *Lane) convene(ctx context.Context, story *sprints.Story) error {
	if counted := count(story); counted != nil {
		return l.Journal.Record(ctx, counted...)
	}
	if l.Journal.State().ReviewModeOf(story) == config.LeanReview {
		return l.collectLeanVotes(ctx, story)
	}
	return l.collectVotes(ctx, story)
}

// cast records votes as they come, and with the last of them the count.
func (l *Lane) cast(ctx context.Context, id backlog.StoryID, votes sprints.Fact) error {
	return l.Journal.Decide(ctx, func(state sprints.State) ([]sprints.Fact, error) {
		after, err := state.After(votes)
		if err != nil {
			return nil, err
		}
		return append([]sprints.Fact{votes}, count(after.Story(id))...), nil
	})
}

// count returns the panel's ruling and what follows from it, or nil while a vote is missing.
func count(story *sprints.Story) []sprints.Fact {
	round := story.Round()
	if len(round.Votes()) < len(roles.Panel()) {
		return nil
	}
	tally := pipeline.Count(round.Votes())
	facts := []sprints.Fact{sprints.PanelRuled{Story: story.ID, Tally: tally}}
	switch tally.Verdict {
	case verdicts.Fail:
		facts = append(facts, sendBack(story, pipeline.StepPanel, round.Objections()))
	case verdicts.Escalate:
		facts = append(facts, sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseEscalated, Story: story.ID, Detail: round.Objections()}})
	case verdicts.Inconclusive:
		stop := sprints.Stop{Cause: sprints.CauseCouldNotRule, Story: story.ID, Detail: "No member of the panel had any confidence in its vote."}
		facts = append(facts, sprints.Blocked{Stop: stop})
	}
	return facts
}

// collectVotes asks the members who have yet to vote, all at once.
func (l *Lane) collectVotes(ctx context.Context, story *sprints.Story) error {
	var voters conc.WaitGroup
	errs := make([]error, len(roles.Panel()))
	for i, role := range roles.Panel() {
		if story.Round().Review(role) == nil {
			voters.Go(func() { errs[i] = l.vote(ctx, story, role) })
		}
	}
	voters.Wait()
	return gravest(errs)
}

func (l *Lane) collectLeanVotes(ctx context.Context, story *sprints.Story) error {
	voted, err := l.leanPanel(ctx, story)
	if err != nil {
		return err
	}
	return l.cast(ctx, story.ID, voted)
}

func (l *Lane) leanPanel(ctx context.Context, story *sprints.Story) (sprints.LeanVoted, error) {
	voted := sprints.LeanVoted{Story: story.ID}
	lacks := func(answer caller.Report) string {
		var err error
		if voted.Votes, err = report.Votes(answer.Parts...); err != nil {
			return err.Error()
		}
		return ""
	}
	answer, err := l.Caller.Ask(ctx, caller.Question{Seat: seat(roles.LeanPanel, story), Task: templates.VoteLean, Lacks: lacks})
	voted.Report = answer.Text
	return voted, err
}

func (l *Lane) vote(ctx context.Context, story *sprints.Story, role roles.Role) error {
	vote, err := l.voter(ctx, story, role)
	if err != nil {
		return err
	}
	return l.cast(ctx, story.ID, reviewed(story, vote))
}

func (l *Lane) voter(ctx context.Context, story *sprints.Story, role roles.Role) (pipeline.Review, error) {
	vote := pipeline.Review{Role: role}
	lacks := func(answer caller.Report) string {
		var err error
		if vote.Confidence, err = report.Confidence(answer.Text, answer.Line); err != nil {
			return "its closing line has no confidence between 0 and 1"
		}
		return ""
	}
	answer, err := l.Caller.Ask(ctx, caller.Question{Seat: seat(role, story), Task: templates.Vote, Lacks: lacks})
	vote.Verdict, vote.Report = answer.Verdict, answer.Text
	return vote, err
}

// gravest picks the error to report: one that is no stop before any that is.
func gravest(errs []error) error {
	var first error
	for _, err := range errs {
		if _, stop := errors.AsType[*sprints.Stop](err); err != nil && !stop {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func reviewed(story *sprints.Story, review pipeline.Review) sprints.Fact {
	return sprints.Reviewed{Story: story.ID, Review: review}
}
