package detect

import (
	"go/version"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/internal/shell"
)

var (
	goSource    = regexp.MustCompile(`\.go$`)
	goComment   = regexp.MustCompile(`//.*`)
	goDirective = regexp.MustCompile(`(?m)^\s*go\s+(\S+)`)
	goUse       = regexp.MustCompile(`(?m)^\s*use\s*(?:\(([^)]*)\)|(\S.*))`)
)

func golang(t *tree) toolchain {
	packages := workspacePackages(t.read("go.work"))
	if packages == "" && t.has("go.mod") {
		packages = "./..."
	}
	if packages == "" {
		return toolchain{}
	}
	found := toolchain{
		evidence: declared,
		name:     "Go",
		// Without -o, a lone main package is written to the root, and fails to
		// build where its own folder has that name.
		build: "go build -o /dev/null " + packages,
		// Go's cache cannot see what a test's child processes read, and would
		// pass a test that builds and runs a program which has since changed.
		test:  "go test -count=1 " + packages,
		tests: goTests,
	}
	if len(t.matching(goSource)) > 0 {
		found.evidence = native
	}
	return found
}

// workspacePackages returns the patterns for all of a go.work's modules, since
// "./..." stops at the edge of one.
func workspacePackages(work string) string {
	work = goComment.ReplaceAllString(work, "")
	// This pattern also covers a module that a story adds.
	if m := goDirective.FindStringSubmatch(work); m != nil && version.Compare("go"+m[1], "go1.25") >= 0 {
		return "work"
	}
	var patterns []string
	for _, use := range goUse.FindAllStringSubmatch(work, -1) {
		for line := range strings.Lines(use[1] + use[2]) {
			dir := strings.Trim(line, " \t\n\"`")
			if dir != "" && fs.ValidPath(path.Clean(dir)) {
				patterns = append(patterns, shell.Quote("./"+path.Join(dir, "...")))
			}
		}
	}
	return words(patterns...)
}
