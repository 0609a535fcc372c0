package agenttest

import (
	"os"
	"path/filepath"
	"testing"
)

// Claude returns a folder that holds only the real Claude Code, to put on PATH,
// and the variables that point it at a scripted model with a dummy key, a
// scratch configuration and no other traffic.
//
// The CLI is the binary that SCRUM_TEST_CLAUDE names, and never one that is on
// the PATH. Without that variable the test is skipped.
func Claude(tb testing.TB, script Script) (bin string, env []string) {
	tb.Helper()
	binary := os.Getenv("SCRUM_TEST_CLAUDE")
	if binary == "" {
		tb.Skip("needs the real Claude Code: run `make test-agents`, which installs it and sets SCRUM_TEST_CLAUDE")
	}
	if _, err := os.Stat(binary); err != nil || !filepath.IsAbs(binary) {
		tb.Fatalf("SCRUM_TEST_CLAUDE is %q, which is not the absolute path of a file", binary)
	}
	bin = tb.TempDir()
	if err := os.Symlink(binary, filepath.Join(bin, "claude")); err != nil {
		tb.Fatal(err)
	}
	return bin, []string{
		"ANTHROPIC_BASE_URL=" + NewModel(tb, script).URL,
		"ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CONFIG_DIR=" + tb.TempDir(),
		"CLAUDE_CODE_TMPDIR=" + tb.TempDir(),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1",
		"DISABLE_AUTOUPDATER=1",
	}
}
