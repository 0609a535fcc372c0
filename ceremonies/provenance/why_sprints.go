package provenance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/ceremonies/internal/tags"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

// record is a sprint as one of its manifests, or its journal, describes it.
type record struct {
	tags.Closed
	// tag is empty for an open sprint, and where only the checkout has the manifest.
	tag  string
	open bool
	// earlier are the sprint's earlier closes, latest first.
	earlier []*record
	// brought gives the merge that brought each commit into the sprint. It is
	// nil where the clone lacks the sprint's history.
	brought map[gitops.Hash]manifest.Merge
	// presence is nil until it is needed, since finding it may mean comparing contents.
	presence *tags.Presence
}

// place names where the sprint's files are.
func (r *record) place() string {
	if r.tag == "" {
		return r.Branch
	}
	return r.tag
}

// name is the sprint's, unless the checkout may have one of its earlier closes.
func (r *record) name() string {
	if len(r.earlier) > 0 {
		return "the latest work of " + string(r.Sprint)
	}
	return string(r.Sprint)
}

func (e *explainer) presence(ctx context.Context, sprint *record) (tags.Presence, error) {
	if sprint.presence == nil {
		found, err := sprint.PresenceIn(ctx, e.repo, e.head)
		if err != nil {
			return found, err
		}
		sprint.presence = &found
	}
	return *sprint.presence, nil
}

// readSprints reads the close tags, the manifests at head and the open sprints' journals.
// Each sprint is kept once, oldest first. The notes name those that cannot be read.
func (e *explainer) readSprints(ctx context.Context) (notes []string, err error) {
	read := func(commit gitops.Hash, dir, tag string) error {
		found, _, err := tags.Read(ctx, e.repo, commit, dir)
		if sprints.IsRefusal(err) {
			notes = append(notes, fmt.Sprintf("A sprint was left out: in %s, %v.", commit.Short(), err))
			return nil
		} else if err == nil {
			e.add(&record{Closed: tags.Closed{Manifest: found, Commit: commit}, tag: tag})
		}
		return err
	}
	found, err := tags.List(ctx, e.repo)
	for _, tag := range found {
		if tag.Commit != "" {
			err = errors.Join(err, read(tag.Commit, tag.Sprint.Dir(), tag.Name))
		}
	}
	names, _ := fs.Glob(e.repo.Files(ctx, e.head), path.Join(sprints.ID("*").Dir(), manifest.FileName))
	for _, name := range names {
		err = errors.Join(err, read(e.head, path.Dir(name), ""))
	}
	err = errors.Join(err, e.readOpenSprints(ctx))
	for _, sprint := range e.sprints {
		err = errors.Join(err, sprint.trace(ctx, e.repo))
	}
	slices.SortStableFunc(e.sprints, func(a, b *record) int { return a.Sprint.Compare(b.Sprint) })
	return notes, err
}

func (e *explainer) readOpenSprints(ctx context.Context) error {
	ids, err := journal.List(ctx, e.repo)
	open, _ := journal.Unfinished(ctx, e.repo, ids)
	for _, state := range journal.States(ctx, e.repo, open) {
		if state.IsSprint() && len(state.History) > 0 {
			e.add(&record{Closed: tags.Closed{Manifest: manifest.Of(state, nil), Commit: state.Documents()}, open: true})
		}
	}
	return err
}

// add keeps the latest record of each sprint, with the others behind it.
func (e *explainer) add(next *record) {
	at := slices.IndexFunc(e.sprints, func(r *record) bool { return r.Same(next.Closed) })
	if at < 0 {
		e.sprints = append(e.sprints, next)
		return
	}
	known := e.sprints[at]
	sameWork := known.Parent == next.Parent || known.Commit == next.Parent
	if next.Ended.Before(known.Ended) || sameWork && next.tag == "" {
		return
	}
	next.earlier = known.earlier
	if !sameWork {
		next.earlier = slices.Concat([]*record{known}, known.earlier)
	}
	e.sprints[at] = next
}

// trace works out which of the sprint's merges brought in each commit.
func (r *record) trace(ctx context.Context, repo *gitops.Repository) error {
	commits, err := repo.Commits(ctx, gitops.Range{From: r.Base, To: r.Parent})
	if err != nil {
		return ignoreMissing(err)
	}
	unclaimed := map[gitops.Hash][]gitops.Hash{}
	for _, commit := range commits {
		unclaimed[commit.Hash] = commit.Parents
	}
	// The sprint's own line of commits is in every lane, and belongs to none.
	for hash := r.Parent; len(unclaimed[hash]) > 0; {
		parent := unclaimed[hash][0]
		delete(unclaimed, hash)
		hash = parent
	}
	r.brought = map[gitops.Hash]manifest.Merge{}
	for _, merge := range r.Merges {
		r.brought[merge.Commit] = merge
		// What a story merges from outside, such as a base that moved, is not its work.
		delete(unclaimed, merge.Incoming)
		for reached := []gitops.Hash{merge.Work}; len(reached) > 0; reached = reached[1:] {
			if parents, ok := unclaimed[reached[0]]; ok {
				delete(unclaimed, reached[0])
				r.brought[reached[0]] = merge
				reached = append(reached, parents...)
			}
		}
	}
	return nil
}

// credit adds a sprint to the answer, with the merge if that is known.
func (e *explainer) credit(ctx context.Context, sprint *record, merge *manifest.Merge) error {
	presence, err := e.presence(ctx, sprint)
	e.Sources = append(e.Sources, Source{
		Sprint: sprint.Sprint, Goal: sprint.Goal, Tag: sprint.tag, Open: sprint.open, Record: sprint.Commit,
		Merged: presence == tags.Merged, Merge: merge, Story: sprint.storyOf(merge),
	})
	return err
}

func (r *record) storyOf(merge *manifest.Merge) *Story {
	if merge == nil || merge.Story == "" {
		return nil
	}
	stored := r.Story(merge.Story)
	story := &Story{
		ID: stored.ID, Title: stored.Title, Kind: stored.Kind, Dropped: stored.Dropped, Proof: r.MergesOf(stored.ID)[0].Proof,
		Tests: r.Table(*stored), Evidence: path.Join(r.Sprint.Dir(), render.EvidenceDir(stored.ID)),
	}
	for _, landing := range r.MergesOf(stored.ID) {
		story.Warnings = append(story.Warnings, landing.Proof.Warnings()...)
	}
	for _, criterion := range stored.Criteria {
		ruling := r.Audit.Ruling(criterion.ID)
		story.Criteria = append(story.Criteria, Criterion{criterion, ruling.Verdict, ruling.Evidence})
	}
	return story
}
