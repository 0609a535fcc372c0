package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

func clone(t *testing.T, origin *gittest.Repo, flags ...string) *gittest.Repo {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my [café] clone")
	origin.Git(append(append([]string{"clone", "--quiet"}, flags...), "--", "file://"+origin.Root, dir)...)
	return gittest.Open(t, dir)
}

// usersView is all of the user's that a job must leave alone.
func (p *project) usersView() string {
	return p.Git("config", "--list") + p.Git("status", "--porcelain=v2", "--branch", "--ignored") + p.Git("ls-files", "-t")
}

func TestKindsOfClone(t *testing.T) {
	t.Parallel()
	for name, makeClone := range map[string]func(*testing.T, *gittest.Repo) *gittest.Repo{
		"shallow": func(t *testing.T, origin *gittest.Repo) *gittest.Repo { return clone(t, origin, "--depth=1") },
		"shared": func(t *testing.T, origin *gittest.Repo) *gittest.Repo {
			return clone(t, origin, "--reference="+origin.Root)
		},
		"sparse": func(t *testing.T, origin *gittest.Repo) *gittest.Repo { return clone(t, origin, "--sparse") },
		"partial": func(t *testing.T, origin *gittest.Repo) *gittest.Repo {
			origin.Git("config", "uploadpack.allowFilter", "true")
			return clone(t, origin, "--filter=blob:none", "--sparse")
		},
		"sparse by hand": func(t *testing.T, origin *gittest.Repo) *gittest.Repo {
			origin.Git("config", "core.sparseCheckout", "true")
			gittest.Write(t, origin.CommonDir, gittest.Files{"info/sparse-checkout": "/a.txt\n"})
			origin.Git("read-tree", "-mu", "HEAD")
			return origin
		},
		"reftable": func(t *testing.T, origin *gittest.Repo) *gittest.Repo {
			needs(t, "git", "init", "--ref-format=reftable", t.TempDir())
			return clone(t, origin, "--ref-format=reftable")
		},
		"worktree of a bare one": func(t *testing.T, origin *gittest.Repo) *gittest.Repo {
			bare, dir := t.TempDir(), t.TempDir()
			origin.Git("clone", "--quiet", "--bare", ".", bare)
			gittest.Git(t, bare, "worktree", "add", "--quiet", dir, "main")
			return gittest.Open(t, dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := gittest.New(t, someFiles)
			origin.Commit("Second", nil)
			p := projectIn(t, makeClone(t, origin), config.Config{})
			before := p.usersView()
			result := p.Call(p.Implementer(soundWorktree + "; git reset -q --hard; echo z >> dir/b.txt; git commit -qam Z; echo x > dir/x.txt"))
			same(t, "work", p.Changed(result.Commit)+" "+p.Changed(result.Draft), "M dir/b.txt A dir/x.txt")
			same(t, "what a check sees", p.Passes(result.Commit, "cat dir/b.txt"), "b\nz")
			same(t, "the user's checkout", p.usersView(), before)
		})
	}
}

func TestHooks(t *testing.T) {
	t.Parallel()
	for name, hooks := range map[string]string{"default": ".git/hooks", "relative and untracked": ".husky/_"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := projectIn(t, clone(t, gittest.New(t, someFiles)), config.Config{})
			record := "#!/bin/sh\n" + p.Script(`basename "$0" >> "$S/hooks"`)
			gittest.Write(t, filepath.Join(p.Root, hooks), gittest.Files{
				"pre-commit": "#!/bin/sh\necho \"refused in $PWD\"; exit 1\n", "post-checkout": record, "post-index-change": record,
			})
			if name != "default" {
				p.Git("config", "core.hooksPath", hooks)
			}
			draft := p.Call(p.Implementer("echo x > x.txt")).Draft
			p.Passes(draft, "true")
			same(t, "hooks that our own git ran", p.Read("hooks"), "")

			result := p.Call(p.Implementer(`git commit -qm One --allow-empty 2>&1 || true
				git init -q "$S/scratch"; git -C "$S/scratch" commit -qm Scratch --allow-empty`))
			same(t, "report", result.Report, "refused in "+result.Worktree+"\n")
		})
	}
}

func TestEnvironment(t *testing.T) {
	p := newProject(t, config.Config{})
	for name, value := range map[string]string{
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": "Inherited",
		"GIT_DIR": p.CommonDir, "GIT_INDEX_FILE": filepath.Join(p.CommonDir, "index"), "PWD": p.Root, "SCRUM_PORT": "1",
	} {
		t.Setenv(name, value)
	}
	const script = `git config gc.auto; git config maintenance.auto; git config user.name; git rev-parse --show-toplevel; [ $SCRUM_PORT -gt 1024 ]`
	result := p.Call(p.Reviewer(script))
	same(t, "an agent's", result.Report, "0\nfalse\nInherited\n"+result.Worktree+"\n")
	same(t, "a check's", p.Passes(p.Base, script)+"\n", result.Report)

	c := p.Reviewer("")
	c.Agent.Command = []string{"env"} // a shell would fix PWD
	contains(t, "the variables", p.Call(c).Report, "\nPWD="+result.Worktree+"\n")
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	inner, lib := gittest.New(t, gittest.Files{"inner.txt": "inner\n"}), gittest.New(t, gittest.Files{"lib.txt": "one\n"})
	add := func(repo *gittest.Repo, url, path string) sprints.Hash {
		repo.Git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", url, path)
		repo.Git("-c", "protocol.file.allow=always", "submodule", "update", "--quiet", "--init", "--recursive")
		return repo.Commit("Add a submodule", nil)
	}
	add(lib, inner.Root, "inner")
	p := newProject(t, config.Config{})
	p.Base = add(p.Repo, lib.Root, "my lib")
	const show = `cd 'my lib'; cat lib.txt inner/inner.txt; git status --porcelain`

	t.Run("from their own URL", func(t *testing.T) {
		p := projectIn(t, clone(t, p.Repo), config.Config{})
		before := p.usersView()
		same(t, "files", p.Passes(p.Base, show), "one\ninner")
		same(t, "the user's checkout", p.usersView(), before)
	})

	pointTo := func(commit sprints.Hash) sprints.Hash {
		return p.Call(p.Implementer("git update-index --cacheinfo 160000," + string(commit) + ",'my lib'; git commit -qm Move")).Commit
	}
	same(t, "a commit that the user's copy lacks", p.Passes(pointTo(lib.Commit("Two", gittest.Files{"lib.txt": "two\n"})), show), "two\ninner")
	failure, _ := p.Check(p.CheckOf(pointTo(sprints.Hash(strings.Repeat("1", 40))), "true")).Failure()
	contains(t, "the failure for a commit that is nowhere", failure.Name+" "+failure.Output, "setup check out the submodule my lib: nobody can fetch its commit")

	lib.Commit("Three", gittest.Files{"lib.txt": "three\n"})
	fetched := p.Call(p.Reviewer("cd 'my lib'; git -c protocol.file.allow=always fetch -q origin HEAD; git show FETCH_HEAD:lib.txt"))
	same(t, "what an agent fetches", fetched.Report, "three\n")

	must(t, os.RemoveAll(lib.Root))
	must(t, os.RemoveAll(inner.Root))
	before := p.usersView()
	result := p.Call(p.Implementer(`cd 'my lib'; echo z > lib.txt; touch litter inner/litter "$(git rev-parse --git-dir)/index.lock"`))
	noted(t, result, "my lib is a repository of its own")
	same(t, "files from the user's copy", p.Call(p.Reviewer(show+"; touch litter inner/litter")).Report, "one\ninner\n")
	same(t, "files after recycling", p.Call(p.Reviewer(show)).Report, "one\ninner\n")
	same(t, "the user's checkout", p.usersView(), before)

	t.Run("that nobody can fetch", func(t *testing.T) {
		p := projectIn(t, clone(t, p.Repo), config.Config{})
		same(t, "files", p.Passes(p.Base, "ls -A 'my lib'"), "")
	})
}

func TestLFS(t *testing.T) {
	t.Parallel()
	needs(t, "git-lfs", "version")
	p := newProject(t, config.Config{})
	p.Git("lfs", "install", "--local")
	p.Git("lfs", "track", "*.bin")
	p.Base = p.Commit("Large", gittest.Files{"old.bin": "old\n"})

	first := p.Call(p.Implementer("cat old.bin; git status --porcelain --ignored; echo new > new.bin"))
	same(t, "report", first.Report, "old\n")
	contains(t, "the draft's file", p.Git("show", fmt.Sprint(first.Draft, ":new.bin")), "oid sha256:")
	next := p.Implementer("git add -A; git commit -qm New")
	next.Draft = first.Draft
	same(t, "what a check sees", p.Passes(p.Call(next).Commit, "cat old.bin new.bin"), "old\nnew")

	must(t, p.restart().Remove(t.Context()))
	must(t, os.RemoveAll(filepath.Join(p.CommonDir, "lfs", "objects")))
	tries := 0
	err := gitops.RetryOnPrune(func() error {
		tries++
		_, err := p.Runner.Check(t.Context(), p.CheckOf(p.Base, "true"))
		return err
	})
	contains(t, "the error for a file that cannot be had", fmt.Sprint(err), "`git lfs fetch`")
	same(t, "tries", tries, 1)
}

func TestLFSFileIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	needs(t, "git-lfs", "version")
	p, remote := newProject(t, config.Config{}), t.TempDir()
	p.Git("init", "--quiet", "--bare", remote)
	p.Git("remote", "add", "origin", "file://"+remote)
	p.Git("lfs", "install", "--local")
	p.Git("lfs", "track", "*.bin")
	p.Base = p.Commit("Large", gittest.Files{"old.bin": "old\n"})
	p.Git("push", "--quiet", "origin", "HEAD")
	must(t, os.RemoveAll(filepath.Join(p.CommonDir, "lfs", "objects")))

	same(t, "from the remote", p.Passes(p.Base, "cat old.bin"), "old")

	must(t, p.restart().Remove(t.Context()))
	must(t, os.RemoveAll(remote))
	same(t, "without the remote", p.Passes(p.Base, "cat old.bin"), "old")
}

func TestWorktreesOfAMovedOrCopiedRepository(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, someFiles)
	first, err := pool.New(options(repo.Repository, config.Config{MaxJobs: 2}))
	must(t, err)
	_, err = first.Check(t.Context(), job.Check{Commit: sprints.Hash(repo.Git("rev-parse", "HEAD"))})
	must(t, err)
	dirs, err := pool.Worktrees(repo.Repository, sprint)
	must(t, err)
	removeFrom := func(root string) {
		other, err := gitops.Open(t.Context(), root)
		must(t, err)
		defer other.Close()
		runner, err := pool.New(options(other, config.Config{}))
		must(t, err)
		must(t, runner.Remove(t.Context()))
	}

	copied, moved := filepath.Join(t.TempDir(), "copied"), filepath.Join(t.TempDir(), "moved")
	must(t, os.CopyFS(copied, os.DirFS(repo.Root)))
	removeFrom(copied)
	same(t, "a copy leaves the original's worktree", exists(dirs[0]), true)

	must(t, os.Rename(repo.Root, moved))
	removeFrom(moved)
	same(t, "the pool is left after a move", exists(filepath.Dir(dirs[0])), false)
	same(t, "the records are left", exists(filepath.Join(moved, ".git", "scrum-worktrees")), false)
}

func TestDraftIsNotSigned(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.Git("config", "commit.gpgSign", "true")
	p.Git("config", "gpg.program", "false")
	c := p.Implementer("echo x > x.txt")
	same(t, "subject", p.Git("log", "-1", "--format=%s", string(p.Call(c).Draft)), "Uncommitted changes of "+string(c.ID))
}
