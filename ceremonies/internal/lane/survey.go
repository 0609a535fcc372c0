package lane

import (
	"context"
	"fmt"

	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/survey"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Survey takes all the steps on somebody's commit, and returns its round with their results.
// It sends nothing back. The proof and the reports stay in the journal, so a second survey
// is free. With pr.checks: remote, ci gives the results of the checks.
func (l *Lane) Survey(ctx context.Context, story *sprints.Story, ci func(context.Context, gitops.Hash) (pipeline.CheckResults, error)) (sprints.Round, error) {
	round := story.Round()
	green, known := l.Journal.State().Green(round.Claim.Product)
	var (
		found survey.Result
		err   error
	)
	switch rule, _ := round.Pipeline.Rule(pipeline.StepCheck); {
	case rule.Remote:
		found.Checks, err = ci(ctx, round.Head)
	case known && (round.Proof != nil || !round.Pipeline.Has(pipeline.StepProve)):
		found.Checks = green
	default:
		found, err = l.surveyHere(ctx, story)
	}
	if err != nil {
		return round, err
	}
	return l.ReviewSurveyed(ctx, story, found)
}

func (l *Lane) surveyHere(ctx context.Context, story *sprints.Story) (survey.Result, error) {
	jobs := func(ctx context.Context, check job.Check) (job.CheckResult, error) {
		commit, err := l.Repo.ReadCommit(ctx, check.Commit)
		if err != nil {
			return job.CheckResult{}, err
		}
		return l.Caller.Try(ctx, caller.Subject{Story: story.ID, Product: commit.Tree, Parent: commit.Hash, Known: check.Known.Titles}, check)
	}
	return survey.Run(ctx, survey.Request{
		Change: survey.ChangeOf(story), Repo: l.Repo, Config: l.Journal.State().Config, Pipeline: story.Round().Pipeline,
		Jobs: jobs, Secrets: l.Secrets, Note: l.Note,
	})
}

// ReviewSurveyed is the rest of Survey, once the program has taken its own steps.
// It calls all the reviewers at once, and they are shown the proof. Where one of them
// gives no verdict, the round beside the error has the reviews that did finish.
func (l *Lane) ReviewSurveyed(ctx context.Context, story *sprints.Story, found survey.Result) (sprints.Round, error) {
	if err := l.Journal.Record(ctx, surveyFacts(story, found)...); err != nil {
		return sprints.Round{}, err
	}
	story = l.Journal.State().Story(story.ID)
	round := story.Round()
	round.Checks = found.Checks
	callers := round.CallsFor(round.Ready()...)
	answers := make([]sprints.Fact, len(callers))
	var jobs []func() error
	for i, role := range callers {
		jobs = append(jobs, func() (err error) {
			answers[i], err = l.ask(ctx, story, role)
			return err
		})
	}
	err := runAll(jobs)
	for _, answer := range answers {
		switch f := answer.(type) {
		case sprints.Reviewed:
			round.Reviews = append(round.Reviews, f.Review)
		case sprints.LeanVoted:
			round.AddLeanVotes(f.Votes, f.Report)
		}
	}
	if tally, complete := round.Count(); complete || err == nil {
		round.Panel = &tally
	}
	return round, err
}

// surveyFacts returns nothing for a round that has its proof already.
func surveyFacts(story *sprints.Story, found survey.Result) []sprints.Fact {
	if story.Round().Proof != nil {
		return nil
	}
	facts := []sprints.Fact{sprints.Checked{Story: story.ID, Product: story.Round().Claim.Product, Results: found.Checks}}
	if found.Probe != nil {
		facts = append(facts, sprints.Probed{Story: story.ID, Probe: *found.Probe})
	}
	if found.Proof != nil {
		proof := *found.Proof
		for _, dropped := range found.Dropped {
			proof.Notes = append(proof.Notes, fmt.Sprintf("The check %q fails on the base too, and does not count.", dropped.Name))
		}
		facts = append(facts, sprints.Proved{Story: story.ID, Proof: proof})
	}
	return facts
}
