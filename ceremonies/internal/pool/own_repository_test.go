package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

// wreck does to a repository what careless agents and tests have done.
const wreck = `set +e; exec >&2
	git branch -D mine; git tag -d v1; git tag v2; git stash pop; git stash clear; git update-ref -d refs/heads/main
	git config user.name Agent; git remote remove origin; git notes add -m Note
	echo 'exit 1' > "$(git rev-parse --git-path hooks)/pre-commit"; echo '*' > "$(git rev-parse --git-path info/exclude)"
	git reflog expire --expire=now --all; git gc -q --prune=now; true`

func TestJobsGitDoesNotReachTheUsersRepository(t *testing.T) {
	t.Parallel()
	p := projectIn(t, clone(t, gittest.New(t, someFiles)), config.Config{})
	p.Git("branch", "mine")
	p.Git("tag", "-am", "Release", "v1")
	gittest.Write(t, p.Root, gittest.Files{"private.txt": "draft\n", ".git/hooks/pre-commit": "#!/bin/sh\n"})
	p.Git("stash", "-u")
	view := func() string {
		hook, err := os.ReadFile(filepath.Join(p.CommonDir, "hooks/pre-commit"))
		must(t, err)
		return p.usersView() + string(hook) + p.Git("stash", "list") +
			p.Git("for-each-ref", "refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/stash")
	}
	before := view()

	same(t, "draft", p.Call(p.Implementer(wreck)).Draft, "")
	p.Call(p.Reviewer(wreck))
	p.Passes(p.Base, wreck)
	same(t, "the user's repository", view(), before)

	const look = "git describe; git rev-parse mine main origin/main | uniq; git symbolic-ref refs/remotes/origin/HEAD; git stash list; git config user.name"
	want := "v1\n" + string(p.Base) + "\nrefs/remotes/origin/main\nDev"
	same(t, "what the next agent finds", p.Call(p.Reviewer(look)).Report, want+"\n")
	same(t, "what the next check finds", p.Passes(p.Base, look), want)
}

func TestJobFetchesAndCannotPush(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t, someFiles)
	p := projectIn(t, clone(t, origin), config.Config{})
	p.Git("remote", "add", "fork", "../nowhere")
	p.Git("config", "remote.fork.pushurl", origin.Root)
	p.Git("config", "url."+origin.Root+".pushInsteadOf", "file://"+origin.Root)
	origin.Commit("Later", nil)
	before := origin.Git("for-each-ref") + p.Branches()

	result := p.Call(p.Implementer(commitOne + fmt.Sprintf(`git fetch -q; git log -1 --format=%%s origin/main
		for to in origin fork "$(git remote get-url origin)" '%s' '%s'; do git push "$to" HEAD:refs/heads/new 2>&1 || true; done`, origin.Root, p.Root)))
	same(t, "report", result.Report, "Later\n"+strings.Repeat("fatal: transport 'push-from-a-job' not allowed\n", 5))
	same(t, "the remote's refs, and the user's branches", origin.Git("for-each-ref")+p.Branches(), before)
}

func TestJobHasTheSettingsOfTheUsersCheckout(t *testing.T) {
	p := newProject(t, config.Config{})
	home := t.TempDir()
	t.Setenv("HOME", home)
	gittest.Write(t, home, gittest.Files{
		".gitconfig": fmt.Sprintf("[user]\nname = Dev\nemail = home@example.com\n[http]\nextraHeader = One: 1\n"+
			"[includeIf \"gitdir:%s/\"]\npath = work\n", p.Root),
		"work": "[user]\nemail = work@example.com\n",
	})
	gittest.Write(t, p.CommonDir, gittest.Files{"info/exclude": "mine.txt\n", "info/attributes": "*.up filter=up\n"})
	p.Git("config", "user.name", `D "é" \ #v`)
	p.Git("config", "--add", "http.extraHeader", "Two: 2")
	p.Git("config", "filter.up.clean", "tr a-z A-Z")
	p.restart()

	result := p.Call(p.Implementer(`echo x > mine.txt; echo x > x.up; git add -A; git commit -qm One; git config --get-all http.extraHeader`))
	same(t, "a key that adds up", result.Report, "One: 1\nTwo: 2\n")
	same(t, "commit", p.Git("show", "--format=%an <%ae>", "--name-only", string(result.Commit)), "D \"é\" \\ #v <work@example.com>\n\nx.up")
	same(t, "filtered file", p.Git("show", string(result.Commit)+":x.up"), "X")

	p.Git("config", "user.name", "Changed")
	same(t, "after a change", p.Passes(p.Base, "git config user.name"), "Changed")
}

func TestFilterFindsItsKeyInTheGitDirectory(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.Base = p.Commit("Add a locked file", gittest.Files{"secret.txt": "locked\n"})
	gittest.Write(t, p.CommonDir, gittest.Files{"git-crypt/keys/default": "key\n", "info/attributes": "secret.txt filter=crypt\n"})
	p.Git("config", "filter.crypt.smudge", `cat "$(git rev-parse --git-common-dir)/git-crypt/keys/default" -`)

	same(t, "the file", p.Passes(p.Base, `cat secret.txt; rm "$(git rev-parse --git-common-dir)/git-crypt/keys/default"`), "key\nlocked")
	same(t, "the user's key is left", exists(filepath.Join(p.CommonDir, "git-crypt/keys/default")), true)
}

func TestJobSeesGraftedHistory(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.Base = p.Commit("Second", nil)
	p.Git("replace", "--graft", "HEAD")
	same(t, "history", p.Passes(p.Base, "git log --format=%s"), "Second")
}

func TestJobFindsTheSprintsBranchAsItWas(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	c := p.Reviewer(`touch "$S/busy"; await go; git log -1 --format=%s sprint; git log -1 --format=%s main`)
	c.Branches = job.Branches{Trunk: "sprint", Tip: p.Commit("Tip", nil), BaseBranch: "main", Base: p.Base}
	p.Commit("Moved on", nil)
	wait := p.Start(t.Context(), c)
	p.AwaitBusy()
	p.Commit("Too late", nil)
	p.Signal("go")
	same(t, "report", wait().Report, "Tip\nMoved on\n")
}

func TestOpeningAWorktreeFindsTheUsersRepository(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	repo, err := gitops.OpenProject(t.Context(), filepath.Join(p.Call(p.Reviewer("true")).Worktree, "dir"))
	must(t, err)
	defer repo.Close()
	same(t, "git directory", repo.CommonDir, p.CommonDir)
}

func TestWorkInASubmoduleIsSaved(t *testing.T) {
	t.Parallel()
	lib := gittest.New(t, gittest.Files{"lib.txt": "one\n"})
	p := newProject(t, config.Config{})
	p.Git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", lib.Root, "lib")
	p.Git("config", "user.name", "Local")
	p.Base = p.Commit("Add a submodule", nil)
	before := lib.Git("for-each-ref")

	c := p.Implementer(`(cd lib; echo two > lib.txt; git commit -qam Two; git rev-parse HEAD; ! git push -q origin HEAD:refs/heads/new); git commit -qam Move`)
	result := p.Call(c)
	made := strings.TrimSpace(result.Report)
	same(t, "saved", string(p.Pinned(c, "nested-1")), made)
	same(t, "its author", p.Git("log", "-1", "--format=%an", made), "Local")
	same(t, "the submodule's remote", lib.Git("for-each-ref"), before)
	failure, _ := p.Check(p.CheckOf(result.Commit, "true")).Failure()
	contains(t, "a check's failure", failure.Output, "nobody can fetch its commit")

	next := p.Implementer(`cd lib; cat lib.txt; git commit -q --allow-empty -m Three; echo x > new.txt`)
	next.Commit = result.Commit
	result = p.Call(next)
	same(t, "what the next agent finds", result.Report, "two\n")
	same(t, "saved, with the uncommitted files", p.Git("log", "--format=%s", string(p.Pinned(next, "nested-1"))), "Files left in lib\nThree\nTwo\nStart")

	last := p.Implementer("git -C lib log -1 --format=%s")
	last.Commit, last.Draft = result.Commit, result.Draft
	same(t, "a commit that only the draft points at", p.Call(last).Report, "Three\n")

	untouched := p.Call(p.Implementer(commitOne))
	same(t, "notes where the submodule is untouched", untouched.Notes, nil)
	p.Git("fsck", "--strict")
}

func TestWorkThatASubmodulesHeadHasLeftIsSaved(t *testing.T) {
	t.Parallel()
	const commit = "echo two > lib/lib.txt; git -C lib commit -qam Two; "
	for name, script := range map[string]string{
		"on a branch":     "git -C lib switch -qc fix; " + commit + "git -C lib checkout -q HEAD^",
		"in a stash":      "echo two > lib/lib.txt; git -C lib stash -q",
		"after an update": commit + "git submodule update -q",
		"after deinit":    commit + "git commit -qam Move; git submodule --quiet deinit -f lib",
		"with no files":   commit + "rm -rf lib",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			p.Git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", gittest.New(t, gittest.Files{"lib.txt": "one\n"}).Root, "lib")
			p.Base = p.Commit("Add a submodule", nil)

			c := p.Implementer(script)
			p.Call(c)
			same(t, "saved", p.Git("show", string(p.Pinned(c, "nested-1"))+":lib.txt"), "two")
			same(t, "saved besides", p.Pinned(c, "nested-2"), "")

			next := p.Call(p.Implementer("git -C lib stash list; git -C lib branch --list fix; cat lib/lib.txt"))
			same(t, "what the next agent finds", next.Report, "one\n")
			same(t, "its notes", next.Notes, nil)
		})
	}
}

func TestNewSubmoduleMustBeOneThatAnyoneCanClone(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	result := p.Call(p.Implementer("git init -q new; (cd new; " + commitOne + "); git submodule --quiet add ./new new; git commit -qm Add"))
	check := p.CheckOf(result.Commit, "true")
	check.Tip = p.Base
	failure, _ := p.Check(check).Failure()
	contains(t, "the check's failure", failure.Output, "the new submodule new: nobody can clone it")

	check = p.CheckOf(result.Commit, "true")
	check.Tip = result.Commit
	_, failed := p.Check(check).Failure()
	same(t, "a check fails where the sprint had it already", failed, false)
}

func TestWorkInANestedRepositoryIsSaved(t *testing.T) {
	t.Parallel()
	other := gittest.New(t, gittest.Files{"other.txt": "one\n"})
	other.Commit("Second", nil)
	for name, tc := range map[string]struct{ script, files string }{
		"without a commit": {"git init -q new; echo x > new/x.txt", "x.txt"},
		"swept in":         {"git init -q new; (cd new; " + commitOne + "); git add -A; git commit -qm All", "one.txt"},
		"a shallow clone":  {"git clone -q --depth=1 file://" + other.Root + " new; cd new; " + commitOne, "one.txt\nother.txt"},
		"only a clone":     {"git clone -q " + other.Root + " new", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			c := p.Implementer(tc.script)
			p.Call(c)
			files := ""
			if commit := p.Pinned(c, "nested-1"); commit != "" {
				files = p.Git("ls-tree", "--name-only", string(commit))
			}
			same(t, "saved files", files, tc.files)
			p.Git("fsck", "--strict")
		})
	}
}

func TestWorkInALinkedWorktreeOfTheFirstReleaseIsSaved(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	pool, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	pool = filepath.Join(pool, "project-0123abcd", string(sprint))
	busy, idle, gone := filepath.Join(pool, "1"), filepath.Join(pool, "2"), filepath.Join(pool, "3")
	for _, dir := range []string{busy, idle, gone} {
		p.Git("worktree", "add", "--quiet", "--detach", "--lock", dir)
	}
	must(t, os.RemoveAll(gone))
	gittest.Git(t, busy, "switch", "-qc", branch)
	gittest.Write(t, busy, gittest.Files{"one.txt": "one\n", "x.txt": "x\n"})
	gittest.Git(t, busy, "add", "one.txt")
	gittest.Git(t, busy, "commit", "-qm", "One")
	c := p.Implementer("true")
	folder := filepath.Join(options(p.Repository, p.Config).Logs, string(c.ID))
	gittest.Write(t, folder, gittest.Files{"stdout": "", "stderr": "", "usage.json": `{"cost_usd": 2}`})
	must(t, jsonfile.Write(filepath.Join(folder, "open.json"), map[string]any{
		"id": c.ID, "agent": c.Agent, "commit": p.Base, "branch": branch,
		"request": map[string]any{"dir": busy, "folder": folder}, "before": map[string]any{"settings": "digest"},
	}))
	same(t, "worktrees", p.worktrees(), []string{busy, idle, gone})

	result, err := p.Runner.Collect(t.Context(), c.ID)
	must(t, err)
	same(t, "work", p.Changed(result.Commit)+" "+p.Changed(result.Draft), "A one.txt A x.txt")
	same(t, "the story's branch in the user's repository", p.Git("branch", "--list", branch), "")
	same(t, "cost", result.Usage.CostUSD, new(2.0))
	must(t, p.restart().Remove(t.Context()))
	same(t, "git's records", strings.Count(p.Git("worktree", "list"), "\n"), 0)
	same(t, "the pool is left", exists(pool), false)
}
