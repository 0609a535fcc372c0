package gitops_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/gitops/gittest"
)

// appenderVariable makes the test binary a writer to the repository that it names.
const appenderVariable = "SCRUM_TEST_APPENDER"

// appendForever appends the numbers in turn, and prints each once it is in the log.
func appendForever(dir string) {
	ctx := context.Background()
	log := got(gitops.Open(ctx, dir)).Log(journalRef, "journal")
	payloads, head, err := log.Read(ctx, "")
	for n := len(got(payloads, err)); ; n++ {
		head = got(log.Append(ctx, gitops.Append{After: head, Payload: []byte(strconv.Itoa(n))}))
		fmt.Println(n)
	}
}

func TestAKilledWriterLosesNothing(t *testing.T) {
	t.Parallel()
	repo, log, _ := newLog(t)
	random := rand.New(rand.NewPCG(5, 6))
	for range 25 {
		writer := exec.Command(got(os.Executable()))
		writer.Env = append(os.Environ(), appenderVariable+"="+repo.Root)
		lines := bufio.NewScanner(got(writer.StdoutPipe()))
		wantNoError(t, writer.Start())
		lines.Scan()
		acknowledged := lines.Text()
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		wantNoError(t, writer.Process.Kill())
		for lines.Scan() {
			acknowledged = lines.Text()
		}
		wantSentence(t, writer.Wait(), "killed")

		wantEqual(t, "repair", got(log.Repair(t.Context())), gitops.Tampering{})
		texts, _ := readLog(t, log, "")
		if last := got(strconv.Atoi(acknowledged)); len(texts) <= last {
			t.Fatalf("entry %d was acknowledged, and the log has %d", last, len(texts))
		}
		for n, text := range texts {
			wantEqual(t, "entry", text, strconv.Itoa(n))
		}
	}
	repo.Git("fsck", "--strict")
}

func TestEveryKillPointReadsAsTheOldOrTheNewHead(t *testing.T) {
	t.Parallel()
	rewind := func(repo *gittest.Repo) { repo.Git("update-ref", journalRef, journalRef+"^") }
	for name, test := range map[string]struct {
		leave    func(t *testing.T, repo *gittest.Repo)
		want     []string
		tampered bool
	}{
		"before the commit is stored": {leave: func(_ *testing.T, repo *gittest.Repo) {
			rewind(repo)
			repo.Git("prune")
		}, want: []string{"a"}},
		"before the ref moves": {leave: func(_ *testing.T, repo *gittest.Repo) { rewind(repo) }, want: []string{"a"}},
		"while git has the ref locked": {leave: func(t *testing.T, repo *gittest.Repo) {
			rewind(repo)
			gittest.Write(t, repo.CommonDir, gittest.Files{journalRef + ".lock": ""})
			wantNoError(t, os.Chtimes(filepath.Join(repo.CommonDir, journalRef+".lock"), time.Time{}, time.Now().Add(-time.Minute)))
		}, want: []string{"a"}},
		"after the ref moved": {leave: func(*testing.T, *gittest.Repo) {}, want: []string{"a", "b"}},
		"while the next witness is written": {leave: func(t *testing.T, repo *gittest.Repo) {
			gittest.Write(t, repo.CommonDir, gittest.Files{"journal/witness.new": "half"})
		}, want: []string{"a", "b"}},
		"after the ref moved, then tampered with": {leave: func(_ *testing.T, repo *gittest.Repo) {
			repo.Git("update-ref", journalRef, "HEAD")
		}, want: []string{"a", "b"}, tampered: true},
		"after a prune took the commit from under the ref": {leave: func(t *testing.T, repo *gittest.Repo) {
			head := string(revParse(repo, journalRef))
			wantNoError(t, os.Remove(filepath.Join(repo.CommonDir, "objects", head[:2], head[2:])))
		}, want: []string{"a"}, tampered: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, log, heads := newLog(t, "a", "b")
			gittest.Write(t, repo.CommonDir, gittest.Files{"journal/witness": fmt.Sprintln(heads[0], heads[1])})
			test.leave(t, repo)
			head := wantLog(t, log, test.want...)
			wantEqual(t, "tampered", got(log.Repair(t.Context())).Found, test.tampered)
			got(log.Append(t.Context(), gitops.Append{After: head, Payload: []byte("next")}))
			wantLog(t, log, append(test.want, "next")...)
			repo.Git("fsck", "--strict")
		})
	}
}

// aroundRefUpdate runs the script in place of the next `git update-ref`.
func aroundRefUpdate(t *testing.T, script string) {
	t.Helper()
	wrapGit(t, fmt.Sprintf(`case "$*" in *update-ref*) if mkdir '%s' 2>/dev/null; then %s; fi; esac`, filepath.Join(t.TempDir(), "once"), script))
}

func TestAppendSurvivesWhatHappensAroundTheRefUpdate(t *testing.T) {
	removeHead := `rm -f .git/objects/$("$GIT" rev-parse ` + journalRef + ` | sed 's,^..,&/,')`
	for name, script := range map[string]string{
		"a gc before it":              `"$GIT" gc --quiet --prune=now`,
		"a prune that ends after it":  `"$GIT" "$@"; ` + removeHead + `; exit 0`,
		"git killed when it has done": `"$GIT" "$@"; kill -9 $$`,
	} {
		t.Run(name, func(t *testing.T) {
			repo, log, heads := newLog(t, "a")
			aroundRefUpdate(t, script)
			got(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("b")}))
			wantLog(t, log, "a", "b")
			repo.Git("fsck", "--strict")
		})
	}
}

func TestAnEntryOutlastsAGCThatHasNotSeenIt(t *testing.T) {
	t.Parallel()
	repo, log, heads := newLog(t, "a")
	gittest.Write(t, repo.CommonDir, gittest.Files{"gc.pid": fmt.Sprint(os.Getpid(), " host")})
	head := string(got(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("b")})))
	wantNoError(t, os.Remove(filepath.Join(repo.CommonDir, "objects", head[:2], head[2:])))
	wantLog(t, log, "a", "b")
}

func TestAppendNoticesTamperingAtTheLastInstant(t *testing.T) {
	_, log, heads := newLog(t, "a")
	aroundRefUpdate(t, `"$GIT" update-ref `+journalRef+` HEAD`)
	wantErrorIs(t, errorOf(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("b")})), gitops.ErrTampered)
	wantLog(t, log, "a")
}

func TestTheLockOutlastsAKilledWriterWhileItsGitRuns(t *testing.T) {
	repo, log, _ := newLog(t, "0")
	proceed := filepath.Join(t.TempDir(), "proceed")
	aroundRefUpdate(t, fmt.Sprintf(`cat >.git/script; kill -9 $PPID
		until test -e '%s'; do sleep 0.01; done; exec <.git/script >/dev/null`, proceed))
	writer := exec.Command(got(os.Executable()))
	writer.Env = append(os.Environ(), appenderVariable+"="+repo.Root)
	wantSentence(t, writer.Run(), "killed")

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	wantErrorIs(t, errorOf(log.Append(ctx, gitops.Append{After: wantLog(t, log, "0")})), context.DeadlineExceeded)
	wantNoError(t, os.WriteFile(proceed, nil, 0o644))
	wantEqual(t, "repair", got(log.Repair(t.Context())), gitops.Tampering{})
	wantLog(t, log, "0", "1")
}

func TestReadersSeeAnEntryOnlyOnceItsWriterHasDone(t *testing.T) {
	repo, log, heads := newLog(t, "a")
	proceed := filepath.Join(t.TempDir(), "proceed")
	aroundRefUpdate(t, fmt.Sprintf(`"$GIT" "$@"; until test -e '%s'; do sleep 0.01; done; exit 0`, proceed))
	appended := make(chan error)
	go func() {
		appended <- errorOf(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("b")}))
	}()
	for got(repo.ReadRef(t.Context(), journalRef)) == heads[0] {
		time.Sleep(time.Millisecond)
	}
	wantLog(t, log, "a")
	wantNoError(t, os.WriteFile(proceed, nil, 0o644))
	wantNoError(t, <-appended)
	wantLog(t, log, "a", "b")
}
