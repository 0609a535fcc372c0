package detect

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// Bounds on what is read of a tree, which may be huge.
const (
	maxFileBytes = 1 << 20
	maxFolders   = 200
)

// foreignFolders hold files that say nothing about the project's own code.
var foreignFolders = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "examples", "venv"}

type tree struct {
	files fs.FS
	// survey lists the files in the folders nearest to the root.
	survey func() []string
}

func newTree(files fs.FS) *tree {
	return &tree{files: files, survey: sync.OnceValue(func() []string { return survey(files) })}
}

func survey(files fs.FS) []string {
	var found []string
	folders := []string{"."}
	for i := 0; i < min(len(folders), maxFolders); i++ {
		entries, _ := fs.ReadDir(files, folders[i])
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir():
				found = append(found, path.Join(folders[i], name))
			case name == "test" || name == "tests":
				// Tests are what is looked for, so they do not wait their turn.
				folders = slices.Insert(folders, i+1, path.Join(folders[i], name))
			case !strings.HasPrefix(name, ".") && !slices.Contains(foreignFolders, name):
				folders = append(folders, path.Join(folders[i], name))
			}
		}
	}
	return found
}

// matching returns the surveyed files whose paths match.
func (t *tree) matching(pattern *regexp.Regexp) []string {
	return immutable.Filter(t.survey(), pattern.MatchString)
}

// has reports whether any of the paths exists.
func (t *tree) has(paths ...string) bool { return t.first(paths...) != "" }

// first returns the first of the paths that exists, or "".
func (t *tree) first(paths ...string) string {
	for _, name := range paths {
		if _, err := fs.Stat(t.files, name); err == nil {
			return name
		}
	}
	return ""
}

// read returns the start of a file with Unix line ends, or "".
func (t *tree) read(name string) string {
	file, err := t.files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return text.Normalize(data)
}

// readTOML decodes as much of a file as it can.
func (t *tree) readTOML(name string, into any) {
	_ = toml.Unmarshal([]byte(t.read(name)), into)
}

// script returns the command that runs a shell script at the root. One that
// was committed from Windows is often not executable.
func (t *tree) script(name string) string {
	if info, err := fs.Stat(t.files, name); err == nil && info.Mode()&0o100 != 0 {
		return "./" + name
	}
	return "sh ./" + name
}
