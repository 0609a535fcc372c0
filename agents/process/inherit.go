package process

import (
	"os"
	"slices"
	"strings"
)

// Inherits reports whether this process or any of its ancestors was given the
// variable, written as NAME=value.
func Inherits(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	return slices.Contains(Inherited(name), value)
}

// Inherited returns the values that this process and its ancestors were given
// for a variable, so that unsetting it hides nothing.
func Inherited(name string) []string {
	entries := os.Environ()
	// Process 1 counts: in the sandbox it is bubblewrap, which has the job's environment.
	seen := map[int]bool{}
	for pid := os.Getppid(); pid > 0 && !seen[pid]; pid = parentOf(pid) {
		seen[pid] = true
		entries = append(entries, strings.Split(string(environOf(pid)), "\x00")...)
	}
	var values []string
	for _, entry := range entries {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			values = append(values, value)
		}
	}
	return values
}
