package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type submodule struct{ name, path string }

// UpdateSubmodules gives each submodule, at any depth, a clean checkout of the
// commit on record. It clones from the user's copy where that has the commit,
// and writes nothing to the repository's configuration. A submodule that the
// user has no copy of, and that cannot be fetched, stays as empty as theirs.
func (w *Worktree) UpdateSubmodules(ctx context.Context) error {
	return w.updateSubmodules(ctx, w.repo.Root)
}

func (w *Worktree) updateSubmodules(ctx context.Context, usersDir string) error {
	submodules, err := w.submodules(ctx)
	if err != nil {
		return err
	}
	for _, sub := range submodules {
		usersCopy := filepath.Join(usersDir, sub.path)
		sources := []string{""}
		if pathExists(filepath.Join(usersCopy, ".git")) {
			// The first try may only find that the last borrower broke the clone.
			sources = []string{usersCopy, usersCopy, ""}
		}
		if err := w.fetchSubmodule(ctx, sub, sources); err != nil {
			if complained(err, "but it did not contain") {
				return fmt.Errorf("check out the submodule %s: nobody can fetch its commit. One that is made inside a submodule "+
					"is not kept, so point it at a commit that is published: %w", sub.path, err)
			} else if len(sources) > 1 || ctx.Err() != nil {
				return fmt.Errorf("check out the submodule %s: %w", sub.path, err)
			}
			continue
		}
		inner := &Worktree{Dir: filepath.Join(w.Dir, sub.path), repo: w.repo, held: w.held}
		inner.gitDir = pathIn(inner.link(), linkPrefix)
		if err := inner.git("clean", "-qffdx").run(ctx); err != nil {
			return fmt.Errorf("clean the submodule %s: %w", sub.path, err)
		}
		if err := inner.shareOrigin(ctx, usersCopy); err != nil {
			return fmt.Errorf("set the origin of the submodule %s: %w", sub.path, err)
		}
		if err := inner.updateSubmodules(ctx, usersCopy); err != nil {
			return err
		}
	}
	return nil
}

// shareOrigin gives a submodule the origin that the user's copy has. Were it
// that copy, a fetch would find nothing new, and a push would write to it.
func (w *Worktree) shareOrigin(ctx context.Context, usersCopy string) error {
	if !pathExists(filepath.Join(usersCopy, ".git")) {
		return nil
	}
	url, err := git(usersCopy, "config", "--default=", "--get", "remote.origin.url").text(ctx)
	if err != nil || url == "" {
		return err
	}
	return w.git("config", "--", "remote.origin.url", url).run(ctx)
}

// fetchSubmodule tries each source in turn, where "" is the submodule's own URL.
func (w *Worktree) fetchSubmodule(ctx context.Context, sub submodule, sources []string) (err error) {
	dir := filepath.Join(w.Dir, sub.path)
	for _, source := range sources {
		update := w.git("submodule", "update", "--quiet", "--force", "--checkout", "--no-recommend-shallow", "--", ":(literal)"+sub.path)
		update.config = append(slices.Clip(update.config), "protocol.file.allow=always", "submodule."+sub.name+".active=true")
		if source != "" {
			update.config = append(update.config, "submodule."+sub.name+".url="+source)
		}
		if err = update.run(ctx); err == nil || ctx.Err() != nil {
			return err
		}
		clone := w.inGitDir(filepath.Join("modules", sub.name))
		if err := errors.Join(removeFolder(clone), removeFolder(dir), os.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	return err
}

// isSubmodule takes an entry of `git ls-files --stage`.
func isSubmodule(entry string) bool { return strings.HasPrefix(entry, "160000 ") }

// submodules returns those that both .gitmodules and the index know.
func (w *Worktree) submodules(ctx context.Context) ([]submodule, error) {
	if !pathExists(filepath.Join(w.Dir, ".gitmodules")) {
		return nil, nil
	}
	settings, err := w.git("config", "-z", "--file=.gitmodules", "--get-regexp", `^submodule\..*\.path$`).listed(ctx)
	if err != nil && !exited(err, 1) {
		return nil, err
	}
	entries, err := w.git("ls-files", "-z", "--stage").listed(ctx)
	if err != nil {
		return nil, err
	}
	var submodules []submodule
	for _, setting := range settings {
		key, path, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		linked := slices.ContainsFunc(entries, func(entry string) bool {
			return isSubmodule(entry) && strings.HasSuffix(entry, "\t"+path)
		})
		if linked && filepath.IsLocal(name) {
			submodules = append(submodules, submodule{name: name, path: path})
		}
	}
	return submodules, nil
}
