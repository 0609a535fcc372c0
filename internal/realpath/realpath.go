// Package realpath resolves the symbolic links in paths that need not exist yet.
package realpath

import "path/filepath"

// Of follows the links in as much of a path as exists, as git does.
func Of(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Of(parent), filepath.Base(path))
	}
	return path
}
