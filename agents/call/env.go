package call

import (
	"path/filepath"
	"slices"
	"strings"
)

// Env is an environment. Of two entries for one name the later counts.
type Env []string

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Dir returns the folder that a variable names, or else the one at that path in the home folder.
func (e Env) Dir(name, inHome string) string {
	if dir := e.Get(name); dir != "" {
		return dir
	}
	return filepath.Join(e.Get("HOME"), inHome)
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// With returns a copy that ends with the entries.
func (e Env) With(entries ...string) Env { return slices.Concat(e, entries) }
