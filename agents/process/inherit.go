package process

import (
	"bytes"
	"fmt"
	"os"
	"slices"
)

// Inherits reports whether this process was given the variable, written as
// NAME=value, or on Linux whether any of its ancestors was, so that unsetting
// it hides nothing.
func Inherits(variable string) bool {
	if slices.Contains(os.Environ(), variable) {
		return true
	}
	parents := map[int]int{}
	for _, p := range processTable() {
		parents[p.pid] = p.parent
	}
	for pid := os.Getppid(); pid > 1; {
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if slices.ContainsFunc(bytes.Split(environ, []byte{0}), func(entry []byte) bool { return string(entry) == variable }) {
			return true
		}
		parent := parents[pid]
		delete(parents, pid)
		pid = parent
	}
	return false
}
