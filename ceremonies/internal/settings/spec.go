package settings

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/ceremonies/internal/render"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
)

// Bind reads a governing document. A relative path is from the working directory.
func Bind(ctx context.Context, repo *gitops.Repository, config config.Config, path string) (binding sprints.Binding, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return binding, err
	}
	data, revision, err := readSpec(path)
	if err != nil {
		return binding, fmt.Errorf("read the spec: %w", err)
	}
	content := text.Normalize(data)
	switch {
	case len(data) > sprints.MaxSpec:
		return binding, fmt.Errorf("the spec %s is over the limit of %d KiB: bind the part that governs this sprint", path, sprints.MaxSpec>>10)
	case strings.TrimSpace(content) == "" || strings.ContainsRune(content, 0):
		return binding, fmt.Errorf("the spec %s holds no text: give a text or Markdown file", path)
	}
	known, err := pool.KnownSecrets(ctx, repo, config)
	if err != nil {
		return binding, err
	}
	return sprints.Binding{Path: recordedPath(repo, path), Revision: revision, Text: known.Redact(content)}, nil
}

// recordedPath names a file from the top of the checkout or from the home
// directory. It is absolute only where the file shares no directory with either.
func recordedPath(repo *gitops.Repository, path string) string {
	// The checkout's own path has no symbolic link in it.
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	relative, err := filepath.Rel(repo.Root, filepath.Join(dir, filepath.Base(path)))
	switch fromHome := render.WithoutHome(path); {
	case err == nil && filepath.IsLocal(relative):
		return relative
	case err != nil || fromHome != path || strings.Count(relative, "../") >= strings.Count(repo.Root, "/"):
		return fromHome
	default:
		return relative
	}
}

func readSpec(path string) (data []byte, revision string, err error) {
	data, err = readAtMost(os.DirFS(filepath.Dir(path)), filepath.Base(path), sprints.MaxSpec+1)
	return data, fmt.Sprintf("%x", sha256.Sum256(data)), err
}

// SpecFile is where a bound document is on this machine.
func SpecFile(repo *gitops.Repository, binding sprints.Binding) string {
	if rest, inHome := strings.CutPrefix(binding.Path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(binding.Path) {
		return binding.Path
	}
	return filepath.Join(repo.Root, binding.Path)
}

// Drift says how the file differs from the document that is bound, or is "".
func Drift(repo *gitops.Repository, binding sprints.Binding) string {
	if binding.Revision == "" {
		return ""
	}
	_, revision, err := readSpec(SpecFile(repo, binding))
	switch {
	case err != nil:
		return fmt.Sprintf("The spec %s cannot be read now. The sprint follows the revision that it bound, %.12s.", binding.Path, binding.Revision)
	case revision != binding.Revision:
		return fmt.Sprintf("The spec %s has changed to %.12s. The sprint follows the revision that it bound, %.12s, until `scrum rebind-spec`.", binding.Path, revision, binding.Revision)
	default:
		return ""
	}
}
