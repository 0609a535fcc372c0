package data

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Finding is one fault that a reviewer or a voter found.
type Finding struct {
	Severity, Text string
	// By is the role that raised it.
	By    Role
	Repro Repro
}

// NewFinding converts a finding.
func NewFinding(f verdicts.Finding) Finding {
	return Finding{Severity: string(f.Severity), Text: f.Text, By: Role(f.By), Repro: newRepro(f.Repro)}
}

// HasSeriousFinding reports whether the review lists a finding that sends a story back.
func (r Review) HasSeriousFinding() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return verdicts.Severity(f.Severity).Blocks() })
}

// Repro is the command that was given to reproduce a finding. It is empty where none was.
type Repro struct {
	Command string
	// Confirmed means that it failed on the reviewed commit. Outcome is a phrase for what it did there.
	Confirmed       bool
	Outcome, Output string
}

func newRepro(r verdicts.Repro) Repro {
	return Repro{Command: r.Command, Confirmed: r.Confirmed(), Outcome: r.Outcome.Describe(), Output: r.Output}
}

// Reproduction is a serious finding that the program has confirmed with its command.
type Reproduction struct {
	ID string
	Finding
	// Retested means that it has run on a later commit. Fails and Transcript are about the latest such run.
	Retested, Fails bool
	Transcript      string
	// Overruled means that it still failed, and that its reviewer let the finding go.
	Overruled bool
	// Dispute is the implementer's objection to it, if any.
	Dispute string
}

func newReproduction(r pipeline.Reproduction) Reproduction {
	reproduction := Reproduction{ID: r.ID, Finding: NewFinding(r.Finding), Fails: r.Fails(), Overruled: r.Overruled, Dispute: r.Dispute}
	if r.Last != nil {
		reproduction.Retested, reproduction.Transcript = true, r.Last.Transcript()
	}
	return reproduction
}

// Reproductions lists the story's confirmed serious findings.
func (s *Story) Reproductions() []Reproduction {
	all, _ := s.source.Reproductions()
	return immutable.Map(all, newReproduction)
}

// OpenReproductions lists those that the story's commits are still tried against.
func (s *Story) OpenReproductions() []Reproduction {
	return immutable.Map(s.source.OpenReproductions(), newReproduction)
}

// OwnReproductions lists the open reproductions that this prompt's role has to settle.
func (p Prompt) OwnReproductions() []Reproduction {
	own := immutable.Filter(p.Story.source.OpenReproductions(), func(r pipeline.Reproduction) bool { return roles.Role(p.Role).Plays(r.Role) })
	return immutable.Map(own, newReproduction)
}

// RunsReproductions reports whether a reviewer's reproductions would be run. They run where the checks do.
func (p Prompt) RunsReproductions() bool { return p.Story.source.Round().Pipeline.RunsChecks() }
