package ecosystem

import (
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// Bounds on what is read of a tree, which may be huge.
const (
	maxFileBytes = 1 << 20
	maxDirs      = 1000
)

// foreignDirs hold files that say nothing about the project's own code.
var foreignDirs = []string{"node_modules", "vendor", "third_party", "third-party", "testdata", "venv"}

// repository is what all the directories of a tree share. It is for one goroutine.
type repository struct {
	files fs.FS
	// listing has the files in the directories nearest to the top, sorted.
	listing func() []string
	// evidence is what the project itself runs to check its code.
	evidence  func() []call
	contents  map[string]string
	manifests map[string]any
}

// tree is one directory of a repository. Its methods take paths from there.
type tree struct {
	*repository
	dir string
	// outer is the nearest enclosing project in the same language, or nil.
	outer *tree
	// inner are the directories of such projects below, from the top of the repository.
	inner []string
}

// newTree returns the top directory of files.
func newTree(files fs.FS) *tree {
	top := &tree{dir: ".", repository: &repository{files: files, contents: map[string]string{}, manifests: map[string]any{}}}
	top.listing = sync.OnceValue(func() []string { return slices.Sorted(slices.Values(listFiles(files))) })
	top.evidence = sync.OnceValue(func() []call { return gatherEvidence(top) })
	return top
}

// at returns another directory, by its path from the top of the repository.
func (r *repository) at(dir string) *tree { return &tree{repository: r, dir: dir} }

func listFiles(files fs.FS) []string {
	var found []string
	dirs := []string{"."}
	for i := 0; i < min(len(dirs), maxDirs); i++ {
		entries, _ := fs.ReadDir(files, dirs[i])
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir():
				found = append(found, path.Join(dirs[i], name))
			case name == "test" || name == "tests":
				// Tests are what is looked for, so they are listed first.
				dirs = slices.Insert(dirs, i+1, path.Join(dirs[i], name))
			case !strings.HasPrefix(name, ".") && !slices.Contains(foreignDirs, name):
				dirs = append(dirs, path.Join(dirs[i], name))
			}
		}
	}
	return found
}

// below returns the path of name from dir, if it is inside it.
func below(dir, name string) (string, bool) {
	if dir == "." {
		return name, name != "."
	}
	return strings.CutPrefix(name, dir+"/")
}

func isBelow(dir, name string) bool {
	_, ok := below(dir, name)
	return ok
}

// all returns the listed files at any depth.
func (t *tree) all() []string {
	listing := t.listing()
	if t.dir == "." {
		return listing
	}
	// The character 0 is the one after the slash.
	start, _ := slices.BinarySearch(listing, t.dir+"/")
	end, _ := slices.BinarySearch(listing, t.dir+"0")
	return immutable.Map(listing[start:end], func(file string) string { return file[len(t.dir)+1:] })
}

// matching returns the project's own files whose paths match: none of an example
// or of a project below.
func (t *tree) matching(pattern *regexp.Regexp) []string {
	return immutable.Filter(t.all(), func(file string) bool { return pattern.MatchString(file) && t.excluded(file) == "" })
}

// hasAny reports whether matching would return a file.
func (t *tree) hasAny(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(t.all(), func(file string) bool { return pattern.MatchString(file) && t.excluded(file) == "" })
}

// excluded returns the directory that makes a file none of the project's own, or "".
func (t *tree) excluded(file string) string {
	var found string
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if roleOfName(path.Base(dir)) == sample || slices.Contains(t.inner, t.path(dir)) {
			found = dir
		}
	}
	return found
}

// path returns a file's path from the top of the repository.
func (t *tree) path(name string) string { return path.Join(t.dir, name) }

// has reports whether any of the paths exists.
func (t *tree) has(paths ...string) bool { return t.first(paths...) != "" }

// first returns the first of the paths that exists, or "".
func (t *tree) first(paths ...string) string {
	for _, name := range paths {
		if _, err := fs.Stat(t.files, t.path(name)); err == nil {
			return name
		}
	}
	return ""
}

// named returns the names in the directory itself that match a glob.
func (t *tree) named(glob string) []string {
	entries, _ := fs.ReadDir(t.files, t.dir)
	return immutable.Filter(immutable.Map(entries, fs.DirEntry.Name), func(name string) bool { return matchesGlob(glob, name) })
}

func matchesGlob(glob, name string) bool {
	ok, _ := doublestar.Match(glob, name)
	return ok
}

// isListed reports whether a workspace's globs name a directory. A later one
// that starts with ! takes it out again.
func isListed(globs []string, dir string) (listed bool) {
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		// Each pair of braces multiplies the work of matching.
		if strings.Count(glob, "{") <= 2 && matchesGlob(path.Clean(glob), dir) {
			listed = !negated
		}
	}
	return listed
}

// enclosing returns the nearest outer project that has t as a member, or nil.
func (t *tree) enclosing(hasMember func(outer *tree, dir string) bool) *tree {
	for outer := t.outer; outer != nil; outer = outer.outer {
		if dir, _ := below(outer.dir, t.dir); hasMember(outer, dir) {
			return outer
		}
	}
	return nil
}

// read returns the start of a file with Unix line ends, or "".
func (t *tree) read(name string) string {
	name = t.path(name)
	content, known := t.contents[name]
	if !known {
		content = t.head(name, maxFileBytes)
		t.contents[name] = content
	}
	return content
}

// head reads up to limit bytes of a file, by its path from the top of the repository.
func (r *repository) head(name string, limit int64) string {
	file, err := r.files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return text.Normalize(data)
}

// parsed returns what parse makes of a file, and calls it once.
func parsed[T any](t *tree, name string, parse func() T) T {
	value, known := t.manifests[t.path(name)].(T)
	if !known {
		value = parse()
		t.manifests[t.path(name)] = value
	}
	return value
}

// mentions reports whether one of the files contains the text.
func (t *tree) mentions(text string, files ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return strings.Contains(t.read(file), text) })
}

// readTOML decodes as much of a file as it can.
func (t *tree) readTOML(name string, into any) {
	_ = toml.Unmarshal([]byte(t.read(name)), into)
}

// readJSON decodes as much of a file as it can: a field of an odd type leaves
// the others readable, and a broken file leaves none.
func (t *tree) readJSON(name string, into any) {
	_ = json.Unmarshal([]byte(t.read(name)), into)
}

// script returns the command that runs a shell script in the directory. One that
// was committed from Windows is often not executable.
func (t *tree) script(name string) string {
	if info, err := fs.Stat(t.files, t.path(name)); err == nil && info.Mode()&0o100 != 0 {
		return "./" + name
	}
	return "sh ./" + name
}

// captures returns the first group of each match.
func captures(pattern *regexp.Regexp, text string) []string {
	return immutable.Map(pattern.FindAllStringSubmatch(text, -1), func(m []string) string { return m[1] })
}
