package pool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

const tryToCommit = "git commit -qm One --allow-empty 2>&1 || true"

func TestHooksThatASetupInstallsServeEveryJob(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]string{
		"a copy":             "[ -d .git -a ! -L .git ]; git diff --quiet HEAD; cp scripts/refuse .git/hooks/pre-commit",
		"a relative link":    "ln -sf ../../scripts/refuse .git/hooks/pre-commit",
		"by git's path":      `cp scripts/refuse "$(git rev-parse --git-path hooks)/pre-commit"`,
		"an ignored hookdir": "mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; cp scripts/refuse .husky/_/pre-commit; git config core.hooksPath .husky/_",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, config.Config{MaxJobs: 1, Workspace: config.Workspace{
				Root: t.TempDir(), Keep: []string{"node_modules"},
				Setup: `set -e; echo run >> "$S/runs"; mkdir -p node_modules; touch node_modules/x; ` + install,
			}})
			p.Base = p.Commit("Hook", gittest.Files{"scripts/refuse": "#!/bin/sh\necho refused; exit 1\n"})
			for range 2 {
				same(t, "the hook's output", p.Call(p.Reviewer("[ -f .git ]; "+tryToCommit)).Report, "refused\n")
			}
			p.nextSprint("sprint-2")
			same(t, "in the next sprint", p.Call(p.Reviewer(tryToCommit)).Report, "refused\n")
			same(t, "setups", p.setups(), 1)
			p.Git("commit", "--allow-empty", "-m", "No hook of the job's refuses this")
		})
	}
}

func TestPreCommitInstallsOverTheUsersOwn(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("pre-commit"); err != nil {
		t.Skip(err)
	}
	p := newProject(t, config.Config{Workspace: config.Workspace{Setup: "pre-commit install"}})
	p.Base = p.Commit("Hook", gittest.Files{
		".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: mine, name: mine, entry: 'true', language: system, always_run: true}]}]\n",
	})
	install := exec.CommandContext(t.Context(), "pre-commit", "install")
	install.Dir = p.Root
	must(t, install.Run())
	hook := filepath.Join(p.CommonDir, "hooks", "pre-commit")
	before, err := os.ReadFile(hook)
	must(t, err)

	contains(t, "the hook's output", p.Call(p.Implementer("git commit -qm One --allow-empty 2>&1")).Report, "Passed")
	after, err := os.ReadFile(hook)
	must(t, err)
	same(t, "the user's hook", string(after), string(before))
}
