package artifacts

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
)

// maxName is in bytes.
const maxName = 80

var (
	unsafeRun = lazy.Regexp(`[^\w.-]+`)
	// safeName starts with no dot, so that no artifact is a setting such as .gitattributes.
	safeName = lazy.Regexp(`^\w[\w.-]*$`)
)

func isSafe(name string) bool { return safeName().MatchString(name) }

// sameName ignores case, as the file systems of macOS do.
func sameName(a, b string) bool { return strings.EqualFold(a, b) }

// Name turns a path into a file name that is safe in a tree, a link and a
// shell, and that none of the files has.
func Name(original string, taken []File) string {
	name := unsafeRun().ReplaceAllString(original, "-")
	name = strings.TrimRight(name[max(len(name)-maxName, 0):], ".")
	extension := path.Ext(name)
	stem := cmp.Or(strings.Trim(strings.TrimSuffix(name, extension), ".-"), "file")
	name = stem + extension
	for n := 2; slices.ContainsFunc(taken, func(file File) bool { return sameName(file.Name, name) }); n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	return name
}
