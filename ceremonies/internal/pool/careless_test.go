package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
)

// soundWorktree fails in one that is not a clean, full checkout in which git works.
const soundWorktree = `[ "$(cat a.txt dir/b.txt)" = "$(printf 'a\nb')" ]
	[ "$(find . | sort | xargs)" = ". ./.git ./.gitignore ./a.txt ./dir ./dir/b.txt" ]
	[ -z "$(git ls-files -v | grep -v ^H)" ]; [ -z "$(find . -type d ! -perm -700)" ]
	[ "$(git status | tail -n +2)" = "nothing to commit, working tree clean" ]
	git commit -q --allow-empty -m Works`

func TestWhateverAnAgentLeaves(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ script, draft string }{
		"litter":              {"echo x > x.log; mkdir -p new/deep empty; echo x > new/deep/x", "A new/deep/x"},
		"skip-worktree":       {"git update-index --skip-worktree a.txt; echo z > a.txt", "M a.txt"},
		"assume-unchanged":    {"git update-index --assume-unchanged a.txt; echo z > a.txt", "M a.txt"},
		"index.lock":          {`echo z > a.txt; touch "$(git rev-parse --git-dir)/index.lock" "$(git rev-parse --git-dir)/HEAD.lock"`, "M a.txt"},
		"branch lock":         {`echo z > a.txt; touch -t 200001010000 "$(git rev-parse --git-path refs/heads/` + branch + `.lock)"`, "M a.txt"},
		"broken indexes":      {`echo z > a.txt; for f in "$(git rev-parse --git-dir)"/*index; do echo junk > "$f"; done`, "M a.txt"},
		"read-only folders":   {"mkdir new; echo x > new/x; chmod 0 new/x; chmod 555 new dir", "A new/x"},
		"bisect":              {"git bisect start; echo z > a.txt", "M a.txt"},
		"folder becomes link": {"mv dir moved; echo z > moved/b.txt; ln -s moved dir", "A dir D dir/b.txt A moved/b.txt"},
		"file becomes folder": {"rm a.txt; mkdir a.txt; echo x > a.txt/x", "D a.txt A a.txt/x"},
		"file becomes pipe":   {"rm a.txt; mkfifo a.txt pipe", "D a.txt"},
		"nested repositories": {"git init -q inner; git init -q dir; echo z > a.txt", "M a.txt"},
		"broken refs":         {`echo z > a.txt; echo junk > "$(git rev-parse --git-path packed-refs)"`, "M a.txt"},
		"settings":            {"git config core.bare true; git config filter.x.clean false; echo z > a.txt", "M a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			same(t, "draft", p.Changed(p.Call(p.Implementer(tc.script)).Draft), tc.draft)
			same(t, "branches", p.Branches(), "main")
			p.Call(p.Implementer(soundWorktree))
		})
	}
}

func TestHalfDoneOperations(t *testing.T) {
	t.Parallel()
	for command, operation := range map[string]string{
		"rebase": "rebase", "rebase --apply": "rebase", "merge": "merge", "merge --squash": "merge", "cherry-pick": "cherry-pick",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			p.Commit("Theirs", gittest.Files{"a.txt": "theirs\n"})
			c := p.Implementer("echo mine > a.txt; git commit -qam Mine; git " + command + " main || echo x > extra.txt")
			result := p.Call(c)
			same(t, "commit", p.Git("show", string(result.Commit)+":a.txt"), "mine")
			same(t, "draft", result.Draft, "")
			noted(t, result, "A "+operation+" was left half done")
			unfinished := string(p.Pinned(c, "unfinished"))
			contains(t, "saved files", p.Git("show", unfinished+":a.txt", unfinished+":extra.txt"), "<<<<<<<")
			same(t, "branches", p.Branches(), "main")
			p.Call(p.Implementer(soundWorktree))
		})
	}
}

func TestAgentLeavesItsBranch(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]string{
		"the branch other": "git switch -qc other", "a detached HEAD": "git switch -q --detach", "the branch new": "git branch -m new",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			c := p.Implementer(leave + "; " + commitOne + "echo x > x.txt")
			result := p.Call(c)
			same(t, "work", p.Changed(result.Commit)+" "+p.Changed(result.Draft), "A one.txt A x.txt")
			same(t, "pins", []sprints.Hash{p.Pinned(c, "commit"), p.Pinned(c, "draft")}, []sprints.Hash{result.Commit, result.Draft})
			noted(t, result, name)
			same(t, "the user's branches", p.Branches(), "main")
		})
	}
}

func TestWorkOffTheStoryIsSavedAndDoesNotCount(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	c := p.Implementer(commitOne + "git switch -q --detach HEAD^; echo z > a.txt; git commit -qam Off; echo x > x.txt")
	result := p.Call(c)
	same(t, "commit and draft", p.Changed(result.Commit)+string(result.Draft), "A one.txt")
	same(t, "saved", p.Git("diff", "--name-only", "main", string(p.Pinned(c, "elsewhere"))), "a.txt\nx.txt")
	noted(t, result, "does not continue")
}

func TestBranchDeletedUnderItsAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	result := p.Call(p.Implementer(commitOne + "git update-ref -d refs/heads/" + branch))
	same(t, "draft", p.Changed(result.Draft), "A one.txt")
	p.Call(p.Implementer(soundWorktree))
}

func TestUsersBranchOfTheSameNameIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	p.Git("switch", "-qc", branch)
	users := p.Commit("The user's", gittest.Files{"c.txt": "c\n"})
	p.Call(p.Implementer(soundWorktree))
	same(t, "the user's branch", p.Git("rev-parse", branch), string(users))
}

func TestStashesAndOtherBranchesAreSaved(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	c := p.Implementer(`echo 1 > a.txt; git stash -q; echo 2 > new.txt; git stash push -qum Named
		git switch -qc idea; ` + commitOne + `git switch -q -; git branch same`)
	result := p.Call(c)
	noted(t, result, "git stash apply "+saved)
	noted(t, result, "the branch idea")
	same(t, "number of notes", len(result.Notes), 3)
	same(t, "stashes", p.Git("show", string(p.Pinned(c, "stash-2"))+":a.txt", string(p.Pinned(c, "stash-1"))+"^3:new.txt"), "1\n2")
	same(t, "branch", p.Changed(p.Pinned(c, "branch-1")), "A one.txt")

	next := p.Call(p.Implementer(fmt.Sprintf("git stash list; git branch --list idea; git stash apply -q %s/%s/stash-2; cat a.txt", saved, c.ID)))
	same(t, "what the next agent finds", next.Report, "1\n")
}

func TestWorkSurvivesGitsHousekeeping(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{MaxJobs: 2})
	first := p.Call(p.Implementer(commitOne + "echo x > x.txt"))
	p.Git("switch", "-qc", "topic")
	p.Commit("Topic", gittest.Files{"topic.txt": "topic\n"})
	p.Git("switch", "-q", "--detach", "main")
	c := p.Implementer(`touch "$S/busy"; await go; git merge -q --no-edit topic; git gc -q --prune=now; git fsck --strict --no-dangling >&2`)
	c.Commit = p.Commit("On no ref", gittest.Files{"loose.txt": "loose\n"})
	p.Git("switch", "-q", "main")
	wait := p.Start(t.Context(), c)
	p.AwaitBusy()
	p.Git("branch", "-D", "topic")
	p.Git("reflog", "expire", "--expire=now", "--all")
	p.Git("gc", "-q", "--prune=now")
	p.Signal("go")
	result := wait()
	same(t, "outcome", result.Outcome, calls.Replied)
	same(t, "the running call's commit", p.Git("show", string(result.Commit)+":topic.txt", string(result.Commit)+":loose.txt"), "topic\nloose")
	same(t, "the earlier draft", p.Changed(first.Draft), "A x.txt")
	p.Git("fsck", "--strict")
}

func TestRepositoryLostUnderAnAgent(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ script, note string }{
		"deleted":         {`rm -rf "$(git rev-parse --git-common-dir)"`, "and with it the call's commits"},
		"objects deleted": {`rm -rf "$(git rev-parse --git-path objects)"/??`, "could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			result := p.Start(t.Context(), p.Implementer(commitOne+"echo x > x.txt; "+tc.script))()
			noted(t, result, tc.note)
			same(t, "commit", result.Commit, p.Base)
			same(t, "draft", p.Changed(result.Draft), "A one.txt A x.txt")
			p.Call(p.Implementer(soundWorktree))
			p.Git("fsck", "--strict")
		})
	}
}

func TestWorktreeDeletedUnderAnAgent(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ script, draft string }{
		"folder":           {`rm -rf "$PWD"`, ""},
		"folder made anew": {`rm -rf "$PWD"; mkdir "$PWD"; echo x > "$PWD/late.txt"`, "A late.txt"},
		".git file":        {"rm .git; git init -q", "A x.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{})
			result := p.Start(t.Context(), p.Implementer(commitOne+"echo x > x.txt; "+tc.script))()
			same(t, "outcome", result.Outcome, calls.Failed)
			contains(t, "detail", result.Detail, "was deleted")
			same(t, "commit", p.Changed(result.Commit), "A one.txt")
			if tc.draft != "" || result.Draft != "" {
				same(t, "draft", p.Changed(result.Draft), tc.draft)
			}
			same(t, "a reviewer's outcome", p.Start(t.Context(), p.Reviewer(tc.script))().Outcome, calls.Failed)
			p.Call(p.Implementer(soundWorktree))
		})
	}
}

func TestWorktreeDeletedUnderACheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	same(t, "output", p.Passes(p.Base, `if mkdir "$S/once" 2>/dev/null; then rm -rf "$PWD"; fi; cat a.txt`), "a")
	result, _ := p.Check(p.CheckOf(p.Base, "rm .git")).Failure()
	contains(t, "output of a check that always deletes it", result.Output, "was deleted each of the 3 times")
}

func TestIdleWorktreeIsRepaired(t *testing.T) {
	t.Parallel()
	p := newProject(t, config.Config{})
	dir := p.Call(p.Reviewer("true")).Worktree
	record := gittest.Git(t, dir, "rev-parse", "--absolute-git-dir")
	for _, path := range []string{filepath.Join(dir, ".git"), dir, filepath.Dir(dir), filepath.Join(record, "HEAD"), record} {
		must(t, os.RemoveAll(path))
		same(t, "worktree", p.Call(p.Implementer(soundWorktree)).Worktree, dir)
	}
}
