package gitops

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
)

// oldestGit is the first release with `merge-tree --write-tree`.
var oldestGit = []int{2, 38}

// CheckVersion returns a sentence with the fix unless a git that is new enough
// is installed. Open checks that too.
func CheckVersion(ctx context.Context) error {
	need := fmt.Sprintf("git %d.%d or newer", oldestGit[0], oldestGit[1])
	out, err := git("", "version").text(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("git is not installed: install %s, and put it on your PATH", need)
	}
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil {
		return fmt.Errorf("`git version` printed %q: put %s first on your PATH", out, need)
	}
	if slices.Compare([]int{major, minor}, oldestGit) < 0 {
		return fmt.Errorf("git %d.%d is too old: install %s", major, minor, need)
	}
	return nil
}
