package instructions

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/templates/data"
)

const (
	// maxDescription is in runes.
	maxDescription = 300
	// maxImportDepth is how far Claude Code follows imports.
	maxImportDepth = 5
)

// claudeDir holds rules and skills, at the top of a project or in any directory.
const claudeDir = ".claude"

var (
	conventionNames = []string{"AGENTS.md", "CLAUDE.md", claudeDir + "/CLAUDE.md"}
	// foreignDirs hold other projects, or examples, whose instructions are not this project's.
	foreignDirs = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures"}
)

// Conventions are what a project tells its agents, in the order in which a prompt has them.
// A CLI would load them only together with the worktree's hooks and permissions.
type Conventions []convention

type convention struct {
	// files are the file itself, and then those that it imports.
	files []data.File
	// scope has the globs of the paths that it is about. It is empty for the whole project.
	scope []string
	// skill is what a skill is for. Its text is never quoted.
	skill string
}

// ReadConventions finds them in a tree with those paths.
func ReadConventions(tree fs.FS, paths []string) (Conventions, error) {
	r := conventionReader{tree: tree}
	for _, dir := range conventionDirs(paths) {
		r.readDir(dir)
	}
	return r.found, r.err
}

// conventionDirs returns the top directory, and then the others that have instructions.
func conventionDirs(paths []string) []string {
	var dirs []string
	for _, name := range paths {
		parts := strings.Split(name, "/")
		depth := slices.IndexFunc(parts, func(part string) bool { return part == claudeDir || slices.Contains(conventionNames, part) })
		if depth > 0 && !slices.ContainsFunc(parts[:depth], func(dir string) bool { return slices.Contains(foreignDirs, dir) }) {
			dirs = append(dirs, path.Join(parts[:depth]...))
		}
	}
	slices.Sort(dirs)
	return append([]string{"."}, slices.Compact(dirs)...)
}

type conventionReader struct {
	tree  fs.FS
	found Conventions
	err   error
}

func (r *conventionReader) readDir(dir string) {
	var scope []string
	if dir != "." {
		scope = []string{dir + "/**"}
	}
	for _, name := range conventionNames {
		r.add(convention{files: r.withImports(path.Join(dir, name)), scope: scope})
	}
	r.readRules(dir, scope)
	r.readSkills(dir)
}

func (r *conventionReader) add(c convention) {
	if len(c.files) > 0 {
		r.found = append(r.found, c)
	}
}

func (r *conventionReader) readRules(dir string, dirScope []string) {
	rules := path.Join(dir, claudeDir, "rules")
	if !isDir(r.tree, rules) {
		return
	}
	err := fs.WalkDir(r.tree, rules, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		rule := convention{files: r.withImports(name)}
		for _, pattern := range frontMatterOf(r.text(name)).globs() {
			rule.scope = append(rule.scope, path.Join(dir, pattern))
		}
		if rule.scope == nil {
			rule.scope = dirScope
		}
		r.add(rule)
		return nil
	})
	r.err = errors.Join(r.err, err)
}

func (r *conventionReader) readSkills(dir string) {
	skills := path.Join(dir, claudeDir, "skills")
	if !isDir(r.tree, skills) {
		return
	}
	entries, err := fs.ReadDir(r.tree, skills)
	r.err = errors.Join(r.err, err)
	for _, entry := range entries {
		name := path.Join(skills, entry.Name(), "SKILL.md")
		content := r.text(name)
		if about := frontMatterOf(content); content != "" && !about.UsersOnly {
			purpose := text.Clip(cmp.Or(about.Description, entry.Name()), maxDescription)
			r.add(convention{files: []data.File{{Path: name}}, skill: purpose})
		}
	}
}

// text is empty for a path that is no file of text.
func (r *conventionReader) text(name string) string {
	if !isFile(r.tree, name) {
		return ""
	}
	content, err := fs.ReadFile(r.tree, name)
	r.err = errors.Join(r.err, err)
	decoded := strings.TrimSpace(text.Normalize(content))
	if strings.ContainsRune(decoded, 0) {
		return ""
	}
	return decoded
}

// withImports returns a file and what it imports, each once.
func (r *conventionReader) withImports(name string) (files []data.File) {
	var visit func(name string, depth int)
	visit = func(name string, depth int) {
		if depth > maxImportDepth || slices.ContainsFunc(files, func(f data.File) bool { return f.Path == name }) {
			return
		}
		content := r.text(name)
		if content == "" {
			return
		}
		// In a prompt too, Claude Code would paste in the worktree's version of an import.
		content, targets := cutImports(name, content, func(target string) bool { return isFile(r.tree, target) })
		files = append(files, data.File{Path: name, Text: content})
		for _, target := range targets {
			visit(target, depth+1)
		}
	}
	visit(name, 0)
	return files
}
