package secrets

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
)

// maxEntries bounds the search of one untracked directory, which may hold a
// build's output or a data set. The levels nearest its top are searched first.
const maxEntries = 2000

var (
	envName     = regexp.MustCompile(`(?i)^\.env(?:rc)?(?:$|[._~-])|.\.env(?:$|\.)|^(?:\.flaskenv|\.secrets|env\.local)$|^\.dev\.vars`)
	exampleName = regexp.MustCompile(`(?i)[._-](?:example|sample|template|dist)(?:$|\.)|^(?:example|sample|template)\.`)
	// envDirs hold a file for each environment, under any name.
	envDirs = []string{".env", ".envs"}
	// dependencyDirs hold other people's files, and dependencyMarks are files that show a directory to be one.
	dependencyDirs = []string{
		".git", "node_modules", "bower_components", "vendor", "third_party", "site-packages", "Pods",
		".yarn", ".pnpm-store", ".tox", ".direnv", ".gradle", ".terraform", "__pycache__",
	}
	dependencyMarks = []string{"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
)

// EnvFiles returns the absolute paths of the untracked environment files, such
// as .env, in the user's checkout and its submodules. For a linked worktree it adds those of the main one.
func EnvFiles(ctx context.Context, repo *gitops.Repository) ([]string, error) {
	var roots, files []string
	for _, root := range slices.Compact([]string{repo.Root, repo.MainCheckout()}) {
		submodules, err := gitops.SubmoduleCheckouts(ctx, root)
		if err != nil {
			return nil, fmt.Errorf("find the .env files: %w", err)
		}
		roots = append(append(roots, root), submodules...)
	}
	for _, root := range roots {
		entries, err := gitops.UntrackedTop(ctx, root)
		// The main worktree may be bare or another user's, and a submodule broken.
		if err != nil && root == repo.Root {
			return nil, fmt.Errorf("find the .env files: %w", err)
		}
		for _, entry := range entries {
			switch {
			case slices.ContainsFunc(strings.Split(entry, "/"), isDependencyDir):
			case strings.HasSuffix(entry, "/"):
				files = append(files, envFilesBelow(filepath.Join(root, entry))...)
			case isEnvFile(entry):
				files = append(files, filepath.Join(root, entry))
			}
		}
	}
	return files, nil
}

func envFilesBelow(top string) []string {
	var files []string
	for dirs, seen := []string{top}, 0; len(dirs) > 0 && seen < maxEntries; dirs = dirs[1:] {
		entries, _ := os.ReadDir(dirs[0]) // no job can read there either
		seen += len(entries)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(dependencyMarks, entry.Name()) }) {
			continue
		}
		for _, entry := range entries {
			name := filepath.Join(dirs[0], entry.Name())
			switch {
			case isDependencyDir(entry.Name()):
			case entry.IsDir():
				dirs = append(dirs, name)
			case isEnvFile(name):
				files = append(files, name)
			}
		}
	}
	return files
}

func isDependencyDir(name string) bool { return slices.Contains(dependencyDirs, name) }

func isEnvFile(file string) bool {
	name, dir := path.Base(file), path.Dir(file)
	inEnvDir := slices.Contains(envDirs, path.Base(dir)) || slices.Contains(envDirs, path.Base(path.Dir(dir)))
	return (inEnvDir || envName.MatchString(name)) && !exampleName.MatchString(name)
}
