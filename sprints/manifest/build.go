package manifest

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// Of returns the record of a sprint whose next commit is its close
// commit, and will hold these documents.
func Of(s sprints.State, documents map[string]Digest) Manifest {
	c := s.Config
	c.Workspace.Root = "" // It is this machine's, and bears on no check.
	m := Manifest{
		Format: format.Manifest, Sprint: s.ID, Title: s.Title(), Goal: s.Goal, Branch: s.Branch, Began: s.Began.UTC(), Ended: s.Updated.UTC(),
		Base: s.Base, Parent: s.Tip, Product: s.Product, Rules: s.Rules, Layout: c.Layout, Tag: sprints.NextTag(s),
		Settings: CheckSettings{
			Checks: c.Checks, Remote: c.ChecksRemotely(), Retries: c.CheckRetries, Timeout: c.Timeouts.Check, Tests: c.Tests, Proof: c.Proof, Workspace: c.Workspace,
			KnownFailures: s.KnownFailures,
		},
		Stories: immutable.Map(s.Stories, StoryOf), Inherited: s.InheritedStories(),
		Merges:    immutable.Map(s.History, func(merge sprints.Merge) Merge { return mergeRecord(s, merge) }),
		Decisions: Decisions(s), Changes: s.Changes, Spec: sprints.Binding{Path: s.Binding.Path, Revision: s.Binding.Revision},
		Audit: auditRecord(s), Control: controlRecord(s), Cost: s.Calls.Spent().Record(), Report: stats.NewReport(s, false), Documents: documents,
	}
	m.BaseCheck = s.BaseCheck
	m.Report.Status = sprints.StatusClosed
	m.Summary = summary.Of(s)
	return m
}

// Decisions lists the user's answers as a manifest stores them.
func Decisions(s sprints.State) []Decision {
	return immutable.Map(s.Decisions, func(d sprints.Decision) Decision { return Decision{d.Answered, d.Stop.Cause, d.Time.UTC()} })
}

// StoryOf returns the story as a manifest stores it.
func StoryOf(s *sprints.Story) Story {
	record := Story{
		ID: s.ID, Title: s.Title, Kind: s.Kind, Criteria: s.Criteria, DependsOn: s.Dependencies(),
		Dropped: s.Dropped, FixesBase: s.FixesBase, Attempts: s.Attempts(), Cost: s.Spend.Record(),
		Output: s.Output, Completion: s.Completion(), Revision: s.Revision, TestsChangedBy: s.TestsChangedBy,
	}
	if record.Completion == sprints.ByReport {
		record.Verifier = new(s.Round().Review(roles.Verifier).Bare())
	}
	if s.Design != nil {
		record.Files, record.Declared, record.Named = s.Design.Files, s.Design.Changes, s.Design.Named()
	}
	for _, round := range s.Rounds {
		if round.Rejection != nil {
			record.Rejections = append(record.Rejections, round.Rejection.Step)
		}
	}
	return record
}

func mergeRecord(s sprints.State, merge sprints.Merge) Merge {
	record := Merge{Kind: Adoption, Story: merge.Story, Commit: merge.Commit, Work: merge.Work, Origin: merge.Origin}
	if merge.Story == "" {
		return record
	}
	rounds := s.Story(merge.Story).Rounds
	round := rounds[slices.IndexFunc(rounds, func(r sprints.Round) bool { return r.Landing == merge.Commit })]
	record.Kind = Landing
	record.LaneBase = cmp.Or(round.Claim.Shared, round.Claim.Base)
	record.Incoming = round.Incoming
	record.ByUser = round.ByUser
	if round.Removal {
		record.Kind = Removal
	}
	record.Proof, record.Probe, record.Panel, record.Accepted = round.Proof, round.Probe, round.Panel, round.Accepted
	record.Checks = round.Checks.Bare()
	record.Review, record.ReviewReason = round.ReviewMode(), round.Depth.Reason
	if declaration := round.Declaration; declaration != nil {
		record.Declaration = &pipeline.Declaration{Requests: declaration.Requests, Granted: declaration.Granted}
	}
	record.Reviews = immutable.Map(round.Reviews, pipeline.Review.Bare)
	return record
}

func auditRecord(s sprints.State) Audit {
	a := s.Audit()
	record := Audit{
		Product: a.Product, Line: a.Line, Verdict: a.Verdict, Rulings: a.Rulings, Violations: a.Violations, Creep: a.Creep, FollowUps: a.FollowUps, Rounds: len(s.Audits),
	}
	if a.SignOff != nil {
		record.SignOff = a.SignOff.Verdict
	}
	return record
}

func controlRecord(s sprints.State) Control {
	record := Control{
		Trust: s.Trust, TrustChanges: s.TrustChanges, Approvals: s.Approvals(), BacklogEdits: s.Planning.Edits,
		Gates: s.Gates().Readings(), Due: map[gates.ID]bool{},
	}
	for _, reading := range record.Gates {
		if reading.Enforced {
			record.Due[reading.Gate] = !reading.Stops()
		}
	}
	for _, gate := range s.Gates().Guards(phases.Report) {
		record.Due[gate.ID] = true
	}
	return record
}
