package proof

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/scripts"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	// maxFile is in bytes. A larger file is moved between trees, and not looked into.
	maxFile = 1 << 20
	// maxTestsRead bounds the search for tests that name a file.
	maxTestsRead = 200
	// maxDiffed bounds the files whose changed lines are read.
	maxDiffed = 2000
)

// trial holds the state of proving one story.
type trial struct {
	Prover
	Story
	before, after fs.FS
	changed       files
	// hunks are the changed lines of the first maxDiffed files, by path.
	hunks map[string][]gitops.Hunk
	// oldPaths are the base's files, and oldTests the tests among them.
	oldPaths, oldTests []string
	proof              pipeline.Proof
	// onStory is set by runOnStory.
	onStory *outcome
	// withoutCode is how the tests ended without the story's code, by title. It is empty where the runner names none.
	withoutCode map[string]pipeline.TestOutcome
	// suiteWithoutCode is how the checks as a whole did.
	suiteWithoutCode pipeline.TestOutcome
}

// newTrial sorts the story's changes into tests, check scripts and code.
func (p Prover) newTrial(ctx context.Context, story Story) (*trial, error) {
	changes, err := p.Repo.Changes(ctx, story.Base, story.Commit)
	if err != nil {
		return nil, fmt.Errorf("list the story's changes: %w", err)
	}
	paths, err := p.Repo.List(ctx, story.Base)
	if err != nil {
		return nil, fmt.Errorf("list the base's files: %w", err)
	}
	t := &trial{Prover: p, Story: story, before: p.Repo.Files(ctx, story.Base), after: p.Repo.Files(ctx, story.Commit)}
	t.oldPaths, t.oldTests = slices.Clip(paths), immutable.Filter(paths, t.isTest)
	t.withoutCode, t.suiteWithoutCode = map[string]pipeline.TestOutcome{}, pipeline.OutcomeNotTried
	for _, change := range changes {
		t.changed = append(t.changed, t.newFile(change))
		if change.Added() {
			paths = append(paths, change.Path)
		}
	}
	if err := t.readHunks(ctx); err != nil {
		return nil, fmt.Errorf("read the story's changes: %w", err)
	}
	if err := t.markScripts(paths); err != nil {
		return nil, fmt.Errorf("find the check scripts: %w", err)
	}
	t.markFixtures()
	t.splitInSourceTests()
	if err := t.releaseLaterTests(ctx); err != nil {
		return nil, fmt.Errorf("find the tests that the sprint added: %w", err)
	}
	return t, ctx.Err()
}

func (t *trial) readHunks(ctx context.Context) error {
	t.hunks = map[string][]gitops.Hunk{}
	paths := t.changed.where(func(f file) bool { return !vendored().MatchString(f.Path) && !upkeep().MatchString(f.Path) }).paths()
	for batch := range slices.Chunk(paths[:min(len(paths), maxDiffed)], 200) {
		hunks, err := t.Repo.Hunks(ctx, t.Base, t.Commit, batch...)
		if err != nil {
			return err
		}
		for _, hunk := range hunks {
			t.hunks[hunk.Path] = append(t.hunks[hunk.Path], hunk)
		}
	}
	return nil
}

func (p Prover) isTest(name string) bool {
	return glob.Match(p.Config.Tests, name) || supportName().MatchString(name)
}

func (t *trial) newFile(change gitops.Change) file {
	f := file{
		Change: change, test: t.isTest(change.Path),
		revert: put(change.Path, change.Old), apply: put(change.Path, change.New),
		remove: put(change.Path, gitops.Entry{}), blank: gitops.Edit{Path: change.Path, Content: []byte("\n")},
	}
	f.support = f.test && !glob.Match(t.Config.Tests, f.Path)
	f.hook = f.test && f.Added() && len(t.oldTests) > 0 && isHook(f.Path, read(t.after, f.Path))
	return f
}

// markScripts finds the check scripts, and applies the declaration to them and to the tests.
func (t *trial) markScripts(paths []string) error {
	// The story's own tests have no say in what is guarded.
	project := scripts.Project{Files: t.before, Paths: paths, IsTest: t.isTest, Tested: namedBy(t.before, t.oldTests)}
	old, err := scripts.Find(t.Config.Checks, project)
	if err != nil {
		return err
	}
	project.Files, project.Tested = t.after, namedBy(t.after, slices.Concat(t.changed.where(file.isCase).paths(), t.oldTests))
	now, err := scripts.Find(t.Config.Checks, project)
	if err != nil {
		return err
	}
	for i := range t.changed {
		f := &t.changed[i]
		listed := glob.Match(t.Config.Proof.Scripts, f.Path)
		if !listed && !f.test && !f.Deleted() && scripts.IsManifest(f.Path) {
			t.markManifest(f, old, now)
		} else {
			f.guarded = listed || old.Has(f.Path) || t.hidesTests(*f)
			f.script = f.guarded || now.Has(f.Path)
			f.product = !f.script && (old.Product(f.Path) || now.Product(f.Path))
		}
		if f.Added() && (len(t.oldTests) == 0 || t.BaseRed && old.Named(f.Path)) {
			f.guarded = false // it shadows nothing, or the base is red for want of it
		}
		f.declared = (f.test || f.script) && t.declares(*f)
	}
	return nil
}

func (t *trial) declares(f file) bool {
	return !f.Added() && slices.Contains(t.Named, f.Path) || glob.Match(t.Declared, f.Path)
}

func (t *trial) markManifest(f *file, old, now scripts.Set) {
	before, after := read(t.before, f.Path), read(t.after, f.Path)
	back := old.Graft(f.Path, after, before)
	if bytes.Equal(back, after) {
		return
	}
	f.script, f.guarded = true, true
	f.revert = gitops.Edit{Path: f.Path, Content: back}
	if t.BaseRed && len(t.oldTests) == 0 && old.Blank(f.Path, before) {
		f.guarded = false // its first entries are new scripts
	}
	if !f.Added() {
		f.apply = gitops.Edit{Path: f.Path, Content: now.Graft(f.Path, before, after)}
	}
}

// hidesTests reports whether a new go.mod takes existing tests out of ./... .
func (t *trial) hidesTests(f file) bool {
	dir, name := path.Split(f.Path)
	return f.Added() && name == "go.mod" && dir != "" &&
		slices.ContainsFunc(t.oldTests, func(test string) bool { return strings.HasPrefix(test, dir) })
}

var lineComment = lazy.Regexp(`(?m)^\s*(#|//).*`)

// textOf joins the first of the files, without their comments.
func textOf(tree fs.FS, names []string) []byte {
	var all []byte
	for _, name := range names[:min(len(names), maxTestsRead)] {
		all = append(all, lineComment().ReplaceAll(read(tree, name), nil)...)
	}
	return all
}

// namedBy returns a function that reports whether one of the files runs, reads or imports another.
func namedBy(tree fs.FS, names []string) func(string) bool {
	text := sync.OnceValue(func() []byte { return textOf(tree, names) })
	return func(name string) bool {
		base := strings.ToValidUTF8(path.Base(name), "")
		stem := regexp.QuoteMeta(strings.TrimSuffix(base, path.Ext(base)))
		return regexp.MustCompile(`\b` + regexp.QuoteMeta(base) + `\b|/` + stem + `['"]|(import|from) [\w.]*\b` + stem + `\b`).Match(text())
	}
}

// read returns nothing for what is not an ordinary file of a readable size.
// Content only refines a decision, and a failing repository fails the next run.
func read(tree fs.FS, name string) []byte {
	if info, err := fs.Lstat(tree, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	content, _ := fs.ReadFile(tree, name)
	return content
}

func (t *trial) note(format string, args ...any) {
	t.proof.Notes = append(t.proof.Notes, fmt.Sprintf(format, args...))
}
