package lane

import (
	"context"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/repro"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// What is kept of a reproduction's output, in bytes, and of a dispute, in characters.
const (
	maxReproOutput = 2 << 10
	maxDispute     = 2000
)

// confirm runs the findings' reproductions on the commit under review, and notes in each what came of it.
func (l *Lane) confirm(ctx context.Context, story *sprints.Story, findings []verdicts.Finding) error {
	if !story.Round().Pipeline.RunsChecks() {
		return nil
	}
	for i := range findings {
		r := &findings[i].Repro
		if r.Command == "" {
			continue
		}
		r.Command = l.Journal.Paths().Relocate(r.Command)
		run, err := l.reproduce(ctx, story, r.Command)
		if err != nil {
			return err
		}
		r.Outcome, r.Output = repro.Outcome(r.Command, run), text.Tail(run.Output, maxReproOutput)
	}
	return nil
}

// retest runs the story's open reproductions on the commit that it has handed in.
func (l *Lane) retest(ctx context.Context, story *sprints.Story) (runs []pipeline.Retest, _ error) {
	open := story.OpenReproductions()
	disputes := report.Disputes(story.Round().Claim.Report, immutable.Map(open, func(r pipeline.Reproduction) string { return r.ID }))
	// Several voters may have given the same command.
	results := map[string]pipeline.CheckResult{}
	for _, r := range open {
		result, known := results[r.Repro.Command]
		if !known {
			var err error
			if result, err = l.reproduce(ctx, story, r.Repro.Command); err != nil {
				return nil, err
			}
			results[r.Repro.Command] = result
		}
		runs = append(runs, pipeline.Retest{
			ID: r.ID, Exit: result.Exit, Output: text.Tail(result.Output, maxReproOutput), Dispute: text.Clip(disputes[r.ID], maxDispute),
		})
	}
	return runs, nil
}

// reproduce runs a command on a clean checkout of the story's commit. The result is the setup's, if that failed.
func (l *Lane) reproduce(ctx context.Context, story *sprints.Story, command string) (pipeline.CheckResult, error) {
	commit := story.Round().Claim.Commit
	// No ref holds the claim's product tree, so it is made again.
	tree, err := product.Of(ctx, l.Repo, l.Journal.State(), commit)
	if err != nil {
		return pipeline.CheckResult{}, err
	}
	result, err := l.Caller.Try(ctx, caller.Subject{Story: story.ID, Product: tree, Parent: commit}, repro.Check(command))
	if err != nil {
		return pipeline.CheckResult{}, err
	}
	return result.Checks[len(result.Checks)-1], nil
}
