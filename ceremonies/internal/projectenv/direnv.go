package projectenv

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
)

// direnvState is where direnv notes what it has loaded. With that, its hook in a
// job's shell would unload it all, since the worktree is another directory.
var direnvState = regexp.MustCompile(`^DIRENV_(?:DIFF|DIR|FILE|WATCHES)$`)

func (e *Env) loadDirenv(ctx context.Context) error {
	if !hasEnvrc(e.checkout) || !installed("direnv") {
		return nil
	}
	var unloading, loading changes
	// The user's shell may have loaded the file already. What leaving would undo names those variables.
	if os.Getenv("DIRENV_DIR") != "" && e.ask(ctx, "/", &unloading, "direnv", "export", "json") == nil {
		for name := range unloading {
			if value, set := os.LookupEnv(name); set {
				e.changes[name] = &value
			}
		}
	}
	if err := e.ask(ctx, e.checkout, &loading, "direnv", "export", "json"); err != nil {
		return fmt.Errorf("jobs get nothing from .envrc, since %w: read the file, and run `direnv allow` if you trust it", err)
	}
	maps.Copy(e.changes, loading)
	return nil
}

// hasEnvrc looks where direnv does: in a directory, and in those above it.
func hasEnvrc(dir string) bool {
	return exists(filepath.Join(dir, ".envrc")) || dir != filepath.Dir(dir) && hasEnvrc(filepath.Dir(dir))
}
