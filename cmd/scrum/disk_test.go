package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func init() {
	tools = append(tools, "mount", "ssh-keygen", "unshare")
}

// onSmallDisk moves the project and HOME, and so the worktrees, to a small file
// system. Each driver that meets it full must say so.
const onSmallDisk = `set -e
cp -a "$WORK/repo" "$WORK/home" "$WORK/disk"
export HOME="$WORK/disk/home"
cd "$WORK/disk/repo"
stops() {
	status=0
	scrum "$@" >"$WORK/said" 2>&1 || status=$?
	echo "exit $status: $(grep '^scrum: ' "$WORK/said")"
}
stops 'Print it'
stops resume
rm "$WORK/disk/ballast"
stops resume
rm "$WORK/disk/ballast"
scrum resume >&2
git fsck --strict --no-dangling
git show scrum/sprint-1-close:draft.txt
scrum status --json | grep '"attempts"'
`

func TestFullDisk(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	const fill = `yes >"$WORK/disk/ballast"`
	gittest.Write(t, s.dir, gittest.Files{
		"disk/.keep":          "",
		"agent/implementer@1": "echo precious >draft.txt; " + fill + "; build; commit; claim",
		"agent/critic@1":      fill,
	})
	// The mount lives and dies with a namespace of this command's own.
	mounted := func(script string) *exec.Cmd {
		return s.command("unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=24m small "$WORK/disk" && `+script)
	}
	if out, err := mounted("true").CombinedOutput(); err != nil {
		t.Skipf("no file system can be mounted here: %v %s", err, out)
	}

	var progress strings.Builder
	script := mounted("{ " + onSmallDisk + "}")
	script.Stderr = &progress
	out, err := script.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, &progress)
	}
	lines := strings.Split(string(out), "\n")
	for _, line := range lines[:3] {
		if !strings.HasPrefix(line, "exit 2: ") || !strings.Contains(line, "is full: free some space there") {
			t.Errorf("a driver on a full disk ended with: %s", line)
		}
	}
	if got := fmt.Sprint(strings.Fields(strings.Join(lines[3:], " "))); got != `[precious "attempts": 1,]` {
		t.Errorf("the draft and the attempts are %s\n%s", got, &progress)
	}
	if _, err := os.Stat(s.path("calls", "verifier:US-1@2")); err == nil {
		t.Error("the verifier was called again")
	}
}
