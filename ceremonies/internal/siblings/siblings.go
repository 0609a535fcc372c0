// Package siblings makes the dependencies that lie beside the user's checkout,
// such as ../units, resolve from a worktree. The worktree lies in a directory of
// its own, its slot, as deep as those paths climb, and links stand in for the rest:
//
//	slot/shared      → ../../shared, from the checkout
//	slot/_/units     → ../units
//	slot/_/3         the worktree
package siblings

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/gitops"
)

const (
	// level names each directory between a slot and its worktree.
	level = "_"
	// maxSiblings ends the search among siblings that lead on and on.
	maxSiblings = 1000
)

// plainName is a name that a worktree can take from the checkout. It is not
// hidden, and localpath can tell where it ends.
var plainName = regexp.MustCompile(`^\w[\w.-]*\w$`)

// Set is the paths outside a checkout that a worktree is to reach. The zero Set has none.
type Set struct {
	checkout string
	entries  map[entry]bool
	// dirs are the dependencies themselves, which may lie deep in an entry.
	dirs []string
	// opened are the directories that a project with npm gets as real ones, with a link for each of their
	// entries, and the files that it gets copies of.
	opened map[string]bool
	npm    bool
}

// entry is a name in the directory so many levels above the checkout.
type entry struct {
	up   int
	name string
}

func newSet(checkout string) Set {
	return Set{checkout: checkout, entries: map[entry]bool{}, opened: map[string]bool{}}
}

// Find returns the siblings that a tree's manifests name, those that theirs name, and so on.
func Find(checkout string, files fs.FS) Set {
	s := newSet(checkout)
	s.npm = usesNpm(files)
	seen := map[string]bool{}
	for todo := ecosystem.Siblings(files); len(todo) > 0 && len(seen) < maxSiblings; todo = todo[1:] {
		if path := todo[0]; !seen[path] {
			seen[path] = true
			todo = append(todo, s.add(path)...)
		}
	}
	return s
}

// add takes in a cleaned path from the checkout's top, and returns those that it leads to.
func (s *Set) add(path string) (more []string) {
	dir := filepath.Join(s.checkout, path)
	parts := strings.Split(path, "/")
	up := slices.IndexFunc(parts, func(part string) bool { return part != ".." })
	if _, err := os.Stat(dir); err != nil || up == 0 || up > strings.Count(s.checkout, "/") {
		return nil
	}
	if up < 0 {
		// The checkout lies inside this dependency, so no one link can stand for it.
		return entriesOf(dir, path)
	}
	e := entry{up, parts[up]}
	s.entries[e] = true
	if s.holdsCheckout(e) {
		direct, _ := filepath.Rel(s.checkout, dir) // both are absolute
		return []string{direct}
	}
	s.dirs = append(s.dirs, dir)
	s.openForNpm(dir, e)
	for _, next := range ecosystem.Siblings(os.DirFS(dir)) {
		more = append(more, filepath.Join(path, next))
	}
	return more
}

// usesNpm counts Yarn 1 too. It is false for pnpm and its like, which pack a dependency and leave its links out.
func usesNpm(files fs.FS) bool {
	has := func(name string) bool {
		_, err := fs.Stat(files, name)
		below, _ := fs.Glob(files, "*/"+name)
		return err == nil || len(below) > 0
	}
	return has("package.json") && !slices.ContainsFunc([]string{"pnpm-lock.yaml", ".yarnrc.yml", "bun.lock", "bun.lockb"}, has)
}

// openForNpm keeps links off the way to a package in an entry. Npm would write
// the path that they lead to into package.json and its lock file, and Yarn 1 would fail.
// It also sets the mode of the package's commands, which are the user's files and read-only in the sandbox.
func (s *Set) openForNpm(dir string, e entry) {
	content, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return
	}
	var manifest struct{ Bin any }
	_ = json.Unmarshal(content, &manifest) // npm names what is wrong with it
	commands, _ := manifest.Bin.(map[string]any)
	for _, value := range append(slices.Collect(maps.Values(commands)), manifest.Bin, ".") {
		if name, _ := value.(string); filepath.IsLocal(name) {
			for path := filepath.Join(dir, name); path != above(s.checkout, e.up); path = filepath.Dir(path) {
				s.opened[path] = true
			}
		}
	}
}

// entriesOf returns the paths of what a directory holds, by way of its path from the checkout.
func entriesOf(dir, path string) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read resolves for nobody
	for _, entry := range entries {
		if entry.Name() != ".git" {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths
}

// Neighbours returns the projects in the directory that holds the checkout, on which a story may come to depend.
func Neighbours(checkout string) Set {
	s := newSet(checkout)
	paths := entriesOf(filepath.Dir(checkout), "..")
	for _, path := range paths[:min(len(paths), maxSiblings)] {
		if name := filepath.Base(path); !strings.HasPrefix(name, ".") && isProject(filepath.Join(checkout, path)) {
			s.entries[entry{1, name}] = true
			s.openForNpm(filepath.Join(checkout, path), entry{1, name})
		}
	}
	return s
}

func isProject(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return ecosystem.IsManifest(entry.Name()) })
}

// With returns the union of two sets of one checkout.
func (s Set) With(other Set) Set {
	both := newSet(s.checkout)
	both.dirs, both.npm = slices.Concat(s.dirs, other.dirs), s.npm || other.npm
	for _, one := range []Set{s, other} {
		maps.Copy(both.entries, one.entries)
		maps.Copy(both.opened, one.opened)
	}
	return both
}

// Dirs returns the directories of the dependencies.
func (s Set) Dirs() []string { return s.dirs }

// Targets returns what the links lead to, outside the slot.
func (s Set) Targets() (targets []string) {
	for e := range s.entries {
		if !s.holdsCheckout(e) {
			targets = append(targets, e.from(s.checkout))
		}
	}
	return targets
}

// StandIns returns the real directories that Link makes beside a worktree. A write to one stays in the slot.
func (s Set) StandIns(worktree string) (dirs []string) {
	for e := range s.entries {
		if info, err := os.Lstat(e.from(worktree)); err == nil && info.IsDir() && e.up <= depthIn(SlotOf(worktree), worktree) && !s.holdsCheckout(e) {
			dirs = append(dirs, e.from(worktree))
		}
	}
	return dirs
}

func (e entry) from(dir string) string { return filepath.Join(above(dir, e.up), e.name) }

func above(dir string, levels int) string { return filepath.Join(dir, strings.Repeat("../", levels)) }

// holdsCheckout reports whether an entry is the checkout, or a directory above it.
func (s Set) holdsCheckout(e entry) bool { return e.from(s.checkout) == above(s.checkout, e.up-1) }

// depth is how far below its slot a worktree has to lie.
func (s Set) depth() int {
	depth := 1
	for e := range s.entries {
		depth = max(depth, e.up)
	}
	return depth
}

// name is the checkout's, if a dependency leads back to it. A link of that name would
// not do for Cargo, which takes one package under two paths for two. Otherwise it is
// empty, since Docker Compose names a project after its directory, and a job's
// `docker compose down` would end the user's containers.
func (s Set) name() string {
	if name := filepath.Base(s.checkout); s.entries[entry{1, name}] && plainName.MatchString(name) {
		return name
	}
	return ""
}

// Place returns where in a slot its worktree goes, under that name unless it needs the checkout's.
func (s Set) Place(slot, name string) string {
	if needed := s.name(); needed != "" {
		name = needed
	}
	return filepath.Join(slot, strings.Repeat(level+"/", s.depth()-1), name)
}

// Fit reports whether the siblings resolve from a worktree that was placed for others.
func (s Set) Fit(slot, worktree string) bool {
	return depthIn(slot, worktree) >= s.depth() && (s.name() == "" || s.name() == filepath.Base(worktree))
}

func depthIn(slot, worktree string) int {
	return strings.Count(strings.TrimPrefix(worktree, slot), "/")
}

// SlotOf undoes Place.
func SlotOf(worktree string) string {
	slot := filepath.Dir(worktree)
	for filepath.Base(slot) == level {
		slot = filepath.Dir(slot)
	}
	return slot
}

// Link makes the slot hold the worktree, its repository and the links that fit, and
// nothing else: neither another job's links, nor the files that it left beside its worktree.
func (s Set) Link(w *gitops.Worktree) error {
	depth := depthIn(SlotOf(w.Dir), w.Dir)
	for up := 1; up <= depth; up++ {
		if err := gitops.EmptyDir(above(w.Dir, up), filepath.Base(above(w.Dir, up-1)), filepath.Base(w.GitDir())); err != nil {
			return err
		}
	}
	for e := range s.entries {
		if e.up > depth {
			continue
		}
		target := e.from(s.checkout)
		if s.holdsCheckout(e) {
			target = above(w.Dir, e.up-1)
		}
		// The worktree itself may have the name.
		if err := s.link(target, e.from(w.Dir)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (s Set) link(target, at string) error {
	if !s.npm || !s.opened[target] {
		return os.Symlink(target, at)
	}
	if content, err := os.ReadFile(target); err == nil {
		return os.WriteFile(at, content, 0o755)
	}
	if err := os.Mkdir(at, 0o755); err != nil {
		return err
	}
	for _, name := range entriesOf(target, "") {
		if err := s.link(filepath.Join(target, name), filepath.Join(at, name)); err != nil {
			return err
		}
	}
	return nil
}
