package sprints

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Manifest returns the record of a sprint whose next commit is its close
// commit, and will hold these documents.
func (s State) Manifest(documents map[string]Digest) Manifest {
	c := s.Config
	c.Workspace.Root = "" // It is this machine's, and bears on no check.
	m := Manifest{
		Format: format.Manifest, Sprint: s.ID, Goal: s.Goal, Branch: s.Branch, Began: s.Began.UTC(), Ended: s.Updated.UTC(),
		Base: s.Base, Parent: s.Tip, Product: s.Product,
		Settings: CheckSettings{
			Checks: c.Checks, Remote: c.ChecksRemotely(), Retries: c.CheckRetries, Timeout: c.Timeouts.Check, Tests: c.Tests, Proof: c.Proof, Workspace: c.Workspace,
		},
		Decisions: s.decisionRecords(), Changes: s.Changes, Spec: Binding{Path: s.Binding.Path, Revision: s.Binding.Revision},
		Audit: s.auditRecord(), Control: s.controlRecord(), Cost: s.Spent().Record(), Report: s.Report(false), Documents: documents,
	}
	for _, story := range s.Stories {
		m.Stories = append(m.Stories, story.record())
	}
	for _, merge := range s.History {
		m.Merges = append(m.Merges, s.mergeRecord(merge))
	}
	m.Inherited = s.InheritedStories()
	m.Report.Status = StatusClosed
	return m
}

func (s State) decisionRecords() []DecisionRecord {
	var records []DecisionRecord
	for _, decision := range s.Decisions {
		records = append(records, DecisionRecord{decision.Answered, decision.Stop.Cause, decision.Time.UTC()})
	}
	return records
}

func (s *Story) record() StoryRecord {
	record := StoryRecord{
		ID: s.ID, Title: s.Title, Kind: s.Kind, Criteria: s.Criteria, DependsOn: s.Dependencies(),
		Dropped: s.Dropped, MendsBase: s.MendsBase, Attempts: s.Attempts(), Cost: s.Spend.Record(),
	}
	if record.Output, record.Completion = s.Output, s.Completion(); record.Completion == ByReport {
		record.Verifier = new(s.Round().Review(roles.Verifier).Bare())
	}
	if s.Design != nil {
		record.Files, record.Declared, record.Named = s.Design.Files, s.Design.Changes, s.Design.Named()
	}
	for _, round := range s.Rounds {
		if round.Setback != nil {
			record.Setbacks = append(record.Setbacks, round.Setback.Step)
		}
	}
	return record
}

func (s State) mergeRecord(merge Merge) MergeRecord {
	record := MergeRecord{Kind: Adoption, Story: merge.Story, Commit: merge.Commit, Work: merge.Work, Origin: merge.Origin}
	if merge.Story == "" {
		return record
	}
	rounds := s.Story(merge.Story).Rounds
	round := rounds[slices.IndexFunc(rounds, func(r Round) bool { return r.Landing == merge.Commit })]
	record.Kind, record.LaneBase, record.Incoming = Landing, cmp.Or(round.Claim.Shared, round.Claim.Base), round.Incoming
	if round.Removal {
		record.Kind = Removal
	}
	record.Proof, record.Probe, record.Panel, record.Accepted = round.Proof, round.Probe, round.Panel, round.Accepted
	record.Checks, record.Review = round.Checks.Bare(), round.ReviewMode()
	if declaration := round.Declaration; declaration != nil {
		record.Declaration = &pipeline.Declaration{Requests: declaration.Requests, Granted: declaration.Granted}
	}
	for _, review := range round.Reviews {
		record.Reviews = append(record.Reviews, review.Bare())
	}
	return record
}

func (s State) auditRecord() AuditRecord {
	a := s.Audit()
	record := AuditRecord{
		Product: a.Product, Line: a.Line, Verdict: a.Verdict, Rulings: a.Rulings, Violations: a.Violations, Creep: a.Creep, FollowUps: a.FollowUps, Rounds: len(s.Audits),
	}
	if a.SignOff != nil {
		record.SignOff = a.SignOff.Verdict
	}
	return record
}
