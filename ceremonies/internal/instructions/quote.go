package instructions

import (
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/templates/data"
)

// What a prompt holds, in bytes: of one file, of all files, and of the notes on those that it leaves out.
const (
	maxFile   = 24 << 10
	maxQuoted = 64 << 10
	maxNotes  = 8 << 10
)

// Scoped reports whether what a prompt quotes depends on the paths of the work.
func (all Conventions) Scoped() bool {
	return slices.ContainsFunc(all, func(c convention) bool { return c.scope != nil })
}

// For returns the conventions for work on some paths or globs. It quotes those that
// apply, and no text twice. Every other file has a note that says when to read it.
func (all Conventions) For(work []string) []data.File {
	var quoted, notes []data.File
	for _, c := range all {
		if c.skill != "" || c.scope != nil && !glob.Overlap(c.scope, work) {
			notes = append(notes, data.File{Path: c.files[0].Path, Text: c.note()})
			continue
		}
		for _, file := range c.files {
			if len(file.Text) > maxFile {
				file.Text = text.Head(file.Text, maxFile) + "\n[Read the rest in " + file.Path + ".]"
			}
			switch {
			case slices.ContainsFunc(quoted, func(f data.File) bool { return f.Text == file.Text }):
			case size(quoted)+len(file.Text) > maxQuoted:
				notes = append(notes, data.File{Path: file.Path, Text: "[Read this file before you begin.]"})
			default:
				quoted = append(quoted, file)
			}
		}
	}
	return append(quoted, shorten(notes)...)
}

func (c convention) note() string {
	if c.skill != "" {
		return "[A skill. Read this file if it fits your task: " + c.skill + "]"
	}
	return "[Read this file before you work on " + text.List(c.scope) + ".]"
}

// shorten has the last note that fits count those that do not.
func shorten(notes []data.File) []data.File {
	for i := range notes {
		if left := len(notes) - i - 1; left > 0 && size(notes[:i+1]) > maxNotes {
			notes[i].Text += fmt.Sprintf("\n[And %d more. Look for AGENTS.md, CLAUDE.md and %s in the directories that you work in.]", left, claudeDir)
			return notes[:i+1]
		}
	}
	return notes
}

func size(files []data.File) (bytes int) {
	for _, file := range files {
		bytes += len(file.Path) + len(file.Text)
	}
	return bytes
}
