package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
)

const submodulePathKeys = `^submodule\..*\.path$`

type submodule struct {
	name, path string
	commit     Hash
}

// SubmoduleCommits says where the commit of a submodule may come from.
type SubmoduleCommits int

const (
	// PublishedCommits are those of the submodule's remote, and of the user's copy.
	PublishedCommits SubmoduleCommits = iota
	// SavedCommits are also those that a Snapshot took from an earlier job.
	SavedCommits
)

// UpdateSubmodules gives each submodule, at any depth, a clean checkout of the
// commit on record. It clones from the user's copy where that has the commit, and
// writes nothing to the repository's configuration. A submodule that the user has no
// copy of, and that cannot be fetched, stays empty, as in the user's checkout. With
// PublishedCommits that is an error for one that is new since the commit known, if
// given.
func (w *Worktree) UpdateSubmodules(ctx context.Context, commits SubmoduleCommits, known Hash) error {
	err := w.updateSubmodules(ctx, w.repo.Root, commits, known)
	for _, sub := range w.submoduleRepositories() {
		// One that is too broken for this was not checked out either, and is cloned again when it is needed.
		if sub.resetSubmoduleRefs(ctx) != nil && ctx.Err() == nil {
			err = errors.Join(err, RemoveAll(sub.gitDir))
		}
	}
	return err
}

func (w *Worktree) updateSubmodules(ctx context.Context, usersDir string, commits SubmoduleCommits, known Hash) error {
	submodules, err := w.submodules(ctx)
	if err != nil {
		return err
	}
	for _, sub := range submodules {
		usersCopy := filepath.Join(usersDir, sub.path)
		sources := []string{""}
		if pathExists(filepath.Join(usersCopy, ".git")) {
			// The first try may only find that the last job broke the clone.
			sources = []string{usersCopy, usersCopy, ""}
		}
		if err := w.fetchSubmodule(ctx, sub, sources, commits); err != nil {
			switch {
			case stderrHas(err, "but it did not contain"):
				return fmt.Errorf("check out the submodule %s: nobody can fetch its commit %s. Point it at a published commit, "+
					"or report BLOCKED and ask the user to publish this one: %w", sub.path, sub.commit.Short(), err)
			case len(sources) > 1 || ctx.Err() != nil:
				return fmt.Errorf("check out the submodule %s: %w", sub.path, err)
			case commits == PublishedCommits && known != "" && !w.listsSubmodule(ctx, known, sub):
				return fmt.Errorf("check out the new submodule %s: nobody can clone it. Give it the URL of a published repository, "+
					"or add its files without their .git directory: %w", sub.path, err)
			}
			continue
		}
		inner := w.inner(sub.path)
		if err := inner.git("clean", "-qffdx").run(ctx); err != nil {
			return fmt.Errorf("clean the submodule %s: %w", sub.path, err)
		}
		if err := inner.shareOrigin(ctx, usersCopy); err != nil {
			return fmt.Errorf("set the origin of the submodule %s: %w", sub.path, err)
		}
		if err := inner.updateSubmodules(ctx, usersCopy, commits, ""); err != nil {
			return err
		}
	}
	return nil
}

// listsSubmodule reports whether a commit has a submodule of that name, at whichever path.
func (w *Worktree) listsSubmodule(ctx context.Context, commit Hash, sub submodule) bool {
	return w.git("config", "--blob="+string(commit)+":.gitmodules", "--get", "submodule."+sub.name+".path").run(ctx) == nil
}

// shareOrigin gives a submodule the origin that the user's copy has. If the origin
// were that copy, a fetch would find nothing new.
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
func (w *Worktree) fetchSubmodule(ctx context.Context, sub submodule, sources []string, commits SubmoduleCommits) (err error) {
	dir := filepath.Join(w.Dir, sub.path)
	for _, source := range sources {
		update := w.gitWithBaseIndex("submodule", "update", "--quiet", "--force", "--checkout", "--no-recommend-shallow", "--", ":(literal)"+sub.path)
		update.config = append(slices.Clip(update.config), "protocol.file.allow=always", "submodule."+sub.name+".active=true")
		if source != "" {
			update.config = append(update.config, "submodule."+sub.name+".url="+source)
		}
		err = update.run(ctx)
		if commits == SavedCommits && stderrHas(err, "but it did not contain") && w.fetchSaved(ctx, sub) == nil {
			err = update.run(ctx)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		clone := w.inGitDir(filepath.Join("modules", sub.name))
		if err := errors.Join(RemoveAll(clone), RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	return err
}

// fetchSaved brings a submodule its commit from the user's repository.
func (w *Worktree) fetchSaved(ctx context.Context, sub submodule) error {
	fetch := w.inner(sub.path).git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", w.repo.CommonDir, string(sub.commit))
	// Only version 2 serves a commit that is below the tip of a ref.
	fetch.config = append(slices.Clip(fetch.config), "protocol.file.allow=always", "protocol.version=2")
	return fetch.run(ctx)
}

// gitWithBaseIndex is git with the index that has what Checkout and Apply put in place.
func (w *Worktree) gitWithBaseIndex(args ...string) command {
	if w.nested {
		return w.git(args...)
	}
	return w.gitWithIndex(ownIndex, args...)
}

// SubmodulePaths returns the paths that a commit's .gitmodules lists.
func (r *Repository) SubmodulePaths(ctx context.Context, commit Hash) ([]string, error) {
	return submodulePaths(ctx, r.git("config", "-z", "--blob="+string(commit)+":.gitmodules", "--get-regexp", submodulePathKeys))
}

func submodulePaths(ctx context.Context, list command) ([]string, error) {
	listed, err := listSubmodules(ctx, list)
	if _, refused := errors.AsType[*Error](err); refused {
		return nil, nil // There is no such file, or it lists none that git can read.
	}
	return immutable.Map(listed, func(sub submodule) string { return sub.path }), err
}

// listSubmodules runs a git config that lists the submodulePathKeys. It leaves the commits empty.
func listSubmodules(ctx context.Context, list command) ([]submodule, error) {
	settings, err := list.listed(ctx)
	listed := make([]submodule, len(settings))
	for i, setting := range settings {
		key, path, _ := strings.Cut(setting, "\n")
		listed[i] = submodule{name: strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"), path: path}
	}
	return listed, err
}

// isSubmodule takes an entry of `git ls-files --stage`.
func isSubmodule(entry string) bool { return strings.HasPrefix(entry, "160000 ") }

// submodules returns the submodules that both .gitmodules and the index know.
func (w *Worktree) submodules(ctx context.Context) ([]submodule, error) {
	if !pathExists(filepath.Join(w.Dir, ".gitmodules")) {
		return nil, nil
	}
	listed, err := listSubmodules(ctx, w.git("config", "-z", "--file=.gitmodules", "--get-regexp", submodulePathKeys))
	if err != nil && !exited(err, 1) {
		return nil, err
	}
	entries, err := w.gitWithBaseIndex("ls-files", "-z", "--stage").listed(ctx)
	if err != nil {
		return nil, err
	}
	var submodules []submodule
	for _, sub := range listed {
		at := slices.IndexFunc(entries, func(entry string) bool {
			return isSubmodule(entry) && strings.HasSuffix(entry, "\t"+sub.path)
		})
		if at >= 0 && filepath.IsLocal(sub.name) {
			sub.commit = Hash(strings.Fields(entries[at])[1])
			submodules = append(submodules, sub)
		}
	}
	return submodules, nil
}
