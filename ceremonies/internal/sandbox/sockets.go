package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sockets returns the real paths of the machine's Unix sockets: those that the
// kernel lists, and those that a variable such as DOCKER_HOST names, which may
// be served from outside this container.
func sockets() []string {
	var paths []string
	dirs := map[string]bool{}
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); found {
			paths = append(paths, "/"+path)
			dirs[filepath.Dir("/"+path)] = true
		}
	}
	for _, entry := range os.Environ() {
		_, value, _ := strings.Cut(entry, "=")
		paths = append(paths, strings.TrimPrefix(value, "unix://"))
	}
	// A socket may have been renamed since it was bound, as ssh does with its own.
	for dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSocket {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	var found []string
	for _, path := range slices.Compact(paths) {
		if info, err := os.Stat(path); err != nil || info.Mode().Type() != fs.ModeSocket || !filepath.IsAbs(path) {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			found = append(found, resolved)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
