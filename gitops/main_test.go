package gitops_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(appenderVariable); dir != "" {
		appendForever(dir)
	}
	gittest.Main(m, "ssh-keygen", "git-lfs")
}

// unknownHash names no object.
const unknownHash gitops.Hash = "1234567890123456789012345678901234567890"

// got unwraps a call that is not expected to fail.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, what string, have, want T) {
	t.Helper()
	if diff := cmp.Diff(want, have, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func wantErrorIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("error = %v, want %v", err, want)
	}
}

// wantMessage checks that err is one line that holds all the phrases.
func wantMessage(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), "\n") {
		t.Fatalf("error = %v, want one line with %q", err, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error = %v, want %q in it", err, phrase)
		}
	}
}

func revParse(repo *gittest.Repo, rev string) gitops.Hash {
	return gitops.Hash(repo.Git("rev-parse", rev))
}

// commitOn commits the files on top of parent, and leaves HEAD detached there.
func commitOn(repo *gittest.Repo, parent gitops.Hash, files gittest.Files) gitops.Hash {
	repo.Git("checkout", "--quiet", "--detach", string(parent))
	return repo.Commit("Change", files)
}

// gitFailing runs a git command that is meant to stop half way.
func gitFailing(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	if cmd.Run() == nil {
		t.Fatalf("git %q succeeded", args)
	}
}

// wrapGit puts a shell script before git on the PATH. The script has git's
// arguments and can call it as $GIT; unless it exits, git runs after it.
func wrapGit(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	gittest.Write(t, dir, gittest.Files{"git": fmt.Sprintf("#!/bin/sh\nGIT='%s'\n%s\nexec \"$GIT\" \"$@\"\n", got(exec.LookPath("git")), script)})
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

// countGit returns a function that says how many times git has been started since.
func countGit(t *testing.T) func() int {
	t.Helper()
	tally := filepath.Join(t.TempDir(), "tally")
	wrapGit(t, fmt.Sprintf("echo >>'%s'", tally))
	return func() int {
		content, _ := os.ReadFile(tally)
		return len(content)
	}
}

// signWithSSH gives the repository a key that git trusts.
func signWithSSH(t *testing.T, repo *gittest.Repo) {
	t.Helper()
	key := filepath.Join(t.TempDir(), "key")
	if err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run(); err != nil {
		t.Skipf("no ssh-keygen: %v", err)
	}
	wantNoError(t, os.WriteFile(key+".allowed", append([]byte("dev@example.com "), got(os.ReadFile(key+".pub"))...), 0o644))
	repo.Git("config", "gpg.format", "ssh")
	repo.Git("config", "user.signingKey", key)
	repo.Git("config", "gpg.ssh.allowedSignersFile", key+".allowed")
}
