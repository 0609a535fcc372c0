package gitops_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

type pushes = map[gitops.Ref]gitops.Hash

// hosted returns a repository whose origin is a fake GitHub that has its first commit.
func hosted(t *testing.T) (*gittest.Repo, *gitops.Remote, *fakehub.Hub) {
	t.Helper()
	hub := got(fakehub.Start(t.TempDir()))
	t.Cleanup(func() { wantNoError(t, hub.Close()) })
	repo := gittest.New(t, gittest.Files{"a": "1\n"})
	repo.Git("remote", "add", "origin", hub.URL())
	remote := got(repo.Remote(t.Context(), "origin"))
	wantNoError(t, pushTo(t, remote, "refs/heads/main", revParse(repo, "HEAD")))
	return repo, remote, hub
}

func pushTo(t *testing.T, remote *gitops.Remote, ref gitops.Ref, commit gitops.Hash) error {
	t.Helper()
	return remote.Push(t.Context(), gitops.PushOptions{Refs: pushes{ref: commit}})
}

func wantBehind(t *testing.T, err error, refs ...gitops.Ref) {
	t.Helper()
	behind, ok := errors.AsType[*gitops.NotFastForwardError](err)
	if !ok {
		t.Fatalf("error = %v, want not a fast-forward", err)
	}
	wantEqual(t, "refused refs", behind.Refs, refs)
}

func TestRemoteURLIsAsConfigured(t *testing.T) {
	repo, remote, hub := hosted(t)
	repo.Git("remote", "add", "mapped", "https://hub.invalid/o/r.git")
	repo.Git("config", "url."+hub.Dir()+".insteadOf", "https://hub.invalid/o/r.git")
	mapped := got(repo.Remote(t.Context(), "mapped"))
	wantEqual(t, "URL", mapped.URL, "https://hub.invalid/o/r.git")
	wantEqual(t, "refs", got(mapped.Refs(t.Context())), pushes{"refs/heads/main": revParse(repo, "HEAD")})
	wantEqual(t, "refs by prefix", got(remote.Refs(t.Context(), "refs/scrum/")), nil)

	_, err := repo.Remote(t.Context(), "upstream")
	wantErrorIs(t, err, gitops.ErrNotFound)
	wantMessage(t, err, "git remote add upstream")
}

func TestFetchWritesOnlyWhatItIsTold(t *testing.T) {
	repo, remote, hub := hosted(t)
	repo.Git("config", "remote.origin.tagOpt", "--tags")
	repo.Git("config", "fetch.prune", "true")
	tip := hub.As("reviewer").Push("main", "More", map[string]string{"b": "2\n"})
	topic := hub.As("reviewer").Push("topic", "Topic", map[string]string{"c": "3\n"})
	gittest.Git(t, hub.Dir(), "tag", "v1", string(tip))
	repo.Git("update-ref", "refs/seen/all/unpushed", "HEAD")
	want := got(repo.Refs(t.Context()))

	wantNoError(t, remote.Fetch(t.Context(), gitops.Refspec{From: "refs/heads/*", To: "refs/seen/all/*"}, gitops.Refspec{From: string(topic), To: "refs/seen/one"}))
	wantNoError(t, remote.Fetch(t.Context(), gitops.Refspec{From: "refs/heads/main", To: "refs/seen/one"}))
	wantNoError(t, remote.Fetch(t.Context(), gitops.Refspec{From: "refs/none/*", To: "refs/seen/none/*"}))
	wantErrorIs(t, remote.Fetch(t.Context(), gitops.Refspec{From: "refs/heads/none", To: "refs/seen/x"}), gitops.ErrNotFound)
	wantErrorIs(t, remote.Fetch(t.Context(), gitops.Refspec{From: string(unknownHash), To: "refs/seen/x"}), gitops.ErrNotFound)
	for _, spec := range []gitops.Refspec{{From: "refs/heads/main", To: "refs/heads/other"}, {From: "refs/*", To: "refs/*"}, {From: "--all", To: "refs/seen/x"}} {
		wantMessage(t, remote.Fetch(t.Context(), spec), "invalid refspec")
	}

	want["refs/seen/all/main"], want["refs/seen/all/topic"], want["refs/seen/one"] = tip, topic, tip
	wantEqual(t, "refs", got(repo.Refs(t.Context())), want)
	wantErrorIs(t, errorOf(os.Stat(filepath.Join(repo.CommonDir, "FETCH_HEAD"))), os.ErrNotExist)
}

func TestPushNeverForces(t *testing.T) {
	repo, remote, hub := hosted(t)
	repo.Git("config", "remote.origin.mirror", "true")
	base := revParse(repo, "HEAD")
	left, right := commitOn(repo, base, gittest.Files{"l": "l"}), commitOn(repo, base, gittest.Files{"r": "r"})
	for _, ref := range []gitops.Ref{"refs/heads/topic", "refs/scrum/s/journal", "refs/tags/v1"} {
		wantNoError(t, pushTo(t, remote, ref, left))
		wantNoError(t, pushTo(t, remote, ref, left))
		wantBehind(t, pushTo(t, remote, ref, right), ref)
		wantEqual(t, string(ref), hub.Ref(ref), left)
	}
	for _, commit := range []gitops.Hash{"", "+" + right, gitops.Hash(strings.Repeat("0", 40))} {
		wantMessage(t, pushTo(t, remote, "refs/heads/topic", commit), "invalid refspec")
	}

	hub.As("reviewer").Push("topic", "Theirs", map[string]string{"t": "t"})
	both := gitops.PushOptions{Refs: pushes{"refs/heads/topic": right, "refs/heads/new": right}, Atomic: true}
	wantBehind(t, remote.Push(t.Context(), both), "refs/heads/topic")
	wantEqual(t, "the other ref of an atomic push", hub.Ref("refs/heads/new"), "")
	both.Atomic = false
	wantBehind(t, remote.Push(t.Context(), both), "refs/heads/topic")
	wantEqual(t, "the other ref of a plain push", hub.Ref("refs/heads/new"), right)
}

func TestPushThatLosesARace(t *testing.T) {
	for name, ref := range map[string]gitops.Ref{"to move": "refs/heads/main", "to create": "refs/scrum/s/journal"} {
		t.Run(name, func(t *testing.T) {
			repo, remote, hub := hosted(t)
			theirs := hub.As("reviewer").Push("other", "Theirs", map[string]string{"t": "t"})
			// The remote's hook runs after git has seen the refs, and before they move.
			gittest.Write(t, hub.Dir(), gittest.Files{"hooks/pre-receive": "#!/bin/sh\nunset GIT_QUARANTINE_PATH\ngit update-ref " + string(ref) + " " + string(theirs)})
			ours := repo.Commit("Ours", gittest.Files{"o": "o"})
			wantBehind(t, remote.Push(t.Context(), gitops.PushOptions{Refs: pushes{ref: ours, "refs/heads/new": ours}, Atomic: true}), ref)
			wantEqual(t, "the winner", hub.Ref(ref), theirs)
		})
	}
}

func TestPushNamesWhyItWasRefused(t *testing.T) {
	for want, change := range map[string]func(*fakehub.Settings){
		"protected branches":                func(s *fakehub.Settings) { s.Protection = &fakehub.Rules{} },
		"gh auth refresh --scopes workflow": func(s *fakehub.Settings) { s.NoWorkflowScope = true },
		"refused git's credentials":         func(s *fakehub.Settings) { s.Private = true },
		"denied to stranger":                func(s *fakehub.Settings) { s.Login = "stranger" },
	} {
		t.Run(want, func(t *testing.T) {
			repo, remote, hub := hosted(t)
			hub.Configure(change)
			wantMessage(t, pushTo(t, remote, "refs/heads/main", repo.Commit("CI", gittest.Files{".github/workflows/ci.yml": "on: push\n"})), want)
		})
	}
}

func TestPushRunsTheHookAndCheckPushDoesNot(t *testing.T) {
	repo, remote, hub := hosted(t)
	gittest.Write(t, repo.CommonDir, gittest.Files{"hooks/pre-push": "#!/bin/sh\necho 'lint: unable to access cache' >&2\nexit 1\n"})
	wantMessage(t, pushTo(t, remote, "refs/heads/topic", revParse(repo, "HEAD")), "pre-push hook", "lint: unable to access cache")

	wantNoError(t, remote.CheckPush(t.Context()))
	wantEqual(t, "refs", len(got(remote.Refs(t.Context()))), 1)
	hub.Configure(func(s *fakehub.Settings) { s.Login = "stranger" })
	wantMessage(t, remote.CheckPush(t.Context()), "denied to stranger")
}

func TestFallbackLoginIsForItsSiteAndIsNotSaved(t *testing.T) {
	repo, remote, hub := hosted(t)
	hub.Configure(func(s *fakehub.Settings) { s.Private = true })
	scratch := t.TempDir()
	gittest.Write(t, scratch, gittest.Files{"askpass": "#!/bin/sh\ntouch \"$0.ran\"\n"})
	t.Setenv("GIT_ASKPASS", filepath.Join(scratch, "askpass"))
	repo.Git("config", "credential.helper", "store --file "+filepath.Join(scratch, "saved"))
	// Past a megabyte, git sends a push in chunks.
	var large strings.Builder
	for large.Len() < 3<<20 {
		large.WriteString(rand.Text())
	}
	commit := repo.Commit("Large", gittest.Files{"large": large.String()})

	remote.Fallback = gitops.Login{Site: "https://elsewhere.invalid", User: "x-access-token", Password: fakehub.Token}
	wantMessage(t, pushTo(t, remote, "refs/heads/topic", commit), "refused git's credentials")
	remote.Fallback.Site, _, _ = strings.Cut(hub.URL(), "/"+fakehub.Owner)
	wantNoError(t, pushTo(t, remote, "refs/heads/topic", commit))
	wantEqual(t, "pushed", hub.Ref("refs/heads/topic"), commit)
	wantEqual(t, "files beside askpass", len(got(os.ReadDir(scratch))), 1)
}

func TestUnreachableRemote(t *testing.T) {
	repo, remote, hub := hosted(t)
	gittest.Write(t, repo.CommonDir, gittest.Files{"hooks/pre-push": "#!/bin/sh\n"})
	commit := repo.Commit("More", gittest.Files{"b": "2"})
	// Git sends a push again once when its reply is lost.
	hub.Inject(fakehub.Fault{Kind: fakehub.LostReply, On: "git push"})
	wantNoError(t, pushTo(t, remote, "refs/heads/main", commit))
	hub.Inject(fakehub.Fault{Kind: fakehub.LostReply, On: "git push", Times: 2})
	wantErrorIs(t, pushTo(t, remote, "refs/heads/topic", commit), gitops.ErrUnreachable)
	wantNoError(t, pushTo(t, remote, "refs/heads/topic", commit))

	hub.Inject(fakehub.Fault{Kind: fakehub.ServerError, On: "git refs"})
	_, err := remote.Refs(t.Context())
	wantErrorIs(t, err, gitops.ErrUnreachable)
	wantMessage(t, err, "origin cannot be reached")

	repo.Git("remote", "set-url", "origin", filepath.Join(t.TempDir(), "none"))
	wantMessage(t, errorOf(remote.Refs(t.Context())), "no repository at the address of origin")
}

func TestRemoteDeadline(t *testing.T) {
	repo, remote, _ := hosted(t)
	gittest.Write(t, repo.CommonDir, gittest.Files{"hooks/pre-push": "#!/bin/sh\nsleep 600\n"})
	remote.Timeout = 300 * time.Millisecond
	err := pushTo(t, remote, "refs/heads/topic", revParse(repo, "HEAD"))
	wantErrorIs(t, err, gitops.ErrUnreachable)
	wantMessage(t, err, "did not end within 300ms")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantErrorIs(t, errorOf(remote.Refs(ctx)), context.Canceled)
}

func TestFailedUploadOfLargeFilesNamesTheCommand(t *testing.T) {
	repo, remote, _ := hosted(t)
	gittest.Write(t, repo.CommonDir, gittest.Files{"lfs/objects/one": ""})
	wrapGit(t, `case "$*" in *" lfs push "*) echo "no room" >&2; exit 2; esac`)
	wantMessage(t, remote.PushLargeFiles(t.Context(), revParse(repo, "HEAD")), "upload the LFS files: git lfs: no room")
}
