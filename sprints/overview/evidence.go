package overview

import (
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Evidence is a sprint's evidence in one value, for a program or an outside reviewer.
type Evidence struct {
	Sprint  sprints.ID     `json:"sprint"`
	Status  sprints.Status `json:"state"`
	Goal    string         `json:"goal"`
	Branch  string         `json:"branch"`
	Base    sprints.Hash   `json:"base"`
	Tip     sprints.Hash   `json:"tip"`
	Product sprints.Hash   `json:"product"`
	// Limit is the most items that any Latest holds.
	Limit int              `json:"limit"`
	Cost  calls.CostRecord `json:"cost"`

	Lanes       []LaneEvidence            `json:"lanes"`
	PullRequest string                    `json:"pull_request,omitempty"`
	Gates       []gates.Reading           `json:"gates,omitempty"`
	Stops       []sprints.Stop            `json:"stops,omitempty"`
	Audits      Latest[sprints.Audit]     `json:"audits"`
	Merges      Latest[sprints.Merge]     `json:"merges"`
	Decisions   Latest[manifest.Decision] `json:"decisions"`
	Incidents   Latest[string]            `json:"incidents"`
	Events      Latest[EventRecord]       `json:"events"`
}

// Latest is the end of a list that grows with a sprint, oldest first.
type Latest[T any] struct {
	// Total counts the items that were left out too.
	Total int `json:"total"`
	Items []T `json:"items"`
}

func latest[T any](all []T, limit int) Latest[T] {
	return Latest[T]{len(all), immutable.OrEmpty(all[max(len(all)-limit, 0):])}
}

// LaneEvidence is one story's evidence. Rulings are the latest audit's on its criteria.
type LaneEvidence struct {
	manifest.Story
	State       sprints.LaneState     `json:"state"`
	PullRequest string                `json:"pull_request,omitempty"`
	Rulings     []verdicts.Ruling     `json:"rulings,omitempty"`
	Rounds      Latest[RoundEvidence] `json:"rounds"`
}

// RoundEvidence is what was found of one commit. It has verdicts and their
// evidence, and leaves whole reports and logs to the documents and `scrum logs`.
type RoundEvidence struct {
	Number   int                   `json:"number"`
	Commit   sprints.Hash          `json:"commit,omitempty"`
	Checks   pipeline.CheckResults `json:"checks,omitempty"`
	Retests  []pipeline.Retest     `json:"retests,omitempty"`
	Proof    *pipeline.Proof       `json:"proof,omitempty"`
	Probe    *pipeline.Probe       `json:"probe,omitempty"`
	Reviews  []pipeline.Review     `json:"reviews,omitempty"`
	Panel    *pipeline.Tally       `json:"panel,omitempty"`
	Accepted bool                  `json:"accepted,omitempty"`
	Landing  sprints.Hash          `json:"landing,omitempty"`
	// Rejection has the gist of its reason.
	Rejection *pipeline.Rejection `json:"setback,omitempty"`
}

// EventRecord is an event without its data.
type EventRecord struct {
	Time  time.Time     `json:"time"`
	Actor sprints.Actor `json:"actor"`
	Type  string        `json:"type"`
}

// Evidence compiles the evidence so far. Every story is in it, and of each
// history the latest items up to the limit.
func (s Sprint) Evidence(limit int) Evidence {
	state := s.State
	var events []EventRecord
	for _, event := range state.Events() {
		events = append(events, EventRecord{event.Time, event.Actor, event.Type()})
	}
	e := Evidence{
		Sprint: s.ID, Status: s.Status, Goal: s.Goal, Branch: s.Branch, Base: s.Base, Tip: s.Tip, Product: state.Product,
		Limit: limit, Cost: s.Spend.Record(), Lanes: []LaneEvidence{}, PullRequest: s.PullRequest, Gates: state.Gates().Notable(), Stops: state.Questions(),
		Audits: latest(state.Audits, limit), Merges: latest(state.History, limit), Incidents: latest(s.Notices, limit),
		Decisions: latest(manifest.Decisions(state), limit), Events: latest(events, limit),
	}
	if s.Halt != nil {
		e.Stops = append(e.Stops, *s.Halt)
	}
	for _, story := range s.Stories {
		e.Lanes = append(e.Lanes, story.evidence(state.Audit(), limit))
	}
	return e
}

func (s Story) evidence(audit sprints.Audit, limit int) LaneEvidence {
	lane := LaneEvidence{Story: manifest.StoryOf(s.Source), State: s.State, PullRequest: s.PullRequest}
	for _, criterion := range lane.Criteria {
		if ruling := audit.Ruling(criterion.ID); ruling.Verdict != "" {
			lane.Rulings = append(lane.Rulings, ruling)
		}
	}
	rounds := make([]RoundEvidence, len(s.Source.Rounds))
	for i, round := range s.Source.Rounds {
		rounds[i] = roundEvidence(round, i+1)
	}
	lane.Rounds = latest(rounds, limit)
	return lane
}

func roundEvidence(r sprints.Round, number int) RoundEvidence {
	e := RoundEvidence{Number: number, Checks: r.Checks.Bare(), Retests: r.Retests, Proof: r.Proof, Probe: r.Probe, Panel: r.Panel, Accepted: r.Accepted, Landing: r.Landing}
	if r.Claim != nil {
		e.Commit = r.Claim.Commit
	}
	for _, review := range r.Reviews {
		review.Report = ""
		e.Reviews = append(e.Reviews, review)
	}
	if r.Rejection != nil {
		e.Rejection = &pipeline.Rejection{Step: r.Rejection.Step, Reason: stats.Gist(r, *r.Rejection), Conflicts: r.Rejection.Conflicts}
	}
	return e
}
