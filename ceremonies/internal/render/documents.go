// Package render gathers what the templates need from a sprint's state and its
// repository, and renders prompts and documents.
package render

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
	"github.com/scrum-cli/scrum/templates"
	"github.com/scrum-cli/scrum/templates/data"
)

// Renderer renders the prompts and documents of one sprint.
type Renderer struct {
	Repo      *gitops.Repository
	Templates *templates.Set
	// Worktrees is the directory that jobs run in, as plan.md shows it.
	Worktrees string

	// conventions holds the instructions.Conventions of each base.
	conventions sync.Map
}

// batch collects the documents of one commit.
type batch struct {
	*Renderer
	state   sprints.State
	paths   localpath.Map
	edits   []gitops.Edit
	digests map[string]manifest.Digest
	err     error
}

func (r *Renderer) newBatch(state sprints.State) *batch {
	return &batch{Renderer: r, state: state, paths: pool.Paths(r.Repo, state.Config), digests: map[string]manifest.Digest{}}
}

func (b *batch) add(text string, name ...string) {
	b.addFile([]byte(b.paths.Shorten(text)), name...)
}

func (b *batch) addFile(content []byte, name ...string) {
	b.edits = append(b.edits, gitops.Edit{Path: path.Join(b.state.ID.Dir(), path.Join(name...)), Content: content})
	b.digests[path.Join(name...)] = manifest.DigestOf(content)
}

func (b *batch) render(document templates.Document, story *sprints.Story, name ...string) {
	page := data.Page{Sprint: data.NewSprint(b.state), Story: data.NewStory(story), Worktrees: b.Worktrees}
	if document == templates.RetroDocument {
		page.Retrospect = templates.NewRetrospect(b.state).Data()
	}
	text, err := b.Templates.Document(document, page)
	b.err = cmp.Or(b.err, err)
	b.add(text, name...)
}

func (b *batch) plan() {
	b.render(templates.StoriesDocument, nil, "stories.md")
	b.render(templates.PlanDocument, nil, "plan.md")
	if spec := b.state.Binding.Text; spec != "" {
		b.add(spec, "spec.md")
	}
	for _, story := range b.state.Stories {
		if story.Design != nil && story.Output.IsCode() {
			b.render(templates.DesignDocument, story, "designs", gitops.RefSafe(string(story.ID))+".md")
		}
	}
}

func (b *batch) evidence(story *sprints.Story) {
	dir := EvidenceDir(story.ID)
	round := story.Round()
	b.render(templates.EvidenceOf(story), story, dir, "summary.md")
	b.artifacts(round.Artifacts, dir)
	b.add(round.Claim.Report+"\n", dir, string(roles.Implementer)+".md")
	for _, review := range round.Reports() {
		b.add(review.Report+"\n", dir, string(review.Role)+".md")
	}
}

func (b *batch) gates() {
	if sprints.Controlled(b.state) {
		b.render(templates.GatesDocument, nil, "gates.md")
	}
}

// all replaces the sprint's whole directory with what the journal says. Adopted
// commits can change, add or delete any document, and neither the auditor nor
// the manifest may mistake that for what the program wrote.
func (b *batch) all() {
	b.edits = append(b.edits, gitops.Edit{Path: b.state.ID.Dir(), Remove: true})
	b.plan()
	for _, story := range b.state.Stories {
		if len(story.Landings()) > 0 {
			b.evidence(asLastLanded(*story))
		} else if story.Completion() == sprints.ByReport {
			b.evidence(story)
		}
	}
	b.render(templates.ReviewDocument, nil, "review.md")
	if len(b.state.Audits) > 0 {
		b.render(templates.AuditDocument, nil, "audit.md")
		b.artifacts(b.state.Audit().Artifacts, ".")
	}
	b.gates()
	if b.state.Retro != nil {
		b.render(templates.RetroDocument, nil, "retro.md")
	}
}

// asLastLanded forgets the rounds of a dropped story that followed its last landing.
func asLastLanded(story sprints.Story) *sprints.Story {
	landings := story.Landings()
	last := slices.IndexFunc(story.Rounds, func(r sprints.Round) bool { return r.Landing == landings[len(landings)-1].Landing })
	story.Rounds = story.Rounds[:last+1]
	return &story
}

// EvidenceDir is where a story's evidence is, within its sprint's directory.
func EvidenceDir(id backlog.StoryID) string {
	return path.Join("evidence", gitops.RefSafe(string(id)))
}

// Plan returns the backlog, the designs and the plan.
func (r *Renderer) Plan(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	b := r.newBatch(state)
	b.plan()
	return b.edits, b.err
}

// Evidence returns the evidence for the round that a story is about to land.
func (r *Renderer) Evidence(state sprints.State, story *sprints.Story) ([]gitops.Edit, error) {
	b := r.newBatch(state)
	b.evidence(story)
	return b.edits, b.err
}

// Review returns the Definition of Done, and every other document as it stands now.
func (r *Renderer) Review(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	b := r.newBatch(state)
	b.all()
	return b.edits, b.err
}

// Audit returns the latest audit.
func (r *Renderer) Audit(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	b := r.newBatch(state)
	b.render(templates.AuditDocument, nil, "audit.md")
	b.artifacts(state.Audit().Artifacts, ".")
	return b.edits, b.err
}

// Retro returns the retro, and the gates as they stand after the audit.
func (r *Renderer) Retro(_ context.Context, state sprints.State) ([]gitops.Edit, error) {
	b := r.newBatch(state)
	b.gates()
	b.render(templates.RetroDocument, nil, "retro.md")
	return b.edits, b.err
}

// Close returns every document, and the manifest with their digests.
func (r *Renderer) Close(ctx context.Context, state sprints.State) ([]gitops.Edit, error) {
	b := r.newBatch(state)
	b.all()
	b.disableFilters(ctx)
	record := manifest.Of(state, b.digests)
	record.Shared = b.sharedDigests(ctx)
	encoded, err := record.Encode()
	if err != nil {
		return nil, err
	}
	// A rerun needs the commands back, so their paths are not shortened.
	b.addFile([]byte(localpath.TrimWorktrees(string(b.paths.HideJSON(encoded)))), manifest.FileName)
	return b.edits, b.err
}

// Roadmap returns a master plan's one document.
func (r *Renderer) Roadmap(plan sprints.Params, written sprints.RoadmapWritten) ([]gitops.Edit, error) {
	page := data.Page{Sprint: data.FromParams(plan)}
	page.Sprint.Roadmap = new(data.NewMasterPlan(written))
	text, err := r.text(templates.RoadmapDocument, page, plan.Config)
	return []gitops.Edit{{Path: path.Join(plan.ID.Dir(), "roadmap.md"), Content: []byte(text)}}, err
}

// PullReview returns the body of a review. Findings are those that have no line to be posted on.
func (r *Renderer) PullReview(state sprints.State, round sprints.Round, findings []verdicts.Finding) (string, error) {
	page := data.Page{Sprint: data.NewSprint(state), Round: data.NewRound(round), Findings: immutable.Map(findings, data.NewFinding)}
	return r.text(templates.PullReviewDocument, page, state.Config)
}

// text renders a document without this machine's paths.
func (r *Renderer) text(document templates.Document, page data.Page, c config.Config) (string, error) {
	text, err := r.Templates.Document(document, page)
	return pool.Paths(r.Repo, c).Shorten(text), err
}

const attributesFile = ".gitattributes"

// disableFilters exempts the sprint's directory from the project's filters, if it has any. The
// documents are stored as they are, so one that an LFS pattern matches would
// show as modified in every checkout.
func (b *batch) disableFilters(ctx context.Context) {
	if strings.Contains(b.read(ctx, b.state.Tip, attributesFile), "filter=") {
		b.add("* !filter !diff !merge\n", attributesFile)
	}
}

// sharedDigests returns the digest of the lessons, where the first release added to them on the sprint's branch.
func (b *batch) sharedDigests(ctx context.Context) map[string]manifest.Digest {
	if !slices.Contains(b.state.Rules.Hidden, lessons.Path) {
		return nil
	}
	if entry, _ := b.Repo.Entry(ctx, b.state.Tip, lessons.Path); entry.Mode != gitops.File {
		return nil
	}
	text := b.read(ctx, b.state.Tip, lessons.Path)
	if text == b.read(ctx, b.state.Base, lessons.Path) {
		return nil
	}
	return map[string]manifest.Digest{lessons.Path: manifest.DigestOf([]byte(text))}
}

// read treats a missing file as empty.
func (b *batch) read(ctx context.Context, commit gitops.Hash, name string) string {
	content, err := fs.ReadFile(b.Repo.Files(ctx, commit), name)
	if !errors.Is(err, fs.ErrNotExist) {
		b.err = cmp.Or(b.err, err)
	}
	return string(content)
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
