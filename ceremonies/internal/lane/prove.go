package lane

import (
	"context"
	"slices"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/ceremonies/internal/caller"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/templates"
)

// prove runs the guards and the fail-first proof, after the tech lead has
// ruled on any test that the implementer asks to change.
func (l *Lane) prove(ctx context.Context, story *sprints.Story) error {
	round := story.Round()
	if requests := render.Requests(story); len(requests) > 0 && round.Declaration == nil && !story.Revision {
		return l.declare(ctx, story, requests)
	}
	if rule, _ := round.Pipeline.Rule(pipeline.StepProve); rule.Remote {
		unproved := pipeline.Proof{Strength: pipeline.ProofUnproved, Notes: []string{"The checks run only in CI, so neither the guards nor fail-first ran. Look closely at the tests."}}
		unproved.Criteria = immutable.Map(round.Claim.Tests, unproved.Measured)
		return l.conclude(ctx, story, sprints.Proved{Story: story.ID, Proof: unproved})
	}
	if story.Amends() {
		return l.proveAmendment(ctx, story)
	}
	result, err := l.prover(story).Prove(ctx, proofStory(story, *round.Claim))
	if err != nil {
		return err
	}
	return l.conclude(ctx, story, sprints.Proved{Story: story.ID, Proof: result})
}

func (l *Lane) declare(ctx context.Context, story *sprints.Story, requests []string) error {
	answer, err := l.Caller.Ask(ctx, caller.Question{Assignee: assignee(roles.TechLead, story), Task: templates.Declare})
	if err != nil {
		return err
	}
	declaration := pipeline.Declaration{Requests: requests, Granted: report.List(answer.Fields["changes"]), Report: answer.Prose}
	return l.conclude(ctx, story, sprints.ChangesDeclared{Story: story.ID, Declaration: declaration})
}

// probe breaks the story's code on purpose. It returns no fact where the probe is off.
func (l *Lane) probe(ctx context.Context, story *sprints.Story) ([]sprints.Fact, error) {
	if l.Journal.State().Config.Proof.Mutants == 0 || story.Round().Probe != nil {
		return nil, nil
	}
	probe, err := l.prover(story).Probe(ctx, proofStory(story, *story.Round().Claim))
	if err != nil {
		return nil, err
	}
	for i := range probe.Mutants {
		probe.Mutants[i].Change = l.Secrets.Redact(probe.Mutants[i].Change)
	}
	return []sprints.Fact{sprints.Probed{Story: story.ID, Probe: probe}}, nil
}

func (l *Lane) prover(story *sprints.Story) proof.Prover {
	state := l.Journal.State()
	check := func(ctx context.Context, tree gitops.Hash, check job.Check) (job.CheckResult, error) {
		tree, err := product.Of(ctx, l.Repo, state, tree)
		if err != nil {
			return job.CheckResult{}, err
		}
		return l.Caller.Try(ctx, caller.Subject{Story: story.ID, Product: tree, Parent: story.Round().Head}, check)
	}
	return proof.Prover{Repo: l.Repo, Config: state.Config, Record: state.Rules.RecordPaths(state.ID), Check: check}
}

func proofStory(story *sprints.Story, claim pipeline.Claim) proof.Story {
	first := len(story.Landings()) == 0
	return proof.Story{
		Base: claim.Base, Commit: claim.Commit, Kind: story.Kind, FirstLanding: first, BaseRed: story.FixesBase && first,
		Files: story.Design.Files, Declared: slices.Concat(story.Design.Changes, claim.Conflicts), Named: story.Design.Named(),
		Checked: story.Round().Checks, Criteria: claim.Tests,
	}
}
