package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
)

// Diff is what the program measures of a sprint's own change.
type Diff struct {
	Files []File
	// Dependencies has a line for each new one, and for each manifest that could not be read.
	Dependencies []string
}

// File is a file that changed.
type File struct {
	// OldPath differs from Path only if the file was renamed.
	Path, OldPath  string
	Added, Removed int
	Binary         bool
}

// maxPath is in characters.
const maxPath = 200

// Name is the file's path, and that before a rename, on one line.
func (f File) Name() string {
	if f.OldPath != f.Path {
		return text.Clip(f.OldPath, maxPath) + " → " + text.Clip(f.Path, maxPath)
	}
	return text.Clip(f.Path, maxPath)
}

// Lines says how much the file changed, as in "+12 -3".
func (f File) Lines() string {
	switch {
	case f.Binary:
		return "binary"
	case f.Removed == 0:
		return fmt.Sprintf("+%d", f.Added)
	case f.Added == 0:
		return fmt.Sprintf("-%d", f.Removed)
	default:
		return fmt.Sprintf("+%d -%d", f.Added, f.Removed)
	}
}

// Stat is a diffstat of a bounded size. It is zero where nothing changed.
type Stat struct {
	// Total reads as in "3 files, +40 -2".
	Total string
	// Files are the most changed ones, by path.
	Files []File
	// Rest is the total of the other files, if there are any.
	Rest string
}

// Stat returns the diffstat, with at most limit files.
func (d Diff) Stat(limit int) Stat {
	files := slices.Clone(d.Files)
	slices.SortStableFunc(files, func(a, b File) int { return b.Added + b.Removed - a.Added - a.Removed })
	shown := files[:min(len(files), limit)]
	slices.SortFunc(shown, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return Stat{Total: total(files, "file"), Files: shown, Rest: total(files[len(shown):], "more file")}
}

func total(files []File, noun string) string {
	if len(files) == 0 {
		return ""
	}
	var sum File
	for _, file := range files {
		sum.Added += file.Added
		sum.Removed += file.Removed
	}
	return text.Count(len(files), noun) + ", " + sum.Lines()
}
