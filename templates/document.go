package templates

import "github.com/scrum-cli/scrum/sprints"

// Document names a file that a sprint commits.
type Document string

// The documents.
const (
	StoriesDocument  Document = "stories"
	DesignDocument   Document = "design"
	PlanDocument     Document = "plan"
	EvidenceDocument Document = "evidence"
	ReviewDocument   Document = "review"
	AuditDocument    Document = "audit"
	RetroDocument    Document = "retro"
)

// Page is what a document's template can read.
type Page struct {
	Sprint sprints.State
	// Story is set for a design and for evidence.
	Story *sprints.Story
	// Worktrees is the folder that the sprint's jobs run in.
	Worktrees string
}

// Document renders one of a sprint's documents.
func (s *Set) Document(name Document, page Page) (string, error) {
	return s.render(page, "documents/"+string(name)+".md")
}
