package data

import (
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// maxListed bounds the files of a Summary, and the items of each section.
const maxListed = 25

// Summary is what a reader needs to decide on a sprint's work.
type Summary struct {
	// Changed reads as in "3 files, +40 -2", and is empty where nothing did.
	Changed string
	// Files are the most changed ones, and OtherFiles the total of the rest, if any.
	Files      []ChangedFile
	OtherFiles string
	// Sections are the assumptions, public names, new dependencies, open findings and notes. None is empty.
	Sections []SummarySection
}

// ChangedFile is a line of a diffstat. Lines reads as in "+12 -3".
type ChangedFile struct {
	Name, Lines string
}

// SummarySection is a titled list.
type SummarySection struct {
	Title string
	Items []string
	// More counts the items that are left out.
	More int
}

// NewSummary converts a summary.
func NewSummary(s summary.Summary) Summary {
	stat := s.Diff.Stat(maxListed)
	return Summary{
		Changed: stat.Total, OtherFiles: stat.Rest,
		Files:    immutable.Map(stat.Files, func(f summary.File) ChangedFile { return ChangedFile{Name: f.Name(), Lines: f.Lines()} }),
		Sections: immutable.Map(s.Sections(maxListed), func(s summary.Section) SummarySection { return SummarySection(s) }),
	}
}
