package sandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
)

// mounts returns what the rules mount below root, as "+path" if writable and else "-path".
func mounts(root string, rules ...[]sandbox.Rule) string {
	var all []string
	argv := sandbox.Bubblewrap("bwrap").Command(slices.Concat(rules...))
	for i, arg := range argv {
		if sign, ok := map[string]string{"--bind-try": "+", "--dev-bind-try": "+", "--ro-bind-try": "-"}[arg]; ok && strings.HasPrefix(argv[i+1], root+"/") {
			all = append(all, sign+strings.TrimPrefix(argv[i+1], root+"/"))
		}
	}
	return strings.Join(all, " ")
}

func folders(t *testing.T, names ...string) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		sandbox.EnsureDirs(filepath.Join(root, name))
	}
	return root
}

func TestTheLongerPathWinsAndThenTheLaterRule(t *testing.T) {
	root := folders(t, "tmp/repo/.git/objects", "tmp/repo-2", "tmp/both", "closed")
	if err := os.Symlink("tmp/repo", root+"/link"); err != nil {
		t.Fatal(err)
	}
	got := mounts(root,
		sandbox.Writable(root+"/tmp/repo/.git/objects", root+"/tmp/repo/.git", root+"/tmp/both", root+"/missing", "tmp", ""),
		sandbox.ReadOnly(root+"/link", root+"/tmp/both", root+"/closed"),
		sandbox.Writable(root+"/tmp", root+"/tmp/repo-2"),
	)
	if want := "+tmp -tmp/both -tmp/repo +tmp/repo/.git"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCachesAreWhereTheUserPutThem(t *testing.T) {
	home := folders(t, ".config/go", "modules", "npm", "xdg", "go/bin")
	for name, text := range map[string]string{".config/go/env": "GOMODCACHE=" + home + "/modules\n", ".npmrc": "cache = ~/npm\r\n"} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"PATH", "GOENV", "GOPATH", "GOMODCACHE", "XDG_CONFIG_HOME", "npm_config_cache", "NPM_CONFIG_CACHE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home+"/xdg")
	if got, want := mounts(home, sandbox.Scratch()), "+modules +npm +xdg"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
