package gitops_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

const journalRef = "refs/scrum/1/journal"

// newLog makes a repository whose log holds the payloads, and returns the head
// after each.
func newLog(t *testing.T, payloads ...string) (repo *gittest.Repo, log *gitops.Log, heads []gitops.Hash) {
	t.Helper()
	repo = gittest.New(t, gittest.Files{"a": "a"})
	log = repo.Log(journalRef, "journal")
	var head gitops.Hash
	for _, payload := range payloads {
		head = got(log.Append(t.Context(), gitops.Append{After: head, Payload: []byte(payload)}))
		heads = append(heads, head)
	}
	return repo, log, heads
}

func readLog(t *testing.T, log *gitops.Log, after gitops.Hash) (texts []string, head gitops.Hash) {
	t.Helper()
	payloads, head, err := log.Read(t.Context(), after)
	wantNoError(t, err)
	for _, payload := range payloads {
		texts = append(texts, string(payload))
	}
	return texts, head
}

// wantLog checks the whole log, and that Changed agrees with Read.
func wantLog(t *testing.T, log *gitops.Log, want ...string) gitops.Hash {
	t.Helper()
	texts, head := readLog(t, log, "")
	wantEqual(t, "log", texts, want)
	wantEqual(t, "changed since the head", log.Changed(head), false)
	wantEqual(t, "changed since another", log.Changed(unknownHash), true)
	return head
}

func readError(ctx context.Context, log *gitops.Log, after gitops.Hash) error {
	_, _, err := log.Read(ctx, after)
	return err
}

func TestLogKeepsPayloadsByteForByte(t *testing.T) {
	t.Parallel()
	repo, log, _ := newLog(t)
	for key, value := range map[string]string{
		"i18n.commitEncoding": "ISO-8859-1", "i18n.logOutputEncoding": "UTF-16", "log.showSignature": "true",
		"commit.gpgSign": "true", "commit.cleanup": "strip", "user.name": "",
	} {
		repo.Git("config", key, value)
	}
	payloads := []string{"{\"é\":\"\uFFFF\"}\n", "", "\n\n# comment  \r\n\n", "parent x\ngpgsig y", strings.Repeat(`{"line":"界"}`+"\n", 300_000)}
	var head gitops.Hash
	for _, payload := range payloads {
		head = got(log.Append(t.Context(), gitops.Append{After: head, Payload: []byte(payload)}))
	}
	wantMessage(t, errorOf(log.Append(t.Context(), gitops.Append{After: head, Payload: []byte("\x00")})), "NUL")
	wantEqual(t, "head", wantLog(t, log, payloads...), revParse(repo, journalRef))
	repo.Git("fsck", "--strict")
}

func TestLogReadsFromAnEntry(t *testing.T) {
	repo, log, heads := newLog(t, "a", "b", "c")
	repo.Git("gc", "--quiet")
	started := countGit(t)
	for i, after := range heads {
		texts, head := readLog(t, log, after)
		wantEqual(t, "rest", texts, []string{"b", "c"}[i:])
		wantEqual(t, "head", head, heads[2])
		wantEqual(t, "changed", log.Changed(after), i < 2)
	}
	wantErrorIs(t, readError(t.Context(), log, unknownHash), gitops.ErrNotFound)
	wantEqual(t, "processes", started(), 1)
}

func TestALongLogReadsAsAShortOne(t *testing.T) {
	t.Parallel()
	payloads := []string{"first", "{\"é\":\"\uFFFF\xff\"}\n", "", "\n\n# comment  \r\n\n", "commit x\n", "lost"}
	for n := range 250 {
		payloads = append(payloads, fmt.Sprintln(n))
	}
	repo, log, heads := newLog(t, payloads...)
	repo.Git("config", "i18n.logOutputEncoding", "UTF-16")
	gittest.Write(t, repo.CommonDir, gittest.Files{"info/grafts": fmt.Sprintln(heads[10], heads[0])})
	wantLog(t, log, payloads...)
	repo.ReadAhead(t.Context(), []*gitops.Log{repo.Log("refs/scrum/none", "none"), log})
	wantLog(t, log, payloads...)
	for _, after := range []int{0, 3, 54, 55, 56} {
		texts, _ := readLog(t, log, heads[after])
		wantEqual(t, "rest", texts, payloads[after+1:])
	}
	wantErrorIs(t, readError(t.Context(), log, unknownHash), gitops.ErrNotFound)

	lost := string(heads[5])
	wantNoError(t, os.Remove(filepath.Join(repo.CommonDir, "objects", lost[:2], lost[2:])))
	wantMessage(t, readError(t.Context(), log, ""), heads[5].Short(), "is gone")
}

func TestAppendsInARowShareTheirProcesses(t *testing.T) {
	repo, log, heads := newLog(t, "a")
	started, head := countGit(t), heads[0]
	const appends = 50
	for range appends {
		head = got(log.Append(t.Context(), gitops.Append{After: head, Payload: []byte("next")}))
	}
	if started() >= appends {
		t.Errorf("%d appends started %d processes", appends, started())
	}
	repo.Git("fsck", "--strict")
}

func TestAFetchedLogIsTrustedAndItsReaderWritesNothing(t *testing.T) {
	t.Parallel()
	origin, _, heads := newLog(t, "a", "b")
	repo, log, _ := newLog(t)
	wantEqual(t, "head of no log", wantLog(t, log), "")
	repo.Git("fetch", "--quiet", origin.Root, journalRef+":"+journalRef)
	repo.Git("pack-refs", "--all")
	wantLog(t, log, "a", "b")
	wantEqual(t, "repair", got(log.Repair(t.Context())), gitops.Tampering{})
	wantErrorIs(t, errorOf(os.Stat(filepath.Join(repo.CommonDir, "journal"))), os.ErrNotExist)

	got(log.Append(t.Context(), gitops.Append{After: heads[1], Payload: []byte("c")}))
	wantLog(t, log, "a", "b", "c")
}

func TestAppendIsACompareAndSwapWithItsPins(t *testing.T) {
	t.Parallel()
	repo, log, heads := newLog(t, "a", "b")
	ctx, commit := t.Context(), revParse(repo, "HEAD")
	pin := gitops.RefUpdate{Ref: "refs/scrum/1/pin", New: commit}
	for _, stale := range []gitops.Hash{"", heads[0]} {
		wantErrorIs(t, errorOf(log.Append(ctx, gitops.Append{After: stale, With: []gitops.RefUpdate{pin}})), gitops.ErrRefMoved)
	}
	_, err := log.Append(ctx, gitops.Append{After: heads[1], With: []gitops.RefUpdate{pin, {Ref: "refs/heads/main", New: commit}}})
	wantErrorIs(t, err, gitops.ErrPinMoved)
	wantEqual(t, "a moved pin asks for a retry", errors.Is(err, gitops.ErrRefMoved), false)
	wantEqual(t, "pin after refusals", got(repo.ReadRef(ctx, pin.Ref)), "")

	// The refused entry must not come back, even when the ref gives no hint.
	repo.Git("update-ref", journalRef, string(heads[0]))
	wantLog(t, log, "a", "b")
	got(log.Repair(ctx))

	got(log.Append(ctx, gitops.Append{After: heads[1], Payload: []byte("c"), With: []gitops.RefUpdate{pin}}))
	wantLog(t, log, "a", "b", "c")
	wantEqual(t, "pin", got(repo.ReadRef(ctx, pin.Ref)), commit)
}

func TestTamperingIsIgnoredAndRepaired(t *testing.T) {
	t.Parallel()
	forge := func(repo *gittest.Repo, parent string) string {
		return repo.Git("commit-tree", "-m", "forged", "-p", parent, journalRef+"^{tree}")
	}
	for name, test := range map[string]struct {
		tamper  func(repo *gittest.Repo)
		foreign bool
	}{
		"appended":  {func(repo *gittest.Repo) { repo.Git("update-ref", journalRef, forge(repo, journalRef)) }, true},
		"rewritten": {func(repo *gittest.Repo) { repo.Git("update-ref", journalRef, forge(repo, journalRef+"^")) }, true},
		"a blob":    {func(repo *gittest.Repo) { repo.Git("update-ref", journalRef, "HEAD:a") }, true},
		"symbolic":  {func(repo *gittest.Repo) { repo.Git("symbolic-ref", journalRef, "refs/heads/main") }, true},
		"dangling":  {func(repo *gittest.Repo) { repo.Git("symbolic-ref", journalRef, "refs/heads/absent") }, false},
		"rewound":   {func(repo *gittest.Repo) { repo.Git("update-ref", journalRef, journalRef+"^") }, false},
		"deleted":   {func(repo *gittest.Repo) { repo.Git("update-ref", "-d", journalRef) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, log, heads := newLog(t, "a", "b")
			ctx, next := t.Context(), gitops.Append{After: heads[1], Payload: []byte("c")}
			branches := got(repo.Refs(ctx, "refs/heads/"))
			test.tamper(repo)
			at := got(repo.ReadRef(ctx, journalRef))
			wantLog(t, log, "a", "b")
			wantErrorIs(t, errorOf(log.Append(ctx, next)), gitops.ErrTampered)

			want, refs := gitops.Tampering{Found: true}, map[gitops.Ref]gitops.Hash{journalRef: heads[1]}
			if test.foreign {
				want.Kept = gitops.Ref("refs/scrum/1/foreign/" + at)
				refs[want.Kept] = at
			}
			wantEqual(t, "repair", got(log.Repair(ctx)), want)
			wantEqual(t, "refs", got(repo.Refs(ctx, "refs/scrum/")), refs)
			wantEqual(t, "second repair", got(log.Repair(ctx)), gitops.Tampering{})
			got(log.Append(ctx, next))
			wantLog(t, log, "a", "b", "c")
			wantEqual(t, "branches", got(repo.Refs(ctx, "refs/heads/")), branches)
		})
	}
}

func TestANewLogStartsWhereOneWasDeleted(t *testing.T) {
	t.Parallel()
	repo, log, _ := newLog(t, "old")
	repo.Git("update-ref", "-d", journalRef)
	repo.Git("gc", "--quiet", "--prune=now")
	got(log.Append(t.Context(), gitops.Append{Payload: []byte("new")}))
	wantLog(t, log, "new")
	repo.Git("fsck", "--strict")
}

func TestALostHeadGivesNextSteps(t *testing.T) {
	t.Parallel()
	repo, log, _ := newLog(t, "a", "b")
	witness := filepath.Join(repo.CommonDir, "journal", "witness")
	repo.Git("update-ref", journalRef, journalRef+"^")
	repo.Git("gc", "--quiet", "--prune=now")
	wantMessage(t, readError(t.Context(), log, ""), "is gone", witness)
	wantMessage(t, errorOf(log.Repair(t.Context())), "is gone", witness)

	wantNoError(t, os.WriteFile(witness, []byte("garbage"), 0o644))
	wantMessage(t, readError(t.Context(), log, ""), "damaged", witness)
	wantNoError(t, os.Remove(witness))
	wantLog(t, log, "a")
}

// appendNext reads and appends until the payload is in the log.
func appendNext(ctx context.Context, log *gitops.Log, payload string) error {
	var head gitops.Hash
	for {
		_, next, err := log.Read(ctx, head)
		if err != nil {
			return err
		}
		head = next
		if _, err := log.Append(ctx, gitops.Append{After: head, Payload: []byte(payload)}); !errors.Is(err, gitops.ErrRefMoved) {
			return err
		}
	}
}

func TestConcurrentWritersAndReaders(t *testing.T) {
	t.Parallel()
	repo, log, _ := newLog(t)
	var writers, watchers sync.WaitGroup
	var want, followed []string
	for writer := range 5 {
		own := gittest.Open(t, repo.Root).Log(journalRef, "journal")
		var payloads []string
		for i := range 10 {
			payloads = append(payloads, fmt.Sprint(writer, i))
		}
		want = append(want, payloads...)
		writers.Go(func() {
			for _, payload := range payloads {
				if err := appendNext(t.Context(), own, payload); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writing, done := context.WithCancel(t.Context())
	watchers.Go(func() {
		for head := gitops.Hash(""); writing.Err() == nil || log.Changed(head); {
			var texts []string
			texts, head = readLog(t, log, head)
			followed = append(followed, texts...)
		}
	})
	watchers.Go(func() {
		for writing.Err() == nil {
			repo.Git("pack-refs", "--all")
			if found, err := log.Repair(t.Context()); err != nil || found.Found {
				t.Errorf("false alarm: %v, %v", found, err)
			}
		}
	})
	writers.Wait()
	done()
	watchers.Wait()
	wantLog(t, log, followed...)
	wantEqual(t, "entries", slices.Sorted(slices.Values(followed)), want)
}

func TestLogNeedsNoTemporaryDirectory(t *testing.T) {
	_, log, heads := newLog(t, "one")
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "gone"))
	wantNoError(t, errorOf(log.Append(t.Context(), gitops.Append{After: heads[0], Payload: []byte("two")})))
	wantLog(t, log, "one", "two")
}

func TestReplaceLosesNoEntryThatItsCallerHasNotSeen(t *testing.T) {
	t.Parallel()
	repo, log, heads := newLog(t, "one", "two")
	fetched := got(repo.Log("refs/scrum/1/remote/journal", "fetched").Append(t.Context(), gitops.Append{Payload: []byte("theirs")}))

	if _, err := log.Replace(t.Context(), fetched, gitops.Append{After: heads[0]}); !errors.Is(err, gitops.ErrRefMoved) {
		t.Errorf("replacing a log that has grown: %v", err)
	}
	wantLog(t, log, "one", "two")

	head := got(log.Replace(t.Context(), fetched, gitops.Append{After: heads[1], Payload: []byte("two again")}))
	wantEqual(t, "head", wantLog(t, log, "theirs", "two again"), head)

	wantEqual(t, "head", got(log.Replace(t.Context(), fetched, gitops.Append{After: head})), fetched)
	wantLog(t, log, "theirs")
}
