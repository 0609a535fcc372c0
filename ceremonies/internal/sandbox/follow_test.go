package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/sandbox"
)

// A hard link holds on to a file as a mount does.
func TestAFileThatIsReplacedOutsideIsFollowedBothWays(t *testing.T) {
	dir := t.TempDir()
	login, mounted, next := filepath.Join(dir, "login"), filepath.Join(dir, "mounted"), filepath.Join(dir, "next")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text := func(path string) string {
		data, err := os.ReadFile(path)
		must(err)
		return string(data)
	}
	must(os.WriteFile(login, []byte("the first token"), 0o600))
	must(os.Chtimes(login, time.Now(), time.Now().Add(-time.Hour)))
	must(os.Link(login, mounted))
	stop := sandbox.Follow(login)

	must(os.WriteFile(next, []byte("the user's"), 0o600))
	must(os.Chtimes(next, time.Now(), time.Now().Add(-time.Minute)))
	must(os.Rename(next, login))
	for deadline := time.Now().Add(time.Minute); text(mounted) != "the user's"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the job still has %q", text(mounted))
		}
	}

	// The copy is given its time last.
	for modified(t, mounted).After(modified(t, login)) {
		time.Sleep(time.Millisecond)
	}
	must(os.WriteFile(mounted, []byte("a job's"), 0o600))
	stop()
	if got := text(login); got != "a job's" {
		t.Errorf("the user has %q", got)
	}
}

func modified(t *testing.T, path string) time.Time {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info.ModTime()
}
