package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// View returns the rules for a private view of a directory. The program sees
// its entries read-only, except those whose names match a glob in hidden, and
// what it creates beside them is discarded. Other rules can open paths below it.
func View(dir string, hidden []string) []Rule {
	view := rules(private, []string{dir})
	entries, _ := os.ReadDir(dir) // What cannot be listed stays hidden.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		link, err := os.Readlink(path)
		if err == nil {
			view = append(view, Link(link, path)...)
		}
		if !matchesAny(hidden, entry.Name()) {
			view = append(view, ReadOnly(path)...)
		} else if info, err := os.Stat(path); link != "" && err == nil && info.IsDir() {
			view = append(view, Rule{Path: path, access: private})
		}
	}
	return view
}

// Alias returns a rule that puts a file, writable, in the place of another that exists.
func Alias(file, at string) []Rule { return []Rule{{Path: at, access: writable, source: file}} }

// Link returns a rule that makes a symbolic link at the top of a View.
func Link(target, at string) []Rule {
	dir, err := filepath.EvalSymlinks(filepath.Dir(at))
	if err != nil {
		return nil
	}
	return []Rule{{Path: filepath.Join(dir, filepath.Base(at)), access: linked, source: target}}
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := filepath.Match(glob, name)
		return matches
	})
}
