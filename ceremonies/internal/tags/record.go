// Package tags reads closed sprints from what a plain clone has: close tags
// and manifests. It needs no journal, configuration or identity, and
// trusts nothing that a manifest says.
package tags

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/pool"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/manifest"
)

var closeTag = regexp.MustCompile(`^v-sprint-([^/]+)-close$`)

// Read returns the manifest in a sprint's folder, with this machine's paths, and
// its digest. One that is missing or cannot be understood is a sprints.Refusal.
func Read(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, folder string) (manifest.Manifest, manifest.Digest, error) {
	name := path.Join(folder, manifest.FileName)
	content, err := ReadFile(ctx, repo, commit, name)
	if err != nil {
		return manifest.Manifest{}, "", err
	}
	record, err := manifest.Parse(pool.Paths(repo, config.Config{}).ExpandJSON(content))
	if err != nil {
		return manifest.Manifest{}, "", Refuse("%s: %v", name, err)
	}
	return record, manifest.DigestOf(content), nil
}

// ReadFile reads a file of a commit. It returns a sprints.Refusal for anything that the program would not have written.
func ReadFile(ctx context.Context, repo *gitops.Repository, commit gitops.Hash, name string) ([]byte, error) {
	switch entry, err := repo.Entry(ctx, commit, name); {
	case errors.Is(err, gitops.ErrNotFound):
		return nil, Refuse("%s is missing", name)
	case err != nil:
		return nil, err
	case entry.Mode != gitops.File || !fs.ValidPath(name):
		return nil, Refuse("%s is not a plain file", name)
	}
	files := repo.Files(ctx, commit)
	if info, err := fs.Stat(files, name); err != nil {
		return nil, err
	} else if info.Size() > manifest.MaxSize {
		return nil, Refuse("%s is over the limit of %d MiB", name, manifest.MaxSize>>20)
	}
	return fs.ReadFile(files, name)
}

// Refuse formats a sprints.Refusal.
func Refuse(format string, args ...any) error {
	return sprints.Refusal(fmt.Sprintf(format, args...))
}

// IsRefusal reports whether an error is a sprints.Refusal.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[sprints.Refusal](err)
	return refused
}

// TaggedSprint returns the sprint that a close tag's name stands for.
func TaggedSprint(tag string) (sprints.ID, bool) {
	match := closeTag.FindStringSubmatch(tag)
	if match == nil {
		return "", false
	}
	return sprints.ParseID(match[1]), true
}

// CloseTags lists the names of the close tags, oldest sprint first.
func CloseTags(ctx context.Context, repo *gitops.Repository) ([]string, error) {
	refs, err := repo.Refs(ctx, string(gitops.TagRef("v-sprint-")))
	var tags []string
	for ref := range refs {
		if tag := strings.TrimPrefix(string(ref), string(gitops.TagRef(""))); closeTag.MatchString(tag) {
			tags = append(tags, tag)
		}
	}
	// Tags differ only in their sprints' ids, so they sort as those do.
	slices.SortFunc(tags, func(a, b string) int { return sprints.ID(a).Compare(sprints.ID(b)) })
	return tags, err
}
