package proof

import (
	"bytes"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/scripts"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

var (
	fixtureDir = lazy.Regexp(`(?i)(^|/)_*(test[-_]?)?fixtures?_*/|(^|/)test[-_]?(data|files|cases)/`)
	// sampleDir is a sign of a fixture only for data.
	sampleDir  = lazy.Regexp(`(?i)(^|/)_*(goldens?|snapshots?|cassettes|samples?)_*/|\.(golden|snap)$`)
	sourceFile = lazy.Regexp(`(?i)\.(go|py|rb|rs|zig|php|java|kts?|scala|cs|swift|dart|exs?|pl|pm|lua|[cm]?[jt]sx?|vue|svelte|[ch](pp|xx|c)?|(ba|z)?sh)$`)
)

// markFixtures takes new files outside the tests globs for fixtures if only the
// story's tests use them. Left behind, they would fail even a hollow test on the base.
func (t *trial) markFixtures() {
	cases := t.changed.where(file.isCase).paths()
	if len(cases) == 0 {
		return
	}
	byTests := t.usedBy(cases)
	mayBe := func(f file) bool {
		switch {
		case !f.Added() || f.test || f.script || f.product:
			return false
		case t.isData(f):
			return (fixtureDir().MatchString(f.Path) || sampleDir().MatchString(f.Path) || byTests(f.Path)) && !t.joinsProductData(f.Path)
		default:
			// A package of the product may have such a name, and then has tests or other code in it.
			isBeside := func(test string) bool { return path.Dir(test) == path.Dir(f.Path) }
			return fixtureDir().MatchString(f.Path) && !slices.ContainsFunc(cases, isBeside) && !t.joinsProductData(f.Path)
		}
	}
	code := t.changed.where(func(f file) bool { return f.isCode() && !mayBe(f) })
	if len(code) == 0 {
		return // they are all that the story delivers
	}
	byCode := t.usedBy(code.paths())
	for i, f := range t.changed {
		isImported := !t.isData(f) && byCode(path.Dir(f.Path))
		if mayBe(f) && !byCode(f.Path) && !isImported {
			t.changed[i].test, t.changed[i].support = true, true
		}
	}
}

func (t *trial) isData(f file) bool {
	return !sourceFile().MatchString(f.Path) && f.New.Mode == gitops.File && !scripts.IsManifest(f.Path) &&
		!bytes.HasPrefix(read(t.after, f.Path), []byte("#!"))
}

// usedBy returns a function that reports whether one of the story's files names another, or the new directory that it is in.
func (t *trial) usedBy(users []string) func(string) bool {
	named := namedBy(t.after, users)
	return func(name string) bool {
		dir := path.Dir(name)
		return named(name) || dir != "." && len(t.oldFilesIn(dir)) == 0 && named(dir)
	}
}

// joinsProductData reports whether a file lies among others of its type that no test
// reads, as a new locale does. The product may find it there without naming it.
func (t *trial) joinsProductData(name string) bool {
	dir := path.Dir(name)
	like := immutable.Filter(t.oldFilesIn(dir), func(old string) bool { return path.Ext(old) == path.Ext(name) })
	if dir == "." || len(like) == 0 {
		return false
	}
	byOldTests := namedBy(t.before, t.oldTests)
	readsAll := (fixtureDir().MatchString(name) || sampleDir().MatchString(name)) && byOldTests(dir)
	return !readsAll && !slices.ContainsFunc(like[:min(len(like), maxSiblings)], byOldTests)
}

const maxSiblings = 20

func (t *trial) oldFilesIn(dir string) []string {
	return immutable.Filter(t.oldPaths, func(old string) bool { return path.Dir(old) == dir })
}
