package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/internal/agenttest"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

// sandboxTools are on no stage's PATH until a test asks for them.
var sandboxTools = []string{"bwrap", "go", "node", "npm"}

// folderOnDisk is t.TempDir for a sandbox, which would hide the /dev/shm that `make test` uses.
func folderOnDisk(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "scrum-") //nolint:usetesting // t.TempDir follows GOTMPDIR
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

func cmdSandboxed(ts *testscript.TestScript, tools []string) {
	stageOf(ts).addSandbox(stageOf(ts).tb, tools...)
	ts.Setenv("TMPDIR", stageOf(ts).dir)
}

// addSandbox puts bubblewrap and the tools on the stage's PATH, or skips the test.
func (s *stage) addSandbox(tb testing.TB, tools ...string) {
	tb.Helper()
	trial := exec.CommandContext(tb.Context(), "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "true")
	if out, err := trial.CombinedOutput(); err != nil {
		tb.Skipf("needs a bubblewrap that works: %v %s", err, out)
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			tb.Skip(err)
		}
	}
	if _, err := gittest.ToolPath(s.path(".tools"), append(tools, "bwrap")...); err != nil {
		tb.Fatal(err)
	}
	// That opens the stage to the scripted agent, also where it lies outside /tmp.
	s.env = append(s.env, "TMPDIR="+s.dir)
}

func TestRealAgentsCommitInTheSandbox(t *testing.T) {
	t.Parallel()
	for _, cli := range config.CLIs() {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			s, err := setStage(folderOnDisk(t))
			if err == nil {
				err = s.project("roles: {implementer: "+string(cli)+"}", fmt.Sprintf("workspace: {writable: [%q]}", s.path("calls")))
			}
			if err != nil {
				t.Fatal(err)
			}
			s.addSandbox(t)
			steps := []agenttest.Step{
				agenttest.Shell(`echo 'echo US-1' >src/US-1.sh && echo 'sh src/US-1.sh' >tests/US-1_test.sh && git add -A && git commit -qm "Print US-1"`),
				agenttest.Shell(`cp src/US-1.sh "$WORK/repo/stray" 2>"$CALLS/complaint"`),
				agenttest.Say("RESULT_implementer-US-1=DONE\n  commits=1\n  build-exit=0\n  test-exit=0\n  test-summary=ok\n  git-log-evidence=\"Print US-1\""),
			}
			bin, env := agenttest.CLI(t, cli, func(c agenttest.Conversation) agenttest.Step { return steps[len(c.Results)] })
			if err := os.Symlink(bin, s.path("bin")); err != nil {
				t.Fatal(err)
			}
			// The CLI's state has to lie in the home folder, which is closed, and not just in /tmp.
			env = slices.DeleteFunc(env, func(entry string) bool {
				return strings.HasPrefix(entry, "CLAUDE_CONFIG_DIR=") || strings.HasPrefix(entry, "CLAUDE_CODE_TMPDIR=")
			})
			s.env = slices.Concat(s.env, env, []string{"HOME=" + filepath.Dir(s.dir), "GIT_CONFIG_GLOBAL=" + s.path("home", ".gitconfig")})

			s.scrum(t, 0, "Print US-1")

			if complaint, _ := os.ReadFile(s.path("calls", "complaint")); !strings.Contains(string(complaint), "Read-only file system") {
				t.Errorf("the write to the checkout came to %q", complaint)
			}
		})
	}
}
