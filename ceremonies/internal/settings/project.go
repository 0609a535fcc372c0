package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/detect"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Base resolves the revision that a sprint starts from, by default HEAD. The branch is "" where it names none.
func Base(ctx context.Context, repo *gitops.Repository, rev string) (base gitops.Hash, branch string, err error) {
	if rev == "" {
		if base, err = repo.Resolve(ctx, "HEAD"); errors.Is(err, gitops.ErrNotFound) {
			return "", "", advice.Errorf("the repository has no commit yet").WithFix("commit the project first")
		} else if err != nil {
			return "", "", err
		}
		branch, err = repo.CurrentBranch(ctx)
		return base, branch, err
	}
	if base, err = repo.Resolve(ctx, rev); errors.Is(err, gitops.ErrNotFound) {
		return "", "", fmt.Errorf("the base %q names no commit: give a branch, a tag or a commit id", rev)
	}
	if at, _ := repo.ReadRef(ctx, gitops.BranchRef(rev)); at == base {
		branch = rev
	}
	return base, branch, err
}

// ProjectFiles is what a sprint would start from: HEAD, or the checkout before the first commit.
func ProjectFiles(ctx context.Context, repo *gitops.Repository) fs.FS {
	if head, err := repo.Resolve(ctx, "HEAD"); err == nil {
		return repo.Files(ctx, head)
	}
	return os.DirFS(repo.Root)
}

// DetectProject fills in the checks, the tests and the setup that the configuration leaves out.
func DetectProject(c *config.Config, base fs.FS, note progress.Note) error {
	project, found := detect.Find(base)
	var detected []string
	if len(c.Checks) == 0 && !c.ChecksRemotely() {
		if !found {
			return advice.Errorf("no way to test this project was found in its last commit").
				WithFix("add the line `checks: {test: <your test command>}` to %s", config.Path)
		}
		c.Checks, detected = project.Checks, checkLines(project.Checks)
	}
	if len(c.Tests) == 0 && found {
		c.Tests = project.Tests
		detected = append(detected, "test files: "+strings.Join(c.Tests, " "))
	} else if len(c.Tests) == 0 {
		c.Tests = detect.TestGlobs()
		note.Printf("Files are taken for tests by the usual names, such as tests/ and *_test.*; `tests` in %s sets others.", config.Path)
	}
	if c.Workspace.Setup == "" && project.Setup != "" {
		c.Workspace.Setup = project.Setup
		detected = append(detected, "setup: "+project.Setup)
	}
	if len(c.Workspace.Keep) == 0 {
		c.Workspace.Keep = project.Keep
	}
	if len(detected) > 0 {
		note.Printf("Detected %s.\n  %s", project.Name, strings.Join(detected, "\n  "))
	}
	return nil
}

func checkLines(checks config.Checks) []string {
	return immutable.Map(checks, func(check config.Check) string { return check.Name + ": " + check.Command })
}
