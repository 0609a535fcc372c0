package gitops_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/credentials"
	"github.com/scrum-cli/scrum/internal/fakehub"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// spyOnHooks sets every token variable, and installs hooks that log their names, arguments, input and environment.
func spyOnHooks(t *testing.T, gitDir string, hooks ...string) (read func() string) {
	t.Helper()
	for _, name := range credentials.Variables() {
		t.Setenv(name, fakehub.Token)
	}
	log := filepath.Join(t.TempDir(), "log")
	for _, hook := range hooks {
		gittest.Write(t, gitDir, gittest.Files{"hooks/" + hook: fmt.Sprintf("#!/bin/sh\n{ echo %s \"$@\"; cat; env; } >>'%s'\n", hook, log)})
	}
	return func() string {
		t.Helper()
		logged := string(got(os.ReadFile(log)))
		if strings.Contains(logged, fakehub.Token) {
			t.Error("a hook saw the token")
		}
		return logged
	}
}

func wantLogged(t *testing.T, logged, want string) {
	t.Helper()
	if !strings.Contains(logged, want) {
		t.Errorf("no hook logged %q", want)
	}
}

func TestHooksDoNotSeeTheToken(t *testing.T) {
	for _, login := range []string{"helper", "fallback"} {
		t.Run(login, func(t *testing.T) {
			repo, remote, hub := hosted(t)
			hub.Configure(func(s *fakehub.Settings) { s.Private = true })
			if login == "helper" {
				repo.Git("config", "credential.helper", `!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f`)
			} else {
				site, _, _ := strings.Cut(hub.URL(), "/"+fakehub.Owner)
				remote.Fallback = gitops.Login{Site: site, User: "x-access-token", Password: fakehub.Token}
			}
			old := revParse(repo, "HEAD")
			commit := repo.Commit("More", gittest.Files{"b": "2"})
			read := spyOnHooks(t, repo.CommonDir, "pre-push", "reference-transaction")

			wantNoError(t, remote.Push(t.Context(), gitops.PushOptions{Refs: pushes{"refs/heads/main": commit, "refs/heads/topic": commit}}))
			wantEqual(t, "pushed", hub.Ref("refs/heads/main"), commit)
			wantNoError(t, remote.Fetch(t.Context(), gitops.Refspec{From: "refs/heads/topic", To: "refs/scrum/fetched/topic"}))
			wantNoError(t, repo.UpdateRefs(t.Context(), gitops.RefUpdate{Ref: "refs/heads/mine", New: commit}))

			logged := read()
			wantLogged(t, logged, fmt.Sprintf("pre-push origin %s\n%s %[2]s refs/heads/main %s\n%[2]s %[2]s refs/heads/topic %040[4]d\n", hub.URL(), commit, old, 0))
			wantLogged(t, logged, " refs/heads/mine\n")
			wantBehind(t, pushTo(t, remote, "refs/heads/main", old), "refs/heads/main")
		})
	}
}

func TestHooksOfALocalRemoteDoNotSeeTheToken(t *testing.T) {
	repo, bare := gittest.New(t, gittest.Files{"a": "1\n"}), t.TempDir()
	repo.Git("init", "--quiet", "--bare", bare)
	repo.Git("remote", "add", "origin", "https://example.invalid/project")
	repo.Git("config", "url."+bare+".insteadOf", "https://example.invalid/project")
	read := spyOnHooks(t, bare, "pre-receive")
	wantNoError(t, pushTo(t, got(repo.Remote(t.Context(), "origin")), "refs/heads/main", revParse(repo, "HEAD")))
	wantLogged(t, read(), "pre-receive\n")
}

func TestConfiguredHooksDoNotSeeTheToken(t *testing.T) {
	repo, remote, _ := hosted(t)
	if usage, _ := exec.Command("git", "hook", "-h").CombinedOutput(); !strings.Contains(string(usage), "hook list") {
		t.Skip("needs a git that takes hooks from its configuration")
	}
	scripts, head := t.TempDir(), revParse(repo, "HEAD")
	read := spyOnHooks(t, scripts, "spy")
	repo.Git("config", "hook.spy.command", filepath.Join(scripts, "hooks", "spy"))
	repo.Git("config", "hook.spy.event", "pre-push")
	repo.Git("config", "--add", "hook.spy.event", "reference-transaction")
	wantNoError(t, pushTo(t, remote, "refs/heads/topic", head))
	wantLogged(t, read(), fmt.Sprintf("%s refs/heads/topic ", head))
}

func TestPushUploadsWhatTheHookOfLFSWould(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip(err)
	}
	repo, bare := gittest.New(t, gittest.Files{"a": "1\n"}), t.TempDir()
	repo.Git("init", "--quiet", "--bare", bare)
	repo.Git("remote", "add", "origin", "file://"+bare)
	repo.Git("lfs", "install", "--local")
	commit := repo.Commit("Large", gittest.Files{".gitattributes": "*.bin filter=lfs -text\n", "large.bin": "large"})
	wantNoError(t, pushTo(t, got(repo.Remote(t.Context(), "origin")), "refs/heads/main", commit))
	wantEqual(t, "uploaded files", len(got(filepath.Glob(filepath.Join(bare, "lfs", "objects", "*", "*", "*")))), 1)
	wantEqual(t, "status", repo.Git("status", "--porcelain"), "")
}
