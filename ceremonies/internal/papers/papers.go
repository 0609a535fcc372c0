// Package papers gathers what the templates need from a sprint's state and its
// repository, and turns out prompts and documents.
package papers

import (
	"context"
	"path"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// Papers writes for one sprint.
type Papers struct {
	Repo      *gitops.Repository
	Templates *templates.Set
	// Worktrees is the folder that jobs run in, as plan.md shows it.
	Worktrees string
}

// folder collects the documents of one commit.
type folder struct {
	*Papers
	state sprints.State
	edits []gitops.Edit
	err   error
}

func (p *Papers) folder(state sprints.State) *folder {
	return &folder{Papers: p, state: state}
}

func (f *folder) add(text string, name ...string) {
	// Logs are named for whoever works in this clone, but its place on disk is not for the history.
	text = strings.ReplaceAll(text, f.Repo.CommonDir+"/", ".git/")
	f.edits = append(f.edits, gitops.Edit{Path: path.Join(f.state.ID.Folder(), path.Join(name...)), Content: []byte(text)})
}

func (f *folder) render(document templates.Document, story *sprints.Story, name ...string) {
	text, err := f.Templates.Document(document, templates.Page{Sprint: f.state, Story: story, Worktrees: f.Worktrees})
	if err != nil && f.err == nil {
		f.err = err
	}
	f.add(text, name...)
}

func (f *folder) plan() {
	f.render(templates.StoriesDocument, nil, "stories.md")
	f.render(templates.PlanDocument, nil, "plan.md")
	for _, story := range f.state.Stories {
		if story.Design != nil {
			f.render(templates.DesignDocument, story, "designs", fileName(story)+".md")
		}
	}
}

func fileName(story *sprints.Story) string {
	return gitops.RefSafe(string(story.ID))
}

// Plan returns the backlog, the designs and the plan.
func (p *Papers) Plan(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.plan()
	return f.edits, f.err
}

// Evidence returns what is known of the round that a story is about to land.
func (p *Papers) Evidence(state sprints.State, story *sprints.Story) ([]gitops.Edit, error) {
	f, round := p.folder(state), story.Round()
	f.render(templates.EvidenceDocument, story, "evidence", fileName(story), "summary.md")
	f.add(round.Claim.Report+"\n", "evidence", fileName(story), string(sprints.Implementer)+".md")
	for _, review := range round.Reviews {
		f.add(review.Report+"\n", "evidence", fileName(story), string(review.Role)+".md")
	}
	return f.edits, f.err
}

// Review returns the Definition of Done, and the plan as it turned out.
func (p *Papers) Review(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.plan()
	f.render(templates.ReviewDocument, nil, "review.md")
	return f.edits, f.err
}

// Audit returns the latest audit.
func (p *Papers) Audit(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.render(templates.AuditDocument, nil, "audit.md")
	return f.edits, f.err
}

// Retro returns the retro.
func (p *Papers) Retro(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.render(templates.RetroDocument, nil, "retro.md")
	return f.edits, f.err
}
