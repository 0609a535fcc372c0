package gitops_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestReaderRestartsAndEndsWithClose(t *testing.T) {
	repo := gittest.New(t, nil)
	head := revParse(repo, "HEAD")
	pidFile := filepath.Join(t.TempDir(), "pid")
	wrapGit(t, fmt.Sprintf("echo $$ >'%s'", pidFile))
	readerAfterRead := func() int {
		wantEqual(t, "message", got(repo.ReadCommit(t.Context(), head)).Message, "Start\n")
		return got(strconv.Atoi(strings.TrimSpace(string(got(os.ReadFile(pidFile))))))
	}

	first := readerAfterRead()
	wantEqual(t, "process of the second read", readerAfterRead(), first)
	wantNoError(t, syscall.Kill(first, syscall.SIGKILL))
	second := readerAfterRead()

	wantNoError(t, repo.Close())
	wantErrorIs(t, syscall.Kill(first, 0), syscall.ESRCH)
	wantErrorIs(t, syscall.Kill(second, 0), syscall.ESRCH)
	wantMessage(t, errorOf(repo.ReadCommit(t.Context(), head)), "closed")
}

func TestAHungReadEndsWithItsContext(t *testing.T) {
	repo := gittest.New(t, nil)
	head := revParse(repo, "HEAD")
	path := os.Getenv("PATH")
	wrapGit(t, "exec sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantErrorIs(t, errorOf(repo.ReadCommit(ctx, head)), context.DeadlineExceeded)

	t.Setenv("PATH", path)
	wantEqual(t, "commit", got(repo.ReadCommit(t.Context(), head)).Hash, head)
}

func TestConcurrentReadsSurviveGC(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a/b/c.txt": "first\n"})
	files := repo.Files(t.Context(), revParse(repo, "HEAD"))
	reading, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for range 16 {
		readers.Go(func() {
			for reading.Err() == nil {
				if content, err := fs.ReadFile(files, "a/b/c.txt"); err != nil || string(content) != "first\n" {
					t.Errorf("read %q, %v", content, err)
					return
				}
			}
		})
	}
	for round := range 3 {
		commit := repo.Commit("More", gittest.Files{"n.txt": strconv.Itoa(round)})
		repo.Git("maintenance", "run", "--quiet", "--task=loose-objects")
		repo.Git("gc", "--quiet", "--prune=now")
		wantEqual(t, "n.txt", string(got(fs.ReadFile(repo.Files(t.Context(), commit), "n.txt"))), strconv.Itoa(round))
	}
}

func TestReplaceRefsChangeNothingThatIsRead(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	head := revParse(repo, "HEAD")
	repo.Git("replace", string(head), repo.Git("commit-tree", "-m", "Forged", "HEAD^{tree}"))
	wantEqual(t, "message", got(repo.ReadCommit(t.Context(), head)).Message, "Start\n")
}
