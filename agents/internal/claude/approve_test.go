package claude

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/agents/internal/events"
)

// job returns the approver of a job whose directories all lie in the temporary one.
func job(tb testing.TB) (a approver, temp string) {
	tb.Helper()
	temp = tb.TempDir()
	req := call.Request{
		Dir: temp + "/worktrees/1", Checkout: temp + "/checkout", CallDir: temp + "/checkout/.git/call",
		Env: call.Env{"TMPDIR=" + temp, "HOME=" + temp + "/home"},
	}
	for _, err := range []error{
		os.MkdirAll(req.Dir, 0o755), os.MkdirAll(req.CallDir, 0o755),
		os.Symlink(req.Checkout, req.Dir+"/link"), os.Symlink(req.Checkout+"/missing", req.Dir+"/dangling"),
	} {
		if err != nil {
			tb.Fatal(err)
		}
	}
	return newApprover(req), temp
}

func TestApprovesWritesWithinTheJob(t *testing.T) {
	a, temp := job(t)
	for path, want := range map[string]bool{
		".npmrc": true, ".husky/pre-commit": true, temp + "/worktrees/1/.vscode/settings.json": true,
		temp + "/scratch/a": true, temp + "/checkout/.git/call/out/artifacts/page.txt": true,

		"": false, ".git": false, "sub/.git/config": false, "link/a": false, "dangling": false, "link/../home/a": false, "~/a": false,
		temp + "/checkout/a": false, temp + "/worktrees/2/a": false, temp + "/worktrees/1.git/config": false,
		temp + "/home/.bashrc": false, temp + "/checkout/.git/call/stdout": false, "/etc/hosts": false,
	} {
		if got := a.approves(toolUse{"Write", events.Input{FilePath: path}}, a.Worktree); got != want {
			t.Errorf("a write to %q: approved = %v", path, got)
		}
	}
	if a.approves(toolUse{"Read", events.Input{FilePath: ".env"}}, a.Worktree) {
		t.Error("a read was approved")
	}
}

var scripts = map[string]bool{
	`git commit -m "Add it"`: true,
	"git add -A && git commit -m \"$(cat <<'EOF'\nAdd it; git push\nEOF\n)\" 2>&1 | tail -3; git log -1 >/dev/null": true,
	`mkdir -p .husky && echo 'npm test' >.husky/pre-commit && chmod +x .husky/*`:                                    false,
	`mkdir -p .husky && echo "$PORT" >.husky/pre-commit && chmod +x .husky/pre-commit`:                              true,
	"cat >>.npmrc <<EOF\nfund=false\nEOF":                                                                           true,

	`git commit -m a && git push`: false,
	`git commit -m "$(deploy)"`:   false,
	`git -C /repo commit`:         false,
	`GIT_DIR=/repo git commit`:    false,
	`cd /repo && git commit`:      false,
	`git() { :; }; git commit`:    false,
	`git commit &`:                false,
	`git commit -m 'a`:            false,
	`git`:                         false,
	`a=1`:                         false,
	`rm -rf .vscode`:              false,
	`cat .env`:                    false,
	`cat <.env`:                   false,
	`echo a >link/a`:              false,
	`echo a >&link/a`:             false,
	`echo a >"$HOME/a"`:           false,
	`echo a | tee ~/.bashrc`:      false,
	`touch {a,link/a}`:            false,
}

func TestApprovesCommandsWithinTheJob(t *testing.T) {
	a, temp := job(t)
	for script, want := range scripts {
		if got := a.mayRun(a.Worktree, script); got != want {
			t.Errorf("%s: approved = %v", script, got)
		}
	}
	if !a.mayRun(a.Worktree, "cd "+a.Worktree+" && git commit") {
		t.Error("a change to the same directory was not approved")
	}
	if a.mayRun(filepath.Join(temp, "checkout"), "git commit") {
		t.Error("a commit in the user's checkout was approved")
	}
}

// No approved script stays approved with a push before it.
func FuzzMayRun(f *testing.F) {
	a, _ := job(f)
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if a.mayRun(a.Worktree, script) && a.mayRun(a.Worktree, "git push\n"+script) {
			t.Errorf("approved a push before %q", script)
		}
	})
}
