package ecosystem

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/internal/text"
)

// OwnBuildDir returns an environment in which Cargo builds inside the worktree. In a
// directory that worktrees share, Cargo takes one's build for another's, and broken code passes.
func OwnBuildDir(env []string, worktree string) []string {
	own := environ(slices.Clone(env))
	settings := cargoSettings(worktree, cmp.Or(own.get("CARGO_HOME"), filepath.Join(own.get("HOME"), ".cargo")))
	for variable, dir := range map[string]string{
		"CARGO_TARGET_DIR":      cmp.Or(own.get("CARGO_TARGET_DIR"), own.get("CARGO_BUILD_TARGET_DIR"), settings.TargetDir),
		"CARGO_BUILD_BUILD_DIR": cmp.Or(own.get("CARGO_BUILD_BUILD_DIR"), settings.BuildDir),
	} {
		inside := strings.TrimPrefix(dir, worktree+"/")
		if dir != "" && (!filepath.IsLocal(inside) || strings.HasPrefix(inside, "{cargo-cache-home}")) {
			own.set(variable, filepath.Join(worktree, "target"))
		}
	}
	return own
}

// cargoBuild is the table [build] of Cargo's configuration.
type cargoBuild struct {
	TargetDir string `toml:"target-dir"`
	BuildDir  string `toml:"build-dir"`
}

// cargoSettings reads the files that Cargo does in a directory, of which the nearest wins.
func cargoSettings(dir, cargoHome string) (build cargoBuild) {
	var homes []string
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		homes = append(homes, filepath.Join(dir, ".cargo"))
	}
	for _, home := range append(homes, "/.cargo", cargoHome) {
		for _, name := range []string{"config", "config.toml"} {
			var file struct{ Build cargoBuild }
			// Cargo reports a file that cannot be read.
			if content, err := os.ReadFile(filepath.Join(home, name)); err == nil && toml.Unmarshal([]byte(text.Decode(content)), &file) == nil {
				build.TargetDir = cmp.Or(build.TargetDir, besideCargoHome(home, file.Build.TargetDir))
				build.BuildDir = cmp.Or(build.BuildDir, besideCargoHome(home, file.Build.BuildDir))
			}
		}
	}
	return build
}

// besideCargoHome resolves a path in a file of that directory.
func besideCargoHome(home, path string) string {
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "{") {
		return path
	}
	return filepath.Join(filepath.Dir(home), path)
}
