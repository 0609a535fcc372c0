package ecosystem

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

var (
	ciGlobs = []string{".github/workflows/*.y*ml", ".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"}
	ciCheck = regexp.MustCompile(`(?m)^[\s-]*run: +(.*\b(?:test|lint|vet|typecheck)\b.*)$`)
)

// CIFiles returns the paths of the files that configure the project's CI.
func CIFiles(files fs.FS) []string {
	var found []string
	for _, pattern := range ciGlobs {
		matches, _ := fs.Glob(files, pattern)
		found = append(found, matches...)
	}
	return found
}

// OnlyInCI returns the checking commands that the project's CI runs, and that
// none of the shell commands in run covers.
func OnlyInCI(files fs.FS, run []string) []string {
	var only []string
	for _, file := range CIFiles(files) {
		for _, m := range ciCheck.FindAllStringSubmatch(newTree(files).read(file), -1) {
			if !slices.ContainsFunc(run, func(command string) bool { return strings.Contains(command, m[1]) }) {
				only = union(only, m[1:])
			}
		}
	}
	return only
}
