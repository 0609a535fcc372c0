package localpath_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/localpath"
	"github.com/scrum-cli/scrum/gitops"
)

func machine(tb testing.TB, home, checkout string) localpath.Map {
	tb.Setenv("HOME", home)
	return localpath.New(&gitops.Repository{Root: checkout, CommonDir: checkout + "/.git"}, home+"/worktrees/app-1")
}

func TestShorten(t *testing.T) {
	t.Setenv("TMPDIR", "/scratch/ann/")
	paths := machine(t, "/home/ann", "/home/ann/my app")
	for text, want := range map[string]string{
		"rootdir: /home/ann/worktrees/app-1/sprint-1/12":       "rootdir: .",
		"/home/ann/worktrees/app-1/sprint-1/2/src/a.go:3: bad": "src/a.go:3: bad",
		"/home/ann/worktrees/app-1/slot-2/_/_/my-app/src/a.go": "src/a.go",
		"in /home/ann/worktrees/app-1/slot-2/_app/a.go.":       "in a.go.",
		"/home/ann/worktrees/app-1/sprint-1":                   "<worktrees>/sprint-1",
		"[scrum:worktrees-0a1b2c3d]/worker-7/1/a.go":           "a.go",
		"log: /home/ann/my app/.git/scrum/stdout":              "log: .git/scrum/stdout",
		"/home/ann/my app/.gitignore":                          ".gitignore",
		"at file:///home/ann/my%20app/a.js":                    "at file://a.js",
		"cc -I/home/ann/include in /home/ann.":                 "cc -I~/include in ~.",
		"/home/ann/my app-old and /scratch/ann/x":              "~/my app-old and $TMPDIR/x",
		"cannot open /home/an… or /usr/li…":                    "cannot open … or /usr/li…",
		"/home/anna /home/ann-b /usr/bin/env /tmp/x":           "/home/anna /home/ann-b /usr/bin/env /tmp/x",
	} {
		if got := paths.Shorten(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestDirectoryAtTheRootIsLeft(t *testing.T) {
	const text = "GET /app/login as /root/x"
	if got := machine(t, "/root", "/app").Shorten(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAnotherCloneExpandsAllButTheWorktrees(t *testing.T) {
	hidden := machine(t, "/home/ann", "/srv/app").HideJSON([]byte(`"/home/ann/bin/agent /srv/app/x /srv/app/.git/y /home/ann/worktrees/app-1/s/1"`))
	got := machine(t, "/Users/bo", "/code").ExpandJSON(hidden)
	if !strings.HasPrefix(string(got), `"/Users/bo/bin/agent /code/x /code/.git/y [scrum:worktrees-`) {
		t.Errorf("got %q", got)
	}
}

func TestDirectoriesBehindLinks(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for link, dir := range map[string]string{"home": "disk/ann", "app": "disk/app"} {
		if err := os.MkdirAll(filepath.Join(top, dir, "src"), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(dir, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(top + "/app/src")
	text := strings.ReplaceAll("T/home/a T/disk/ann/b T/app/c T/disk/app/d", "T", top)
	if got := machine(t, top+"/home", top+"/disk/app").Shorten(text); got != "~/a ~/b c d" {
		t.Errorf("got %q", got)
	}
}

func FuzzJSONComesBack(f *testing.F) {
	const home = `/home/a "b" & \c`
	paths := machine(f, home, home+"/app")
	f.Add("before\n", "/app/.git/x\"")
	f.Add(`\`, "")
	f.Fuzz(func(t *testing.T, before, after string) {
		data, _ := json.Marshal(before + home + " " + after)
		hidden := paths.HideJSON(data)
		if !json.Valid(hidden) || !strings.Contains(string(hidden), "[scrum:home] ") {
			t.Fatalf("%s became %s", data, hidden)
		}
		// A marker, a cut path and an escaped one do not come back as they were.
		if back := paths.ExpandJSON(hidden); string(back) != string(data) && !strings.ContainsAny(before+after, `[…%\`) {
			t.Errorf("%s came back as %s", data, back)
		}
	})
}
