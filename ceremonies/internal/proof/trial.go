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
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const (
	// maxFile is in bytes. A larger file is moved between trees, and not looked into.
	maxFile = 1 << 20
	// maxTestsRead bounds the search for tests that name a file.
	maxTestsRead = 200
)

// trial holds the state of proving one story.
type trial struct {
	Prover
	Story
	before, after fs.FS
	changed       files
	// oldTests are the base's test files.
	oldTests []string
	proof    pipeline.Proof
	// onStory is set by runOnStory.
	onStory *outcome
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
	t.oldTests = immutable.Filter(paths, t.isTest)
	for _, change := range changes {
		t.changed = append(t.changed, t.newFile(change))
		if change.Added() {
			paths = append(paths, change.Path)
		}
	}
	if err := t.markScripts(paths); err != nil {
		return nil, fmt.Errorf("find the check scripts: %w", err)
	}
	if err := t.releaseLaterTests(ctx); err != nil {
		return nil, fmt.Errorf("find the tests that the sprint added: %w", err)
	}
	return t, ctx.Err()
}

func (p Prover) isTest(name string) bool {
	return glob.Match(p.Config.Tests, name) || supportName.MatchString(name)
}

func (t *trial) newFile(change gitops.Change) file {
	f := file{
		Change: change, test: t.isTest(change.Path),
		revert: put(change.Path, change.Old), apply: put(change.Path, change.New),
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
		named := !f.Added() && slices.Contains(t.Named, f.Path)
		f.declared = (f.test || f.script) && (named || glob.Match(t.Declared, f.Path))
	}
	return nil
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

var lineComment = regexp.MustCompile(`(?m)^\s*(#|//).*`)

// namedBy returns a function that reports whether one of the tests runs or imports a file.
func namedBy(tree fs.FS, tests []string) func(string) bool {
	text := sync.OnceValue(func() []byte {
		var all []byte
		for _, name := range tests[:min(len(tests), maxTestsRead)] {
			all = append(all, lineComment.ReplaceAll(read(tree, name), nil)...)
		}
		return all
	})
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

// file is one of the story's changes, and the part that it plays.
type file struct {
	gitops.Change
	// test covers fixtures and helpers too. support marks a helper that the
	// tests globs miss.
	test, support bool
	// script means that the story's checks read the file, and guarded that the
	// base's do. A test runner in the tests' directory is both test and script.
	script, guarded bool
	// hook marks a new test file that could keep other tests from running.
	hook     bool
	declared bool
	// product marks a file that the checks run, and that was not taken for a script.
	product bool

	// revert undoes the change in the story's tree, and apply makes it in the
	// base's. For a manifest they move only the part that is a script.
	revert, apply gitops.Edit
}

var (
	document    = regexp.MustCompile(`(?i)\.(md|mdx|markdown|rst|adoc)$|^docs?/|(^|/)(readme|changelog|license|notice)(\.txt)?$`)
	supportName = regexp.MustCompile(`(?i)(^|/)(test[-_]?(utils?|helpers?|lib|support)(/|\.\w+$)|conftest\.py$)`)
	helperName  = regexp.MustCompile(`(?i)(^|[/_-])(helpers?|lib|utils?|common|support|setup|harness|assert)(/|\.\w+$)`)
	goHelpers   = regexp.MustCompile(`(^|[/_])(test)?helpers?_test\.go$`)
	// caseName is how runners know a test, whatever it is a test of.
	caseName = regexp.MustCompile(`(?i)[._-](test|spec)\.\w+$|(^|/)test_\w+\.py$`)
)

func (f file) isCode() bool   { return !f.test && !f.script && !document.MatchString(f.Path) }
func (f file) isScript() bool { return f.script }

// isHelper reports whether the file serves tests without being one.
func (f file) isHelper() bool {
	if f.support || goHelpers.MatchString(f.Path) {
		return f.test
	}
	return f.test && !caseName.MatchString(f.Path) && (supportName.MatchString(f.Path) || helperName.MatchString(f.Path))
}

// isCase reports whether the story adds or changes a test proper, or its data.
func (f file) isCase() bool { return f.test && !f.isHelper() && !f.Deleted() }

var (
	goHook    = regexp.MustCompile(`(?m)^func (TestMain|init)\(`)
	otherHook = regexp.MustCompile(`(?m)\.only\(|^\s*(fit|fdescribe)\(|\b(process\.exit|os\._exit|pytest\.exit)\(|^exit( 0)?\s*$`)
)

func isHook(name string, content []byte) bool {
	if path.Ext(name) == ".go" {
		return goHook.Match(content)
	}
	return path.Base(name) == "conftest.py" || otherHook.Match(content)
}

type files []file

func (fs files) where(keep func(file) bool) files { return immutable.Filter(fs, keep) }

func (fs files) paths() []string {
	return immutable.Map(fs, func(f file) string { return f.Path })
}

func (fs files) revert() []gitops.Edit {
	return immutable.Map(fs, func(f file) gitops.Edit { return f.revert })
}

func (fs files) apply() []gitops.Edit {
	return immutable.Map(fs, func(f file) gitops.Edit { return f.apply })
}

func put(name string, entry gitops.Entry) gitops.Edit {
	return gitops.Edit{Path: name, Entry: entry, Remove: entry == gitops.Entry{}}
}

// corrupt returns edits after which the tests are valid in no language. Checks
// that still pass do not run them.
func corrupt(tests []string) []gitops.Edit {
	return immutable.Map(tests, func(name string) gitops.Edit {
		return gitops.Edit{Path: name, Content: []byte("exit 1 )(\n")}
	})
}

// noteChanges records what the reviewers should look at, whatever the runs show.
func (t *trial) noteChanges() {
	sensitive := t.changed.where(func(f file) bool { return f.guarded || f.test && !f.Added() })
	t.proof.Declared = sensitive.where(func(f file) bool { return f.declared }).paths()
	t.proof.Undeclared = sensitive.where(func(f file) bool { return !f.declared && !f.hook }).paths()
	if len(t.Files) > 0 {
		t.proof.Outside = t.changed.where(func(f file) bool { return !f.declared && !glob.Match(t.Files, f.Path) }).paths()
	}

	t.noteFiles("New test files that could keep other tests from running: %s.", func(f file) bool { return f.hook })
	t.noteFiles("Existing test files were deleted: %s.", func(f file) bool { return f.test && f.Deleted() })
	t.noteFiles("The checks run these files, which were taken for product code and not guarded: %s.",
		func(f file) bool { return f.product })
	t.noteFiles("These build files can switch tests off, and are not guarded because they also hold dependencies: %s.",
		func(f file) bool { return !f.guarded && !f.test && scripts.Inseparable(f.Path) })
	if t.BaseRed && len(t.oldTests) == 0 {
		t.noteFiles("The base had no tests, so nothing holds these new check scripts to an earlier form: %s.",
			func(f file) bool { return f.script && !f.guarded })
	}
	if t.Kind == backlog.Docs || t.Kind == backlog.Test {
		t.noteFiles("A story of kind "+string(t.Kind)+" owes no failing test, yet this one changes %s.", file.isCode)
	}
}

func (t *trial) noteFiles(format string, which func(file) bool) {
	if found := t.changed.where(which); len(found) > 0 {
		t.note(format, inline(found.paths()))
	}
}
