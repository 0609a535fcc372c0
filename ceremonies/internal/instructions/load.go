package instructions

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"syscall"
)

// maxDepth ends a walk through links that lead back to a directory above them.
const maxDepth = 12

// file is what a CLI makes of a path, with nothing left that leads to another.
type file struct {
	text string
	mode fs.FileMode
}

// load returns the files at or below a path of a tree, by name. It follows
// links, and writes imports out.
func (r resetter) load(tree fs.FS, name string) (map[string]file, error) {
	files := map[string]file{}
	var visit func(name string, depth int) error
	visit = func(name string, depth int) error {
		info, err := fs.Stat(tree, name)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP), depth > maxDepth:
			return nil
		case err != nil:
			return err
		case !info.IsDir():
			text, err := r.expand(tree, name, map[string]bool{})
			files[name] = file{text, info.Mode().Perm() | 0o600}
			return err
		}
		entries, err := fs.ReadDir(tree, name)
		for _, entry := range entries {
			err = errors.Join(err, visit(path.Join(name, entry.Name()), depth+1))
		}
		return err
	}
	return files, visit(name, 0)
}

// importOf matches "@path", with which Markdown for Claude Code and Gemini CLI takes in another file.
var importOf = regexp.MustCompile(`(^|\s)@(\S+)`)

// expand returns a file's text followed by that of its imports. Those become
// code spans, which no CLI follows.
func (r resetter) expand(tree fs.FS, name string, seen map[string]bool) (string, error) {
	seen[name] = true
	data, err := fs.ReadFile(tree, name)
	if err != nil || path.Ext(name) != ".md" {
		return string(data), err
	}
	var imported strings.Builder
	text := importOf.ReplaceAllStringFunc(string(data), func(match string) string {
		space, written, _ := strings.Cut(match, "@")
		target := path.Join(path.Dir(name), written)
		if path.IsAbs(written) || !isFile(r.base, target) && !isFile(r.commit, target) {
			return match
		}
		if !seen[target] && isFile(tree, target) {
			text, readErr := r.expand(tree, target, seen)
			err = errors.Join(err, readErr)
			fmt.Fprintf(&imported, "\n\nImported from %s:\n\n%s", target, text)
		}
		return space + "`@" + written + "`"
	})
	return text + imported.String(), err
}

func isFile(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && info.Mode().IsRegular()
}
