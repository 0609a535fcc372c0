// Package stub takes the behaviour out of a story's code and leaves its shape,
// so that tests which need the new names can run without it. It reads Go,
// Python, JavaScript and TypeScript, and does no I/O.
package stub

import (
	"bytes"
	"maps"
	"slices"
)

// File is a changed source file that is no test. Old is nil if the story added
// it, and New if it deleted it.
type File struct {
	Path     string
	Old, New []byte
}

// Version is the story's code without its behaviour.
type Version struct {
	// Files is the content to put over the story's tree, by path.
	Files map[string][]byte
	// Emptied names the functions that return zero values: the new ones, and
	// changed ones that could not get their old bodies back.
	Emptied []string
	// EmptiesOld means that such a changed one is among them.
	EmptiesOld bool
	// Complete means that none of the story's function bodies is left in it, nor
	// anything else that a sound test could be about, such as a changed constant.
	Complete bool
}

// Versions returns the versions to try, best first. Each later one is for when
// those before it do not compile or load. There are none if the story has no
// function to empty or to restore.
//
// All of them empty the new functions, but for those that run while their file
// loads and those that were only moved or renamed. The first gives changed
// functions their old bodies, the second empties them too, and the third leaves
// them as the story has them.
func Versions(files []File) []Version {
	story := compare(files)
	var versions []Version
	for _, changed := range []treatment{restored, emptied, kept} {
		version := story.version(changed)
		repeats := slices.ContainsFunc(versions, func(v Version) bool { return maps.EqualFunc(v.Files, version.Files, bytes.Equal) })
		if len(version.Files) > 0 && !repeats {
			versions = append(versions, version)
		}
	}
	return versions
}

// treatment is what a version does with a function.
type treatment int

const (
	restored treatment = iota
	emptied
	kept
)

// draft is a version in the making.
type draft struct {
	*story
	edits map[*outline][]edit
	// declared has the names in the new files, and those that were brought back.
	declared map[identity]*declaration
	// revived are the old declarations that were brought back, with the file that got each.
	revived map[revival]bool
	// undeleted are the deleted files that were brought back whole.
	undeleted []*outline
}

func (s *story) version(changed treatment) Version {
	d := draft{story: s, edits: map[*outline][]edit{}, declared: declaredIn(s.after), revived: map[revival]bool{}}
	version := Version{Files: map[string][]byte{}, Complete: !s.partial}
	for _, c := range s.changes {
		edits := c.empty
		switch s.treat(c, changed) {
		case kept:
			version.Complete = false
			continue
		case restored:
			edits = []edit{{c.body, c.old.file.textOf(c.old.body)}}
			d.require(c.old.mentions, c.old.file, c.file)
		case emptied:
			if len(edits) == 0 {
				continue
			}
			version.Emptied = append(version.Emptied, c.name)
			version.EmptiesOld = version.EmptiesOld || c.old != nil
		}
		d.edits[c.file] = slices.Concat(d.edits[c.file], edits, c.onChange)
	}
	d.placeRevived()
	for file, edits := range d.edits {
		content, ok := apply(file.Text, slices.Concat(file.onChange, edits))
		if !ok || read(file.Path, content) == nil {
			return Version{}
		}
		version.Files[file.Path] = content
	}
	for _, file := range d.undeleted {
		version.Files[file.Path] = []byte(file.Text)
	}
	return version
}

// treat decides on a function, in a version that treats changed functions in one way.
func (s *story) treat(c change, changed treatment) treatment {
	switch {
	case c.old != nil && changed == restored && c.fits():
		return restored
	case c.old != nil && changed == kept, s.atLoad[c.function]:
		return kept
	default:
		return emptied
	}
}
