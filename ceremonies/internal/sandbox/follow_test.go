package sandbox_test

import (
	"errors"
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

func TestACopyThatACrashLeftBehindIsCopiedBackOnlyIfItIsTheNewer(t *testing.T) {
	for age, want := range map[time.Duration]string{time.Minute: "a job's", time.Hour: "the user's"} {
		dir := t.TempDir()
		login, copied := filepath.Join(dir, "login"), filepath.Join(dir, "copy")
		err := errors.Join(
			os.WriteFile(login, []byte("the user's"), 0o600), os.Chtimes(login, time.Time{}, time.Now().Add(-10*time.Minute)),
			os.WriteFile(copied, []byte("a job's"), 0o600), os.Chtimes(copied, time.Time{}, time.Now().Add(-age)),
		)
		stopOne, oneErr := sandbox.Mirror(login, copied)
		stopOther, otherErr := sandbox.Mirror(login, copied)
		if err := errors.Join(err, oneErr, otherErr); err != nil {
			t.Fatal(err)
		}

		stopOne()
		shared, _ := os.ReadFile(copied)
		stopOther()

		users, _ := os.ReadFile(login)
		if _, err := os.Stat(copied); err == nil || string(shared) != want || string(users) != want {
			t.Errorf("the other job had %q, the user has %q, want %q; the copy: %v", shared, users, want, err)
		}
	}
}
