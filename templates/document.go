package templates

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/stats"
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

// Document renders one of a sprint's documents. It leaves out the characters
// that reorder text, with which a quoted line could show a reader another verdict.
// A prompt keeps them, for a reviewer to find in a diff.
func (s *Set) Document(name Document, page data.Page) (string, error) {
	text, err := s.render(page, "documents/"+string(name)+".md")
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

// Data converts the retrospect for a template.
func (r Retrospect) Data() data.Retrospect {
	return data.Retrospect{
		Series:  data.NewSeries(r.Series),
		Stop:    data.Optional(r.Stop, data.NewStop),
		Audit:   data.NewAudit(r.Audit),
		Reading: data.Optional(r.Reading, data.NewRetroReading),
	}
}
