package provenance

import (
	"path"

	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Explanation says which sprints are behind a line or a file.
type Explanation struct {
	// Path is relative to the top of the repository, and Line is 0 for a whole file.
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	// Commit last changed the line.
	Commit gitops.Hash `json:"commit,omitempty"`
	// Sources are oldest first. There are none for what comes from no sprint.
	Sources []Source `json:"sources"`
	// Notes say how far the answer goes, and what would make it better.
	Notes []string `json:"notes"`
}

// Source is a sprint's part in a line or a file.
type Source struct {
	Sprint sprints.ID `json:"sprint"`
	Goal   string     `json:"goal"`
	// Tag is empty where this clone lacks it.
	Tag string `json:"tag,omitempty"`
	// Merged means that the checkout has the sprint's own commits.
	Merged bool `json:"merged"`
	// Merge is nil where only the sprint can be told, and Story for an adoption too.
	Merge *manifest.Merge `json:"merge,omitempty"`
	Story *Story          `json:"story,omitempty"`
}

// Story is what a change was for, and what was found of it.
type Story struct {
	ID       backlog.StoryID `json:"id"`
	Title    string          `json:"title"`
	Kind     backlog.Kind    `json:"kind"`
	Dropped  bool            `json:"dropped"`
	Criteria []Criterion     `json:"criteria"`
	// Proof is that of its first landing, the only one that owes a test.
	Proof *pipeline.Proof `json:"proof,omitempty"`
	// Evidence is the folder that holds the reviews, in the merge's commit.
	Evidence string `json:"evidence"`
}

// Criterion is an acceptance criterion, with the audit's ruling if there is one.
type Criterion struct {
	backlog.Criterion
	Ruling   verdicts.Verdict `json:"ruling,omitempty"`
	Evidence string           `json:"evidence,omitempty"`
}

func (c *closed) source(merge *manifest.Merge) Source {
	source := Source{Sprint: c.Sprint, Goal: c.Goal, Tag: c.tag, Merged: c.merged, Merge: merge}
	if merge == nil || merge.Story == "" {
		return source
	}
	story := c.Story(merge.Story)
	source.Story = &Story{
		ID: story.ID, Title: story.Title, Kind: story.Kind, Dropped: story.Dropped, Proof: c.MergesOf(story.ID)[0].Proof,
		Evidence: path.Join(c.Sprint.Folder(), render.EvidenceDir(story.ID)),
	}
	for _, criterion := range story.Criteria {
		ruling := c.Audit.Ruling(criterion.ID)
		source.Story.Criteria = append(source.Story.Criteria, Criterion{criterion, ruling.Verdict, ruling.Evidence})
	}
	return source
}
