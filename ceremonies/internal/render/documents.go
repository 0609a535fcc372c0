// Package render gathers what the templates need from a sprint's state and its
// repository, and turns out prompts and documents.
package render

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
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
	state   sprints.State
	paths   localpath.Map
	edits   []gitops.Edit
	digests map[string]sprints.Digest
	err     error
}

func (p *Papers) folder(state sprints.State) *folder {
	return &folder{Papers: p, state: state, paths: pool.Paths(p.Repo, state.Config), digests: map[string]sprints.Digest{}}
}

func (f *folder) add(text string, name ...string) {
	f.addFile([]byte(f.paths.Shorten(text)), name...)
}

func (f *folder) addFile(content []byte, name ...string) {
	f.edits = append(f.edits, gitops.Edit{Path: path.Join(f.state.ID.Folder(), path.Join(name...)), Content: content})
	f.digests[path.Join(name...)] = sprints.DigestOf(content)
}

func (f *folder) render(document templates.Document, story *sprints.Story, name ...string) {
	page := templates.Page{Sprint: f.state, Story: story, Worktrees: f.Worktrees}
	if document == templates.RetroDocument {
		page.Retrospect = templates.LookBack(f.state)
	}
	text, err := f.Templates.Document(document, page)
	if err != nil && f.err == nil {
		f.err = err
	}
	f.add(text, name...)
}

func (f *folder) plan() {
	f.render(templates.StoriesDocument, nil, "stories.md")
	f.render(templates.PlanDocument, nil, "plan.md")
	if spec := f.state.Binding.Text; spec != "" {
		f.add(spec, "spec.md")
	}
	for _, story := range f.state.Stories {
		if story.Design != nil && story.Output.IsCode() {
			f.render(templates.DesignDocument, story, "designs", fileName(story)+".md")
		}
	}
}

func (f *folder) evidence(story *sprints.Story) {
	dir, round := EvidenceFolder(story.ID), story.Round()
	f.render(templates.EvidenceOf(story), story, dir, "summary.md")
	f.add(round.Claim.Report+"\n", dir, string(roles.Implementer)+".md")
	for _, review := range round.Reports() {
		f.add(review.Report+"\n", dir, string(review.Role)+".md")
	}
}

func (f *folder) gates() {
	if f.state.Controlled() {
		f.render(templates.GatesDocument, nil, "gates.md")
	}
}

// everything replaces the whole folder with what the journal says. Adopted
// commits can change, add or delete any document, and neither the auditor nor
// the manifest may take that for the program's word.
func (f *folder) everything() {
	f.edits = append(f.edits, gitops.Edit{Path: f.state.ID.Folder(), Remove: true})
	f.plan()
	for _, story := range f.state.Stories {
		if len(story.Landings()) > 0 {
			f.evidence(asLastLanded(*story))
		} else if story.Completion() == sprints.ByReport {
			f.evidence(story)
		}
	}
	f.render(templates.ReviewDocument, nil, "review.md")
	if len(f.state.Audits) > 0 {
		f.render(templates.AuditDocument, nil, "audit.md")
	}
	f.gates()
	if f.state.Retro != nil {
		f.render(templates.RetroDocument, nil, "retro.md")
	}
}

// asLastLanded forgets the rounds of a dropped story that followed its last landing.
func asLastLanded(story sprints.Story) *sprints.Story {
	landings := story.Landings()
	last := slices.IndexFunc(story.Rounds, func(r sprints.Round) bool { return r.Landing == landings[len(landings)-1].Landing })
	story.Rounds = story.Rounds[:last+1]
	return &story
}

func fileName(story *sprints.Story) string {
	return gitops.RefSafe(string(story.ID))
}

// EvidenceFolder is where a story's evidence is, within its sprint's folder.
func EvidenceFolder(id backlog.StoryID) string {
	return path.Join("evidence", gitops.RefSafe(string(id)))
}

// Plan returns the backlog, the designs and the plan.
func (p *Papers) Plan(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.plan()
	return f.edits, f.err
}

// Evidence returns what is known of the round that a story is about to land.
func (p *Papers) Evidence(state sprints.State, story *sprints.Story) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.evidence(story)
	return f.edits, f.err
}

// Review returns the Definition of Done, and every other document as it stands now.
func (p *Papers) Review(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.everything()
	return f.edits, f.err
}

// Audit returns the latest audit.
func (p *Papers) Audit(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.render(templates.AuditDocument, nil, "audit.md")
	return f.edits, f.err
}

// Retro returns the retro, the gates as they stand after the audit, and the lessons with its own added.
func (p *Papers) Retro(ctx context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.lessons(ctx)
	f.gates()
	f.render(templates.RetroDocument, nil, "retro.md")
	return f.edits, f.err
}

// Close returns every document, and the manifest with their digests.
func (p *Papers) Close(ctx context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.everything()
	f.unfiltered(ctx)
	record := state.Manifest(f.digests)
	record.Shared = f.lessons(ctx)
	manifest, err := record.Encode()
	if err != nil {
		return nil, err
	}
	// A rerun needs the commands back, so their paths are not shortened.
	f.addFile([]byte(localpath.TrimWorktrees(string(f.paths.HideJSON(manifest)))), sprints.ManifestName)
	return f.edits, f.err
}

// Roadmap returns a master plan's one document.
func (p *Papers) Roadmap(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	f := p.folder(state)
	f.render(templates.RoadmapDocument, nil, "roadmap.md")
	return f.edits, f.err
}

// PullRequest returns the description of a story's pull request, or with no story the sprint's.
func (p *Papers) PullRequest(state sprints.State, story *sprints.Story) (string, error) {
	return p.post(templates.PullDocument, templates.Page{Sprint: state, Story: story})
}

// PullReview returns the body of a review. Findings are those that have no line to be posted on.
func (p *Papers) PullReview(state sprints.State, round sprints.Round, findings []verdicts.Finding) (string, error) {
	return p.post(templates.PullReviewDocument, templates.Page{Sprint: state, Round: round, Findings: findings})
}

func (p *Papers) post(document templates.Document, page templates.Page) (string, error) {
	text, err := p.Templates.Document(document, page)
	return p.folder(page.Sprint).paths.Shorten(text), err
}

const attributesFile = ".gitattributes"

// unfiltered exempts the folder from the project's filters, if it has any. The
// documents are stored as they are, so one that an LFS pattern matches would
// show as modified in every checkout.
func (f *folder) unfiltered(ctx context.Context) {
	rules, err := fs.ReadFile(f.Repo.Files(ctx, f.state.Tip), attributesFile)
	if bytes.Contains(rules, []byte("filter=")) {
		f.add("* !filter !diff !merge\n", attributesFile)
	} else if !errors.Is(err, fs.ErrNotExist) && f.err == nil {
		f.err = err
	}
}

// WithoutHome keeps the user's name out of a path that is committed.
func WithoutHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, inside := strings.CutPrefix(path, filepath.Clean(home)+"/"); inside {
			return "~/" + rest
		}
	}
	return path
}
