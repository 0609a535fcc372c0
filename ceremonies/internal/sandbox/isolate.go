package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/advice"
)

// privateSize bounds each private directory, in bytes. They are held in memory.
const privateSize = 2 << 30

// Isolation is a sandbox in which a program reaches only what it starts itself.
// It has a network and temporary files of its own, and leaves the caches as they were.
type Isolation struct {
	bwrap Bubblewrap
	// overlays need bubblewrap 0.11 and Linux 5.11. Without them the caches are read-only.
	overlays bool
	// sizes of private directories need bubblewrap 0.7.
	sizes bool
}

// FindIsolation tries isolation out. Its error is an *advice.Error.
func FindIsolation(ctx context.Context) (*Isolation, error) {
	bwrap, err := Find(ctx)
	if err != nil {
		return nil, err
	}
	for _, isolation := range []*Isolation{{bwrap: bwrap, overlays: true, sizes: true}, {bwrap: bwrap, sizes: true}, {bwrap: bwrap}} {
		if err = try(ctx, append(isolation.Command(Scratch()), "sh", "-c", ":")); err == nil {
			return isolation, nil
		}
	}
	return nil, &advice.Error{
		Cause: fmt.Sprintf("bubblewrap cannot isolate a program here (%.200s)", err),
		Fix:   "it needs network namespaces",
	}
}

// Command is Bubblewrap.Command for an isolated program. The rules for the
// directories of temporary files and the caches are overruled.
func (i *Isolation) Command(given []Rule) []string {
	hidden := rules(private, privateDirs())
	programs, mounts := programDirs(needed(hidden)), needed(slices.Concat(given, i.caches(), hidden))
	for _, dir := range programs {
		if accessTo(dir.target, mounts) == private {
			mounts = needed(slices.Concat(ReadOnly(dir.target), mounts))
		}
	}

	argv := append(i.bwrap.base(), "--unshare-net", "--unshare-ipc")
	for _, rule := range mounts {
		if rule.access == private && i.sizes {
			argv = append(argv, "--size", strconv.Itoa(privateSize))
		}
		argv = append(argv, rule.mount()...)
	}
	for _, dir := range programs {
		if dir.link != "" && accessTo(dir.link, mounts) == private {
			argv = append(argv, "--symlink", dir.target, dir.link)
		}
	}
	// A read-only mount does not keep a program from connecting to a socket in it.
	for _, socket := range sockets() {
		if accessTo(socket, mounts) != private {
			argv = append(argv, "--ro-bind", os.DevNull, socket)
		}
	}
	return append(argv, "--")
}

// privateDirs are where programs keep temporary files, and services their sockets.
func privateDirs() []string {
	return append(temporaryDirs(), "/run", "/var/run", os.Getenv("XDG_RUNTIME_DIR"), goSettings()("GOTMPDIR"))
}

func (i *Isolation) caches() []Rule {
	var dirs []string
	for _, tool := range tools() {
		dirs = append(dirs, tool.caches...)
	}
	if i.overlays {
		return rules(overlaid, dirs)
	}
	// Go does not run without writing to its build cache. That is keyed by
	// content, so what is built from other sources is never taken for these.
	userCache, _ := os.UserCacheDir()
	return append(ReadOnly(dirs...), Writable(cmp.Or(goSettings()("GOCACHE"), filepath.Join(userCache, "go-build")))...)
}

// programDir is a directory that the PATH needs, which a private directory must not hide.
type programDir struct {
	target string
	// link is the name by which the PATH has it, if that is another.
	link string
}

func programDirs(hidden []Rule) []programDir {
	var dirs []programDir
	seen := map[string]bool{}
	for todo := filepath.SplitList(os.Getenv("PATH")); len(todo) > 0; todo = todo[1:] {
		entry := filepath.Clean(todo[0])
		target, err := filepath.EvalSymlinks(entry)
		if err != nil || !filepath.IsAbs(entry) || seen[entry] {
			continue
		}
		seen[entry] = true
		dir := programDir{target: target}
		if entry != target {
			dir.link = entry
		}
		// An installation keeps its libraries beside its bin directory.
		if filepath.Base(target) == "bin" {
			dirs = append(dirs, programDir{target: filepath.Dir(target)})
		}
		dirs = append(dirs, dir)
		if accessTo(target, hidden) == private {
			todo = append(todo, linkedDirs(target)...)
		}
	}
	return dirs
}

// linkedDirs returns the directories that the symbolic links in one point into.
func linkedDirs(dir string) []string {
	var dirs []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		link, err := os.Readlink(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		dirs = append(dirs, filepath.Dir(link))
	}
	return dirs
}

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
