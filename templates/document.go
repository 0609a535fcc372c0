package templates

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates/data"
)

// Document names a text that a sprint commits or posts.
type Document string

// The documents.
const (
	StoriesDocument  Document = "stories"
	DesignDocument   Document = "design"
	PlanDocument     Document = "plan"
	EvidenceDocument Document = "evidence"
	// ReportEvidenceDocument is the evidence of a story that needs no commit.
	ReportEvidenceDocument Document = "report-evidence"
	ReviewDocument         Document = "review"
	AuditDocument          Document = "audit"
	RetroDocument          Document = "retro"
	GatesDocument          Document = "gates"
	RoadmapDocument        Document = "roadmap"
	// PullDocument is a pull request's description, and PullReviewDocument the body of `scrum pr review`.
	PullDocument       Document = "pull-request"
	PullReviewDocument Document = "pull-review"
)

// Page is what a document is made from. Its template reads a [data.Page].
type Page struct {
	Sprint sprints.State
	// Story is set for a design and for evidence.
	Story *sprints.Story
	// Worktrees is the directory that the sprint's jobs run in.
	Worktrees string
	// Round is what the reviewers found on someone's pull request, and Findings
	// are those of the critic that are on no line of it.
	Round    sprints.Round
	Findings []verdicts.Finding
	// Roadmap is set for a master plan, of which Sprint has only the Params.
	Roadmap *sprints.RoadmapWritten
	// Retrospect is set for a retro. One that is written afterwards has no Sprint.
	Retrospect Retrospect
}

func (p Page) data() data.Page {
	sprint := data.NewSprint(p.Sprint)
	sprint.Roadmap = data.Optional(p.Roadmap, data.NewMasterPlan)
	return data.Page{
		Sprint: sprint, Story: data.NewStory(p.Story), Worktrees: p.Worktrees,
		Round: data.NewRound(p.Round), Findings: immutable.Map(p.Findings, data.NewFinding), Retrospect: p.Retrospect.data(),
	}
}

// Document renders one of a sprint's documents. It leaves out the characters
// that reorder text, with which a quoted line could show a reader another verdict.
// A prompt keeps them, for a reviewer to find in a diff.
func (s *Set) Document(name Document, page Page) (string, error) {
	text, err := s.render(page.data(), "documents/"+string(name)+".md")
	return withoutBidi(text), err
}

// EvidenceOf names the document that sums up a story's evidence.
func EvidenceOf(story *sprints.Story) Document {
	if story.Output.IsCode() {
		return EvidenceDocument
	}
	return ReportEvidenceDocument
}

// Retrospect is what a retro looks back on, and what its agent wrote.
type Retrospect struct {
	stats.Series
	// Stop is why the last sprint has not closed, and Audit its latest audit, if its journal is available.
	Stop  *sprints.Stop
	Audit sprints.Audit
	// Reading is the agent's part, and nil until one was asked for.
	Reading *sprints.RetroWritten
}

// NewRetrospect returns the retrospect of one sprint, as its journal has it.
func NewRetrospect(state sprints.State) Retrospect {
	return Retrospect{Series: stats.Series{stats.NewReport(state, true)}, Stop: state.Standstill(), Audit: state.Audit(), Reading: state.Retro}
}

func (r Retrospect) data() data.Retrospect {
	return data.Retrospect{
		Series:  data.NewSeries(r.Series),
		Stop:    data.Optional(r.Stop, data.NewStop),
		Audit:   data.NewAudit(r.Audit),
		Reading: data.Optional(r.Reading, data.NewRetroReading),
	}
}
