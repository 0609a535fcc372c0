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
	"github.com/scrum-cli/scrum/internal/gittest"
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
		wantMessage(t, writer.Wait(), "killed")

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
			witness := got(os.OpenFile(filepath.Join(repo.CommonDir, "journal/witness"), os.O_WRONLY|os.O_APPEND, 0))
			got(fmt.Fprint(witness, revParse(repo, journalRef), " 1234"))
			wantNoError(t, witness.Close())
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

// beforeRefUpdate reopens the log, with a script that runs before its first `git update-ref`.
func beforeRefUpdate(t *testing.T, repo *gittest.Repo, script string) *gitops.Log {
	t.Helper()
	wrapGit(t, fmt.Sprintf(`case "$*" in *update-ref*) if mkdir '%s' 2>/dev/null; then %s; fi; esac`, filepath.Join(t.TempDir(), "once"), script))
	return gittest.Open(t, repo.Root).Log(journalRef, "journal")
}

// inTransaction has git run the script once, when it has "prepared" or "committed" the next move.
func inTransaction(t *testing.T, repo *gittest.Repo, stage, script string) {
	t.Helper()
	hook := fmt.Sprintf("#!/bin/sh\nif [ $1 = %s ] && mkdir '%s' 2>/dev/null; then %s; fi\n", stage, filepath.Join(t.TempDir(), "once"), script)
	gittest.Write(t, repo.CommonDir, gittest.Files{"hooks/reference-transaction": hook})
}

func TestAppendSurvivesWhatHappensAroundTheRefUpdate(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"a gc before it":              {before: `"$GIT" gc --quiet --prune=now`, after: ":"},
		"a prune that ends after it":  {before: ":", after: `rm .git/objects/$(git rev-parse ` + journalRef + ` | sed 's,^..,&/,')`},
		"git killed when it has done": {before: ":", after: `kill -9 $PPID`},
	} {
		t.Run(name, func(t *testing.T) {
			repo, _, heads := newLog(t, "a")
			log := beforeRefUpdate(t, repo, test.before)
			inTransaction(t, repo, "committed", test.after)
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
	repo, _, heads := newLog(t, "a")
	log := beforeRefUpdate(t, repo, `"$GIT" update-ref `+journalRef+` HEAD`)
	wantErrorIs(t, errorOf(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("b")})), gitops.ErrTampered)
	wantLog(t, log, "a")
}

func TestAKilledWritersGitMovesNothingLater(t *testing.T) {
	t.Parallel()
	repo, log, heads := newLog(t, "0")
	dir := t.TempDir()
	inTransaction(t, repo, "prepared", fmt.Sprintf(`kill -9 $(ps -o ppid= -p $PPID); until test -e '%s/proceed'; do sleep 0.01; done`, dir))
	writer := exec.Command(got(os.Executable()))
	writer.Env = append(os.Environ(), appenderVariable+"="+repo.Root)
	wantMessage(t, writer.Run(), "killed")

	wantLog(t, log, "0")
	gittest.Write(t, dir, gittest.Files{"proceed": ""})
	wantEqual(t, "repair", got(log.Repair(t.Context())), gitops.Tampering{})
	got(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("next")}))
	wantLog(t, log, "0", "next")
}

func TestReadersSeeAnEntryOnlyOnceItsWriterHasFinished(t *testing.T) {
	repo, log, heads := newLog(t, "a")
	proceed := filepath.Join(t.TempDir(), "proceed")
	inTransaction(t, repo, "committed", fmt.Sprintf(`until test -e '%s'; do sleep 0.01; done`, proceed))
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
