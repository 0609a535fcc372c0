package settings

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/ceremonies/internal/journal"
	"github.com/scrum-cli/scrum/ceremonies/internal/jsonfile"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Detection is what is known of a project besides what went into its configuration.
type Detection struct {
	// Optional are the checks that join the configuration's if they pass on the base.
	Optional config.Checks
	LeftOut  []ecosystem.LeftOut
	// Tools are the programs that the detected test check needs, and TestDetected says that it is in use.
	Tools        []string
	TestDetected bool
}

// ProjectFiles is what a sprint would start from: HEAD, or the checkout before the first commit.
func ProjectFiles(ctx context.Context, repo *gitops.Repository) fs.FS {
	if head, err := repo.Resolve(ctx, "HEAD"); err == nil {
		return repo.Files(ctx, head)
	}
	return os.DirFS(repo.Root)
}

// RememberedPath is the file that holds an onboarder's accepted proposal.
func RememberedPath(repo *gitops.Repository) string {
	return filepath.Join(journal.Dir(repo, ""), "project.json")
}

// Remember has FindProject return the project from now on, in this clone.
func Remember(repo *gitops.Repository, project ecosystem.Project) error {
	return jsonfile.WriteWithDirs(RememberedPath(repo), project)
}

// FindProject returns the project that is remembered, or else the one that its
// files show. It has no checks if there is neither.
func FindProject(repo *gitops.Repository, files fs.FS) (project ecosystem.Project, err error) {
	switch err := jsonfile.Read(RememberedPath(repo), &project); {
	case err == nil:
		return project, nil
	case !errors.Is(err, fs.ErrNotExist):
		return project, advice.Errorf("%w", err).WithFix("delete the file, and the checks are worked out again")
	}
	project, _ = ecosystem.Find(files)
	return project, nil
}

// DetectProject fills in the checks, the tests and the setup that the configuration leaves out.
func DetectProject(c *config.Config, repo *gitops.Repository, base fs.FS, note progress.Note) (Detection, error) {
	project, err := FindProject(repo, base)
	if err != nil {
		return Detection{}, err
	}
	return UseProject(c, project, note), nil
}

// UseProject is DetectProject for a project that is known already. A configuration
// that it leaves without a test check can be given to it again.
func UseProject(c *config.Config, project ecosystem.Project, note progress.Note) Detection {
	if !c.HasTests() && len(project.Checks) == 0 {
		return Detection{LeftOut: project.LeftOut}
	}
	detected, lines := useChecks(c, project)
	if len(c.Tests) == 0 && len(project.Tests) > 0 {
		c.Tests = project.Tests
		lines = append(lines, "test files: "+strings.Join(c.Tests, " "))
	} else if len(c.Tests) == 0 {
		c.Tests = ecosystem.TestGlobs()
		note.Printf("Test files are recognized by the usual names, such as tests/ and *_test.*; `tests` in %s sets others.", config.Path)
	}
	if c.Workspace.Setup == "" && project.Setup != "" {
		c.Workspace.Setup = project.Setup
		lines = append(lines, "setup: "+project.Setup)
	}
	if len(c.Workspace.Keep) == 0 {
		c.Workspace.Keep = project.Keep
	}
	if len(lines) > 0 {
		note.Printf("Detected %s.\n  %s", project.Name, strings.Join(lines, "\n  "))
	}
	return detected
}

// useChecks adds the project's checks to the user's, and describes those that it adds.
// Beside a test check of the user's, even the build has to pass on the base to count.
func useChecks(c *config.Config, project ecosystem.Project) (detected Detection, lines []string) {
	set := c.Checks
	c.Checks = immutable.Filter(set, func(check config.Check) bool { return check.Command != config.CheckOff })
	if c.ChecksRemotely() {
		return detected, nil
	}
	isNew := func(check config.Check) bool {
		return !slices.ContainsFunc(set, func(own config.Check) bool {
			return strings.EqualFold(own.Name, check.Name) || own.Command == check.Command && check.Name != config.TestCheck
		})
	}
	required, optional := immutable.Filter(project.Checks, isNew), immutable.Filter(project.Optional, isNew)
	if _, ownTest := set.Named(config.TestCheck); ownTest {
		required, optional = nil, slices.Concat(required, optional)
	} else {
		detected = Detection{LeftOut: project.LeftOut, Tools: project.Tools, TestDetected: true}
	}
	c.Checks, detected.Optional = c.Checks.With(required...), optional
	lines = checkLines(required)
	for _, line := range checkLines(optional) {
		lines = append(lines, line+" (if it passes on the base)")
	}
	return detected, lines
}

// RequireTests refuses a configuration that has no way to test the project.
func RequireTests(c config.Config) error {
	if c.HasTests() {
		return nil
	}
	return advice.Errorf("no way to test this project was found in its last commit").
		WithFix("%s, or have an agent work it out with `scrum config init --agent`", SetTestCheck)
}

// SetTestCheck tells the user how to say what runs the tests.
const SetTestCheck = "add the line `checks: {test: <your test command>}` to " + config.Path

func checkLines(checks config.Checks) []string {
	return immutable.Map(checks, func(check config.Check) string { return check.Name + ": " + check.Command })
}
