package gitops_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a.txt": "a"})
	first, second := revParse(repo, "HEAD"), repo.Commit("Second", nil)
	repo.Git("tag", "-m", "One", "v1", string(first))
	for rev, want := range map[string]gitops.Hash{"main": second, "HEAD~1": first, "v1": first, ":/Start": first, first.Short(): first} {
		wantEqual(t, rev, got(repo.Resolve(t.Context(), rev)), want)
	}
	for _, rev := range []string{"", "nope", "--all", "-h", "a b", "main\nmain", "HEAD^{tree}", "HEAD:a.txt", "v1..main", "@{upstream}", "HEAD@{99}", string(unknownHash)} {
		wantErrorIs(t, errorOf(repo.Resolve(t.Context(), rev)), gitops.ErrNotFound)
	}
	third := repo.Commit("Third", nil)
	repo.Git("pack-refs", "--all")
	wantEqual(t, "main after it moved", got(repo.Resolve(t.Context(), "main")), third)
}

func TestReadRefIsExact(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	head := revParse(repo, "HEAD")
	repo.Git("tag", "-m", "One", "v1")
	repo.Git("branch", "s1/task")
	repo.Git("tag", "refs/heads/decoy")
	want := map[gitops.Ref]gitops.Hash{
		"refs/heads/main": head, "refs/tags/v1": revParse(repo, "v1"), "refs/heads/s1": "", "refs/heads/decoy": "",
		"refs/heads/m*": "", "refs/heads/main~0": "", "refs/tags/../heads/main": "", "refs/heads/x-g" + gitops.Ref(head.Short()): "",
	}
	for _, state := range []string{"loose", "packed"} {
		for ref, hash := range want {
			wantEqual(t, state+" "+string(ref), got(repo.ReadRef(t.Context(), ref)), hash)
		}
		repo.Git("pack-refs", "--all")
	}
}

func TestRefsByPrefix(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	for _, ref := range []string{"refs/heads/sprint-1", "refs/heads/sprint-2/a", "refs/heads/sport", "refs/scrum/1/journal", "refs/scrum/10/journal"} {
		repo.Git("update-ref", ref, "HEAD")
	}
	refs := got(repo.Refs(t.Context(), "refs/heads/sprint-", "refs/scrum/1/"))
	wantEqual(t, "refs", slices.Sorted(maps.Keys(refs)), []gitops.Ref{"refs/heads/sprint-1", "refs/heads/sprint-2/a", "refs/scrum/1/journal"})
	wantEqual(t, "hash", refs["refs/heads/sprint-1"], revParse(repo, "HEAD"))
	wantEqual(t, "all", len(got(repo.Refs(t.Context()))), 6)
}

func TestUpdateRefsIsOneTransaction(t *testing.T) {
	t.Parallel()
	repo, ctx := gittest.New(t, nil), t.Context()
	one, two := revParse(repo, "HEAD"), repo.Commit("Two", nil)
	wantNoError(t, repo.UpdateRefs(ctx, gitops.RefUpdate{Ref: "refs/x/a", New: one}, gitops.RefUpdate{Ref: "refs/x/b", New: one}))
	repo.Git("pack-refs", "--all")

	fine := gitops.RefUpdate{Ref: "refs/x/a", Old: one, New: two}
	for _, stale := range []gitops.RefUpdate{
		{Ref: "refs/x/b", Old: two, New: two}, {Ref: "refs/x/b", New: two}, {Ref: "refs/x/b", Old: two}, {Ref: "refs/x/b"},
		{Ref: "refs/x/absent", Old: one, New: two},
	} {
		wantErrorIs(t, repo.UpdateRefs(ctx, fine, stale), gitops.ErrRefMoved)
	}
	wantErrorIs(t, repo.UpdateRefs(ctx, fine, gitops.RefUpdate{Ref: "refs/x/c", New: unknownHash}), gitops.ErrNotFound)
	wantMessage(t, repo.UpdateRefs(ctx, fine, gitops.RefUpdate{Ref: "HEAD", New: one, Force: true}), "invalid ref name")
	clash := repo.UpdateRefs(ctx, fine, gitops.RefUpdate{Ref: "refs/x/b/task", New: two})
	wantMessage(t, clash, "'refs/x/b' exists")
	wantEqual(t, "a clash of names is a moved ref", errors.Is(clash, gitops.ErrRefMoved), false)
	wantEqual(t, "after refusals", got(repo.Refs(ctx, "refs/x/")), map[gitops.Ref]gitops.Hash{"refs/x/a": one, "refs/x/b": one})
	repo.Git("gc", "--quiet")

	wantNoError(t, repo.UpdateRefs(ctx,
		gitops.RefUpdate{Ref: "refs/x/a", New: two, Force: true}, gitops.RefUpdate{Ref: "refs/x/b", Old: one},
		gitops.RefUpdate{Ref: "refs/x/absent", Force: true}))
	wantEqual(t, "after success", got(repo.Refs(ctx, "refs/x/")), map[gitops.Ref]gitops.Hash{"refs/x/a": two})
}

func TestUpdateRefsDoesNotFollowASymbolicRef(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	one, two := revParse(repo, "HEAD"), repo.Commit("Two", nil)
	repo.Git("symbolic-ref", "refs/x/b", "refs/heads/main")
	wantNoError(t, repo.UpdateRefs(t.Context(), gitops.RefUpdate{Ref: "refs/x/a", New: one}, gitops.RefUpdate{Ref: "refs/x/b", Old: two, New: one}))
	wantEqual(t, "main", revParse(repo, "main"), two)
}

func TestOnlyOneOfRacingUpdatesWins(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	head := revParse(repo, "HEAD")
	results := make([]error, 8)
	var racers sync.WaitGroup
	for i := range results {
		racers.Go(func() { results[i] = repo.UpdateRefs(t.Context(), gitops.RefUpdate{Ref: "refs/x/a", New: head}) })
	}
	racers.Wait()
	wantEqual(t, "other than ErrRefMoved", slices.DeleteFunc(results, func(err error) bool { return errors.Is(err, gitops.ErrRefMoved) }), []error{nil})
}

func TestUpdateRefsNamesARefusingHook(t *testing.T) {
	repo := gittest.New(t, nil)
	gittest.Write(t, repo.CommonDir, gittest.Files{"hooks/reference-transaction": "#!/bin/sh\necho 'closed today' >&2\nexit 1\n"})
	err := repo.UpdateRefs(t.Context(), gitops.RefUpdate{Ref: "refs/x/a", New: revParse(repo, "HEAD")})
	wantMessage(t, err, "reference-transaction hook", "closed today")
}

func TestRefLocks(t *testing.T) {
	t.Parallel()
	lockedRepo := func(t *testing.T) (*gittest.Repo, gitops.RefUpdate, string) {
		t.Parallel()
		repo := gittest.New(t, nil)
		gittest.Write(t, repo.CommonDir, gittest.Files{"refs/heads/sprint-1.lock": "", "refs/heads/main.lock": ""})
		return repo, gitops.RefUpdate{Ref: "refs/heads/sprint-1", New: revParse(repo, "HEAD")}, filepath.Join(repo.CommonDir, "refs/heads/sprint-1.lock")
	}
	t.Run("a live one is waited for", func(t *testing.T) {
		repo, update, lock := lockedRepo(t)
		time.AfterFunc(1200*time.Millisecond, func() { _ = os.Remove(lock) })
		wantNoError(t, repo.UpdateRefs(t.Context(), update))
	})
	t.Run("a stale one is named, and cleared by prefix", func(t *testing.T) {
		repo, update, lock := lockedRepo(t)
		wantMessage(t, repo.UpdateRefs(t.Context(), update), lock, "delete it")
		wantNoError(t, repo.ClearLocks("refs/heads/sprint-", "refs/scrum/"))
		wantNoError(t, repo.UpdateRefs(t.Context(), update))
		wantNoError(t, errorOf(os.Stat(filepath.Join(repo.CommonDir, "refs/heads/main.lock"))))
	})
	t.Run("a young one is left to its owner", func(t *testing.T) {
		repo, _, lock := lockedRepo(t)
		committed := make(chan error)
		time.AfterFunc(100*time.Millisecond, func() { committed <- os.Rename(lock, filepath.Join(repo.Root, "done")) })
		wantNoError(t, repo.ClearLocks("refs/heads/sprint-"))
		wantNoError(t, <-committed)
	})
	t.Run("one from the future is cleared after the grace", func(t *testing.T) {
		repo, _, lock := lockedRepo(t)
		wantNoError(t, os.Chtimes(lock, time.Time{}, time.Now().Add(time.Hour)))
		wantNoError(t, repo.ClearLocks("refs/heads/sprint-"))
		wantErrorIs(t, errorOf(os.Stat(lock)), os.ErrNotExist)
	})
}

func TestRefSafe(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"US-7.2": "US-7.2", "é_1": "é_1", "x.locked": "x.locked", "A'": "A+27", "a..b": "a.+2Eb", "x.lock": "x+2Elock",
		".git": "+2Egit", "a.": "a+2E", "a/b": "a+2Fb", "A+27": "A+2B27", "": "+",
	} {
		wantEqual(t, text, gitops.RefSafe(text), want)
	}
}

func TestRefSafeIsValidAndDistinct(t *testing.T) {
	t.Parallel()
	pieces := []string{".", "lock", ".lock", "/", "@", "{", "+", "2E", "a", "-", " ", "\x00", "\n", "\xff", "\uFFFD", "界", "*", `\`, strings.Repeat("界", 40)}
	random := rand.New(rand.NewPCG(1, 2))
	sources := map[string]string{}
	for range 20000 {
		var text string
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		safe := gitops.RefSafe(text)
		if other, taken := sources[safe]; taken && other != text || strings.Contains(safe, "/") {
			t.Fatalf("RefSafe(%q) = %q, as for %q", text, safe, other)
		}
		sources[safe] = text
	}

	repo := gittest.New(t, nil)
	var deletions []gitops.RefUpdate
	for i, safe := range slices.Sorted(maps.Keys(sources)) {
		if i%20 == 0 {
			deletions = append(deletions, gitops.RefUpdate{Ref: gitops.Ref("refs/x/" + safe)})
		}
	}
	// Git checks each name, and makes a lock file of it.
	wantNoError(t, repo.UpdateRefs(t.Context(), deletions...))
}
