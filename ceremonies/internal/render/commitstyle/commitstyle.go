// Package commitstyle finds out how a project writes its commit messages.
package commitstyle

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/templates/data"
)

// Find reads the history and the files of a base commit, and the clone's settings.
func Find(ctx context.Context, repo *gitops.Repository, base gitops.Hash) (style data.CommitStyle, err error) {
	if style.Subjects, err = recentSubjects(ctx, repo, base); err != nil {
		return style, err
	}
	files := repo.Files(ctx, base)
	style.Settings = lintSettings(files)
	configured, err := repo.CommitTemplate(ctx)
	if err != nil {
		return style, err
	}
	style.Template = template(files, repo.Root, configured)
	hooks, err := repo.CommitHooks(ctx)
	if err != nil {
		return style, err
	}
	style.Hook = slices.Contains(hooks, "commit-msg")
	style.SignOff, err = repo.SignsOff(ctx)
	return style, err
}

// trackedTemplates are the usual names of a template that a project asks its contributors to set.
var trackedTemplates = []string{".gitmessage", ".gitmessage.txt", ".git-commit-template", ".git-commit-template.txt", ".github/.gitmessage"}

// template returns the start of the configured template, or else of a tracked one.
func template(base fs.FS, checkout, configured string) string {
	content := configuredTemplate(base, checkout, configured)
	for _, name := range trackedTemplates {
		if content == "" {
			content = read(base, name)
		}
	}
	if len(content) > maxInline {
		return text.Head(content, maxInline) + "\n[and more]"
	}
	return content
}

// configuredTemplate prefers the base's copy to the checkout's.
func configuredTemplate(base fs.FS, checkout, name string) string {
	if name == "" {
		return ""
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(checkout, name)
	}
	if tracked, err := filepath.Rel(checkout, name); err == nil {
		if content := read(base, tracked); content != "" {
			return content
		}
	}
	return read(os.DirFS(filepath.Dir(name)), filepath.Base(name))
}

// maxFile bounds what is read, in bytes.
const maxFile = 1 << 20

// read returns "" for a file that is missing or cannot be used. The project's own tools report that.
func read(files fs.FS, name string) string {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return ""
	}
	content, _ := fs.ReadFile(files, name)
	return strings.TrimSpace(text.Decode(content))
}
