package pool

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/siblings"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// buildVariable matches the variables that change what a package manager or a compiler makes.
var buildVariable = regexp.MustCompile(`(?i)^(?:NODE_|NPM_|YARN_|PNPM_|BUN_|PYTHON|PYENV_VERSION|PIP_|UV_|POETRY_|VIRTUAL_ENV=|CARGO_|RUST|BUNDLE_|GEM_|COMPOSER_|MIX_|JAVA_HOME=|(?:CI|CC|CXX|CFLAGS|CXXFLAGS|LDFLAGS)=)`)

// setupBasis stands for what a setup depends on besides its tree, and that may change
// between two runs of the program: the settings, the installed tools, the copied files
// and the siblings. An install that was made on another basis is not used.
func (r *Runner) setupBasis(needed siblings.Set) string {
	if !r.leavesFiles() {
		return ""
	}
	sum, env := sha256.New(), r.projectEnv.Environ()
	fmt.Fprintf(sum, "%q%q", r.Config.Workspace.Setup, r.keep)
	fmt.Fprintf(sum, "%q", slices.Sorted(slices.Values(immutable.Filter(env, buildVariable.MatchString))))
	// Installing or upgrading a program changes its directory.
	for _, dir := range filepath.SplitList(r.projectEnv.Path()) {
		resolved, _ := filepath.EvalSymlinks(dir)
		if info, err := os.Stat(resolved); err == nil && filepath.IsAbs(dir) && !strings.HasPrefix(resolved, r.Repo.Root+"/") {
			fmt.Fprintf(sum, "%q%d", resolved, info.ModTime().UnixNano())
		}
	}
	for _, path := range slices.Concat(r.copies.Paths(), needed.Dirs()) {
		resolved, _ := filepath.EvalSymlinks(path)
		fmt.Fprintf(sum, "%q%d", path, lastChange(resolved).UnixNano())
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
