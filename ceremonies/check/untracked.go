package check

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/sprints/config"
)

// litter is what tools, editors and systems leave in a checkout whose owner has not yet had git ignore it.
var litter = []string{
	"node_modules/", "__pycache__/", ".venv/", ".DS_Store", "Thumbs.db", "desktop.ini", "nohup.out",
	"*~", ".*.sw?", `\#*#`, ".#*", "*.pyc",
}

// stray matches logs, notes and copies. Among the tests, or in fixtureDirs, they may be a test's data.
var (
	stray = regexp.MustCompile(`(?i)\.(log(\.\d+)?|tmp|bak|orig|rej|out|pid)$|^[^/]+\.(patch|diff)$|` +
		`(^|/)(notes?|todo|scratch|debug|log|out|output|te?mp)([-_. \d][^/]*)?\.txt$|^(notes|todo)$`)
	fixtureDirs = []string{"testdata", "fixtures", "__fixtures__"}
)

// snapshot is the user's checkout as a tree.
type snapshot struct {
	tree gitops.Hash
	// untracked are the files in it that git does not track, and strays the untracked ones that were left out.
	untracked, strays []string
}

func takeSnapshot(ctx context.Context, repo *gitops.Repository, cfg config.Config) (s snapshot, err error) {
	if s.tree, err = repo.Snapshot(ctx, slices.Concat(litter, cfg.Workspace.Keep, cfg.Workspace.Copy)); err != nil {
		return s, err
	}
	untracked, err := untrackedIn(ctx, repo, s.tree)
	if err != nil {
		return s, err
	}
	tests := slices.Concat(cfg.Tests, ecosystem.TestGlobs(), fixtureDirs)
	var removals []gitops.Edit
	for _, name := range untracked {
		if stray.MatchString(name) && !glob.Match(tests, name) {
			s.strays, removals = append(s.strays, name), append(removals, gitops.Edit{Path: name, Remove: true})
		} else {
			s.untracked = append(s.untracked, name)
		}
	}
	if len(removals) > 0 {
		s.tree, err = repo.EditTree(ctx, s.tree, removals)
	}
	return s, err
}

// untrackedIn lists the files of a snapshot that the user's index lacks.
func untrackedIn(ctx context.Context, repo *gitops.Repository, tree gitops.Hash) ([]string, error) {
	entries, err := gitops.UntrackedTop(ctx, repo.Root)
	if err != nil {
		return nil, err
	}
	top := map[string]bool{}
	for _, entry := range entries {
		top[path.Clean(entry)] = true
	}
	names, err := repo.List(ctx, tree)
	return slices.DeleteFunc(names, func(name string) bool {
		for name != "." && !top[name] {
			name = path.Dir(name)
		}
		return !top[name]
	}), err
}
