package ecosystem

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// searchPaths are the variables through which programs and libraries are found.
var searchPaths = []string{"PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB"}

// OwnCodeFirst returns an environment in which what runs in a worktree finds
// that worktree's code. The user's leads to their checkout, through an active
// virtual environment, an editable install or direnv, and a check or a reviewer
// would judge the wrong code without noticing.
func OwnCodeFirst(env []string, checkout, worktree string) []string {
	t := newTree(os.DirFS(worktree))
	own := environ(slices.Clone(env))
	for _, name := range searchPaths {
		for _, dir := range slices.Backward(filepath.SplitList(own.get(name))) {
			if inside, ok := within(checkout, dir); ok && t.has(inside) {
				own.prepend(name, filepath.Join(worktree, inside))
			}
		}
	}
	if t.has(installablePython...) {
		own.prepend("PYTHONPATH", filepath.Join(worktree, pythonRoot(t)))
	}
	// An install then goes there too, and not into the user's environment.
	if venv := t.first(".venv/pyvenv.cfg", "venv/pyvenv.cfg"); venv != "" {
		venv = filepath.Join(worktree, filepath.Dir(venv))
		own.set("VIRTUAL_ENV", venv)
		own.prepend("PATH", filepath.Join(venv, "bin"))
	}
	return own
}

// IgnorePatterns returns patterns for what running a worktree's code leaves in it, and a
// young project often does not ignore yet. Two stories that commit it conflict.
func IgnorePatterns(worktree string) (patterns []string) {
	files := listFiles(os.DirFS(worktree))
	if slices.ContainsFunc(files, func(file string) bool { return filepath.Ext(file) == ".py" }) {
		patterns = append(patterns, "__pycache__/")
	}
	if slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == "Cargo.toml" }) {
		patterns = append(patterns, "/target/")
	}
	if slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == "package.json" }) {
		patterns = append(patterns, "node_modules/")
	}
	return patterns
}

// within returns the path of a directory from root, which is free of links.
func within(root, dir string) (string, bool) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return "", false
	}
	inside, err := filepath.Rel(root, resolved)
	return inside, err == nil && filepath.IsLocal(inside)
}

type environ []string

func (e *environ) get(name string) string {
	for _, entry := range slices.Backward(*e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (e *environ) set(name, value string) {
	*e = slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	*e = append(*e, name+"="+value)
}

func (e *environ) prepend(name, dir string) {
	others := slices.DeleteFunc(filepath.SplitList(e.get(name)), func(other string) bool { return other == dir })
	e.set(name, strings.Join(slices.Insert(others, 0, dir), string(filepath.ListSeparator)))
}
