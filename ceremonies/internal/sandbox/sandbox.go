// Package sandbox confines what a program can write, with bubblewrap. It does
// not limit what the program reads, and only an Isolation limits its network.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Bubblewrap is the path of a bwrap that is known to work here.
type Bubblewrap string

const trialTime = 30 * time.Second

// Find tries bubblewrap out, since being installed says little: containers and
// some distributions forbid the namespaces that it needs. Its error is an *advice.Error.
func Find(ctx context.Context) (Bubblewrap, error) {
	if runtime.GOOS != "linux" {
		return "", &advice.Error{Cause: "the sandbox needs Linux", Fix: "run scrum in a container or a virtual machine to confine its agents"}
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", &advice.Error{Cause: "bubblewrap is not installed", Fix: "install it, as with `sudo apt install bubblewrap`"}
	}
	if err := try(ctx, append(Bubblewrap(path).Command(nil), path, "--version")); err != nil {
		return "", &advice.Error{
			Cause: fmt.Sprintf("bubblewrap does not work here (%.200s)", err),
			Fix:   "it needs user namespaces, which containers and AppArmor on Ubuntu forbid until they are allowed",
		}
	}
	return Bubblewrap(path), nil
}

// Choose applies the setting. It returns "" where jobs are to run unconfined, and
// words for how they run, such as "in a sandbox".
func Choose(ctx context.Context, setting config.Sandbox) (bwrap Bubblewrap, how string, err error) {
	if setting == config.SandboxOff {
		return "", "without a sandbox", nil
	}
	switch bwrap, err := Find(ctx); {
	case err == nil:
		return bwrap, "in a sandbox", nil
	case setting == config.SandboxOn:
		return "", "", fmt.Errorf("sandbox is on, but %w", err)
	default:
		return "", fmt.Sprintf("without a sandbox, because %v", err), nil
	}
}

// try runs a command line. Its error is the first line of its output.
func try(ctx context.Context, argv []string) error {
	// An interrupted trial must not pass for a machine without a sandbox.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trialTime)
	defer cancel()
	out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	complaint, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	if _, exited := errors.AsType[*exec.ExitError](err); exited && complaint != "" {
		return errors.New(complaint)
	}
	return err
}

// Rule says what a program can do with a path, and all below it.
type Rule struct {
	Path   string
	access access
	// source is a link's target, or the file that is mounted in the place of Path.
	source string
}

type access int

const (
	readOnly access = iota
	writable
	// private puts an empty directory in the path's place, which goes with the program.
	private
	// overlaid shows the path's files, and discards what is written to them.
	overlaid
	// linked makes a symbolic link in a private directory.
	linked
)

// Writable returns a rule that opens each path.
func Writable(paths ...string) []Rule { return rules(writable, paths) }

// ReadOnly returns a rule that closes each path.
func ReadOnly(paths ...string) []Rule { return rules(readOnly, paths) }

func rules(access access, paths []string) []Rule {
	return immutable.Map(paths, func(path string) Rule { return Rule{Path: path, access: access} })
}

// Command returns what goes before a program's command line. Nothing can be
// written but by a rule. The rule for the longer path wins, and of two for one
// path the later. A path that is relative or does not exist is left out.
func (b Bubblewrap) Command(rules []Rule) []string {
	argv := b.base()
	for _, rule := range needed(rules) {
		argv = append(argv, rule.mount()...)
	}
	return append(argv, "--")
}

func (b Bubblewrap) base() []string {
	return []string{
		string(b), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		// A careless pkill finds none of the user's processes, and root cannot mount anything anew.
		"--unshare-pid", "--new-session", "--die-with-parent", "--cap-drop", "CAP_SYS_ADMIN",
	}
}

func (r Rule) mount() []string {
	switch {
	case r.access == private:
		return []string{"--tmpfs", r.Path}
	case r.access == overlaid:
		return []string{"--overlay-src", r.Path, "--tmp-overlay", r.Path}
	case r.access == linked:
		return []string{"--symlink", r.source, r.Path}
	case r.source != "":
		return []string{"--bind-try", r.source, r.Path}
	case r.access == readOnly:
		return []string{"--ro-bind-try", r.Path, r.Path}
	case strings.HasPrefix(r.Path, "/dev/"):
		return []string{"--dev-bind-try", r.Path, r.Path}
	default:
		return []string{"--bind-try", r.Path, r.Path}
	}
}

// needed puts the rules in the order of mounting, without those that change nothing.
func needed(rules []Rule) []Rule {
	var resolved []Rule
	for _, rule := range rules {
		path, err := rule.Path, error(nil)
		if rule.access != linked {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil && filepath.IsAbs(rule.Path) && path != "/" {
			rule.Path = path
			resolved = append(slices.DeleteFunc(resolved, func(r Rule) bool { return r.Path == path }), rule)
		}
	}
	slices.SortFunc(resolved, func(a, b Rule) int { return strings.Compare(a.Path, b.Path) })

	var mounts []Rule
	for _, rule := range resolved {
		// A private directory does not exist in another until it is mounted.
		if rule.access == private || rule.source != "" || rule.access != accessTo(rule.Path, mounts) {
			mounts = append(mounts, rule)
		}
	}
	return mounts
}

// accessTo returns what mounts, in their order, allow at a path.
func accessTo(path string, mounts []Rule) access {
	access := readOnly
	for _, outer := range mounts {
		if strings.HasPrefix(path+"/", outer.Path+"/") {
			access = outer.access
		}
	}
	return access
}

// View returns the rules for a private view of a directory. The program sees
// its entries read-only, except those whose names match a glob in hidden, and
// what it creates beside them is discarded. Other rules can open paths below it.
func View(dir string, hidden []string) []Rule {
	view := rules(private, []string{dir})
	entries, _ := os.ReadDir(dir) // What cannot be listed stays hidden.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		link, err := os.Readlink(path)
		if err == nil {
			view = append(view, Link(link, path)...)
		}
		if !matchesAny(hidden, entry.Name()) {
			view = append(view, ReadOnly(path)...)
		} else if info, err := os.Stat(path); link != "" && err == nil && info.IsDir() {
			view = append(view, Rule{Path: path, access: private})
		}
	}
	return view
}

// Alias returns a rule that puts a file, writable, in the place of another that exists.
func Alias(file, at string) []Rule { return []Rule{{Path: at, access: writable, source: file}} }

// Link returns a rule that makes a symbolic link at the top of a View.
func Link(target, at string) []Rule {
	dir, err := filepath.EvalSymlinks(filepath.Dir(at))
	if err != nil {
		return nil
	}
	return []Rule{{Path: filepath.Join(dir, filepath.Base(at)), access: linked, source: target}}
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := filepath.Match(glob, name)
		return matches
	})
}
