package gitops_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestDefaultBranch(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a": ""})
	for _, step := range []struct{ git, want string }{
		{"branch -m work", "work"},
		{"branch other", ""},
		{"branch master", "master"},
		{"update-ref refs/remotes/origin/main HEAD", "main"},
		{"update-ref refs/remotes/fork/other HEAD", "main"},
		{"symbolic-ref refs/remotes/fork/HEAD refs/remotes/fork/other", "other"},
		{"update-ref refs/remotes/origin/release/2 HEAD", "other"},
		{"symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2", "release/2"},
	} {
		repo.Git(strings.Fields(step.git)...)
		wantEqual(t, "after git "+step.git, got(repo.DefaultBranch(t.Context())).Name, step.want)
	}
}
