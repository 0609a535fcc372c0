package gitops

import "strings"

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// PatternFor returns the pattern that matches one path and no other.
func PatternFor(path string) string {
	return "/" + patternEscaper.Replace(path)
}

func excluding(patterns []string) []string {
	args := make([]string, len(patterns))
	for i, pattern := range patterns {
		args[i] = "--exclude=" + pattern
	}
	return args
}
