// Package sandbox confines what a program can write, with bubblewrap. It does
// not limit what the program reads, or its network.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Bubblewrap is the path of a bwrap that is known to work here.
type Bubblewrap string

// Unavailable says why there is no sandbox on this machine.
type Unavailable struct {
	Cause, Fix string
}

func (u *Unavailable) Error() string { return u.Cause + ": " + u.Fix }

const trialTime = 30 * time.Second

// Find tries bubblewrap out, since being installed says little: containers and
// some distributions forbid the namespaces that it needs. Its error is an *Unavailable.
func Find(ctx context.Context) (Bubblewrap, error) {
	if runtime.GOOS != "linux" {
		return "", &Unavailable{"the sandbox needs Linux", "run scrum in a container or a virtual machine to confine its agents"}
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", &Unavailable{"bubblewrap is not installed", "install it, as with `sudo apt install bubblewrap`"}
	}
	// An interrupted trial must not pass for a machine without a sandbox.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trialTime)
	defer cancel()
	argv := append(Bubblewrap(path).Command(nil), path, "--version")
	if out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
		complaint, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		if _, exited := errors.AsType[*exec.ExitError](err); !exited || complaint == "" {
			complaint = err.Error()
		}
		return "", &Unavailable{
			fmt.Sprintf("bubblewrap does not work here (%.200s)", complaint),
			"it needs user namespaces, which containers and AppArmor on Ubuntu forbid until they are allowed",
		}
	}
	return Bubblewrap(path), nil
}

// Rule says whether a path, and all below it, can be written.
type Rule struct {
	Path     string
	Writable bool
}

// Writable returns a rule that opens each path.
func Writable(paths ...string) []Rule { return rules(true, paths) }

// ReadOnly returns a rule that closes each path.
func ReadOnly(paths ...string) []Rule { return rules(false, paths) }

func rules(writable bool, paths []string) []Rule {
	all := make([]Rule, len(paths))
	for i, path := range paths {
		all[i] = Rule{path, writable}
	}
	return all
}

// Command returns what goes before a program's command line. Nothing can be
// written but by a rule. The rule for the longer path wins, and of two for one
// path the later. A path that is relative or does not exist is left out.
func (b Bubblewrap) Command(rules []Rule) []string {
	argv := []string{
		string(b), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		// A careless pkill finds none of the user's processes, and root cannot mount anything anew.
		"--unshare-pid", "--new-session", "--die-with-parent", "--cap-drop", "CAP_SYS_ADMIN",
	}
	for _, rule := range needed(rules) {
		mount := "--ro-bind-try"
		if strings.HasPrefix(rule.Path, "/dev/") && rule.Writable {
			mount = "--dev-bind-try"
		} else if rule.Writable {
			mount = "--bind-try"
		}
		argv = append(argv, mount, rule.Path, rule.Path)
	}
	return append(argv, "--")
}

// needed puts the rules in the order of mounting, without those that change nothing.
func needed(rules []Rule) []Rule {
	var resolved []Rule
	for _, rule := range rules {
		if path, err := filepath.EvalSymlinks(rule.Path); err == nil && filepath.IsAbs(rule.Path) && path != "/" {
			resolved = append(slices.DeleteFunc(resolved, func(r Rule) bool { return r.Path == path }), Rule{path, rule.Writable})
		}
	}
	slices.SortFunc(resolved, func(a, b Rule) int { return strings.Compare(a.Path, b.Path) })

	var mounts []Rule
	for _, rule := range resolved {
		writable := false
		for _, outer := range mounts {
			if strings.HasPrefix(rule.Path, outer.Path+"/") {
				writable = outer.Writable
			}
		}
		if writable != rule.Writable {
			mounts = append(mounts, rule)
		}
	}
	return mounts
}
