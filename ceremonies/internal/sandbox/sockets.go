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
	bound := boundSockets()
	paths := slices.Clone(bound)
	for _, entry := range os.Environ() {
		_, value, _ := strings.Cut(entry, "=")
		paths = append(paths, strings.TrimPrefix(value, "unix://"))
	}
	// A socket may have been renamed since it was bound, as ssh does with its own.
	for _, dir := range dirsOf(bound) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSocket {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	var found []string
	for _, path := range paths {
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

// boundSockets returns the absolute paths that sockets were bound to.
func boundSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	var paths []string
	for line := range strings.Lines(string(table)) {
		if _, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); found {
			paths = append(paths, "/"+path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func dirsOf(paths []string) []string {
	dirs := make([]string, len(paths))
	for i, path := range paths {
		dirs[i] = filepath.Dir(path)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
