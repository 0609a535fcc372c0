package ecosystem

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Siblings returns the paths outside the tree that its projects' manifests depend
// on, cleaned, sorted and relative to its top, such as ../units.
func Siblings(files fs.FS) []string {
	top := newTree(files)
	var found []string
	for _, l := range languages {
		linked, ok := l.(linker)
		if !ok {
			continue
		}
		for _, t := range projectDirs(top, l) {
			if roleOf(t.dir) <= tooling {
				found = append(found, outsidePaths(t, linked.localPaths(t))...)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func outsidePaths(t *tree, paths []string) []string {
	var outside []string
	for _, name := range paths {
		if full := t.path(name); !path.IsAbs(name) && strings.HasPrefix(full+"/", "../") {
			outside = append(outside, full)
		}
	}
	return outside
}
