package ecosystem

import (
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestOwnBuildDir(t *testing.T) {
	t.Parallel()
	const target, build = "CARGO_TARGET_DIR=WORKTREE/target", "CARGO_BUILD_BUILD_DIR=WORKTREE/target"
	for name, tc := range map[string]struct {
		env   string
		files gittest.Files
		want  string
	}{
		"nothing set":            {},
		"the variable":           {env: "CARGO_TARGET_DIR=/shared", want: target},
		"the setting's variable": {env: "CARGO_BUILD_TARGET_DIR=../shared", want: "CARGO_BUILD_TARGET_DIR=../shared " + target},
		"a relative variable":    {env: "CARGO_TARGET_DIR=out", want: "CARGO_TARGET_DIR=out"},
		"Cargo's home":           {files: gittest.Files{"home/.cargo/config.toml": "\ufeff[build]\r\ntarget-dir = 'shared'\r\n"}, want: target},
		"a directory above":      {files: gittest.Files{".cargo/config": "build.target-dir = '/shared'"}, want: target},
		"intermediate files":     {files: gittest.Files{".cargo/config.toml": "build.build-dir = '{cargo-cache-home}/build'"}, want: build},
		"the project's own": {files: gittest.Files{
			".cargo/config.toml": "build.target-dir = '/shared'", "worktree/.cargo/config.toml": "build.target-dir = 'out'",
		}},
	} {
		top := t.TempDir()
		gittest.Write(t, top, tc.files)
		env := OwnBuildDir(slices.Insert(strings.Fields(tc.env), 0, "HOME="+top+"/home"), top+"/worktree")
		if got := strings.ReplaceAll(strings.Join(env[1:], " "), top+"/worktree", "WORKTREE"); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
