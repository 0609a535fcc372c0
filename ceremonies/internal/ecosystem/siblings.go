package ecosystem

import (
	"io/fs"
	"path"
	"regexp"
)

var outsidePath = regexp.MustCompile(`(?:=>\s*|"(?:file|link|portal):)(\.\./[^\s"]*)`)

// Siblings returns the paths outside the tree that its manifests depend on,
// cleaned and relative to its top, such as ../units.
func Siblings(files fs.FS) []string {
	t := newTree(files)
	var found []string
	for _, m := range outsidePath.FindAllStringSubmatch(t.read("go.mod")+t.read("package.json"), -1) {
		found = union(found, []string{path.Clean(m[1])})
	}
	return found
}
