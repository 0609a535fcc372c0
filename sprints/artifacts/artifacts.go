// Package artifacts describes the files that agents leave as evidence, such as
// screenshots. The journal names them, and git holds their content.
package artifacts

import (
	"fmt"
	"path"
	"slices"

	"github.com/scrum-cli/scrum/sprints/oid"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// What is kept of one call. Sizes are in bytes.
const (
	MaxFiles     = 20
	MaxFileSize  = 5 << 20
	MaxTotalSize = 10 << 20
)

// Set is what one call left.
type Set struct {
	Role roles.Role `json:"role"`
	// Commit has the files at its top, and no parent. It is empty if none was kept.
	Commit oid.Hash `json:"commit,omitempty"`
	Files  []File   `json:"files,omitempty"`
	// Omitted names each file that was left out, with the reason.
	Omitted []string `json:"omitted,omitempty"`
}

// File is one file of a Set.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Without returns the set with all of its files left out for one reason.
func (s Set) Without(reason string) Set {
	omitted := slices.Clone(s.Omitted)
	for _, file := range s.Files {
		omitted = append(omitted, file.Name+": "+reason)
	}
	return Set{Role: s.Role, Omitted: omitted}
}

// Sets are those of several calls, oldest first.
type Sets []Set

// With returns a copy that ends with the set, unless that is nil.
func (s Sets) With(set *Set) Sets {
	if set == nil {
		return s
	}
	return append(slices.Clip(s), *set)
}

// Artifact is a file, with who left it and the commit that holds it.
type Artifact struct {
	File
	Role   roles.Role
	Commit oid.Hash
}

// Path is where the record has the file, from the document that lists it.
func (a Artifact) Path() string { return path.Join("artifacts", string(a.Role), a.Name) }

// All lists the files. One that a role left again replaces the earlier one. An
// unsafe name, which only a journal from elsewhere can have, is skipped.
func (s Sets) All() []Artifact {
	var all []Artifact
	for _, set := range s {
		for _, file := range set.Files {
			if !isSafe(file.Name) || !isSafe(string(set.Role)) {
				continue
			}
			all = slices.DeleteFunc(all, func(a Artifact) bool { return a.Role == set.Role && sameName(a.Name, file.Name) })
			all = append(all, Artifact{File: file, Role: set.Role, Commit: set.Commit})
		}
	}
	return all
}

// Omitted lists what was left out, each as "role/name: reason".
func (s Sets) Omitted() []string {
	var notes []string
	for _, set := range s {
		for _, note := range set.Omitted {
			notes = append(notes, string(set.Role)+"/"+note)
		}
	}
	return notes
}

// FormatSize writes a number of bytes for people to read.
func FormatSize(size int64) string {
	switch {
	case size < 1<<10:
		return fmt.Sprintf("%d B", size)
	case size < 1<<20:
		return fmt.Sprintf("%.0f KiB", float64(size)/(1<<10))
	default:
		return fmt.Sprintf("%.3g MiB", float64(size)/(1<<20))
	}
}
