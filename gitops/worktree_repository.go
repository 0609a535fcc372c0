package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

const (
	alternatesFile = "objects/info/alternates"
	excludeFile    = "info/exclude"
)

// copiedFiles are those of the user's git directory that affect how git interprets
// the same objects and files.
var copiedFiles = []string{"shallow", "info/grafts", "info/attributes", excludeFile}

// filterDirs are where git-crypt and transcrypt keep, in the git directory, what their filters need.
var filterDirs = []string{"git-crypt", "crypt"}

// emptyRepository deletes all that a job's git left: commits, refs, locks, settings
// and a half-done rebase. It skips the names in keep.
func (w *Worktree) emptyRepository(ctx context.Context, commit Hash, keep ...string) error {
	if err := EmptyDir(w.gitDir, append(keep, lockFileName)...); err != nil {
		return err
	}
	return w.writeRepository(ctx, commit)
}

// writeRepository makes the git directory a repository that borrows the user's
// objects. It replaces the settings, since our own git runs with them, and leaves
// the job's commits and refs. Writing these few files starts no process.
func (w *Worktree) writeRepository(ctx context.Context, commit Hash) (err error) {
	if !pathExists(w.inGitDir("HEAD")) {
		err = replaceFile(w.inGitDir("HEAD"), []byte(commit+"\n"), 0o644)
	}
	err = errors.Join(err,
		makeDir(w.inGitDir("refs")),
		RemoveAll(w.inGitDir("config")),
		replaceFile(w.inGitDir(alternatesFile), []byte(filepath.Join(w.repo.CommonDir, "objects")+"\n"), 0o644),
		replaceFile(w.inGitDir(ownerFile), []byte(w.repo.Root+"\n"), 0o644),
	)
	for _, name := range copiedFiles {
		err = errors.Join(err, w.copyUsersFile(name))
	}
	for _, name := range filterDirs {
		err = errors.Join(err, w.copyUsersDir(name))
	}
	if err != nil {
		return err
	}
	if w.settings, err = w.repo.worktreeSettings.get(ctx, w); err != nil {
		return fmt.Errorf("read git's settings: %w", err)
	}
	// The user's settings may hold a credential.
	return errors.Join(
		replaceFile(w.inGitDir("config"), w.settings.config(w.inGitDir("hooks")), 0o600),
		replaceFile(w.inGitDir(submoduleConfig), w.settings.submoduleConfig(), 0o600),
	)
}

func (w *Worktree) copyUsersFile(name string) error {
	content, err := os.ReadFile(filepath.Join(w.repo.CommonDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return RemoveAll(w.inGitDir(name))
	} else if err != nil {
		return err
	}
	return replaceFile(w.inGitDir(name), content, 0o644)
}

// copyUsersDir makes a copy that only the user can read, since it may hold a key.
func (w *Worktree) copyUsersDir(name string) error {
	users, own := filepath.Join(w.repo.CommonDir, name), w.inGitDir(name)
	if !pathExists(users) {
		return nil
	}
	if err := errors.Join(RemoveAll(own), os.Mkdir(own, 0o700)); err != nil {
		return err
	}
	return os.CopyFS(own, os.DirFS(users))
}

// Ignore has the job's git ignore the patterns, besides all that the user's does, so
// that its `git add -A` leaves them out.
func (w *Worktree) Ignore(patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	users, _ := os.ReadFile(w.inGitDir(excludeFile)) // the user need not have one
	return replaceFile(w.inGitDir(excludeFile), fmt.Appendf(users, "\n%s\n", strings.Join(patterns, "\n")), 0o644)
}

// setting is one line of git's configuration. The key is as git lists it: in lower
// case, except for a subsection.
type setting struct{ key, value string }

// parts splits a key such as "remote.origin.url".
func (s setting) parts() (section, subsection, name string) {
	section, rest, _ := strings.Cut(s.key, ".")
	dot := strings.LastIndex(rest, ".")
	return section, rest[:max(dot, 0)], rest[dot+1:]
}

// noPush is a URL that git refuses with "transport 'push-from-a-job' not allowed".
const (
	noPushProtocol = "push-from-a-job"
	noPush         = noPushProtocol + "::"
)

// fixedSettings apply in every repository of a worktree. The empty prefix matches every URL.
var fixedSettings = []setting{
	{"core.fsmonitor", "false"},
	{"protocol." + noPushProtocol + ".allow", "never"},
	{"url." + noPush + ".pushinsteadof", ""},
}

// worktreeSettings are the user's, as they apply to a worktree's repository.
type worktreeSettings struct {
	// inherited are those that git would not find from there: the repository's own,
	// and those that an includeIf gives to the user's checkout alone.
	inherited []setting
	// hooksDir holds the user's hooks, and hooksMoved means that core.hooksPath names it.
	hooksDir   string
	hooksMoved bool
	lfsStorage string
}

// settingsCache reads the settings once, and again when the repository's own change.
type settingsCache struct {
	mu       sync.Mutex
	changed  time.Time
	settings *worktreeSettings
}

// get needs a worktree that has no configuration file.
func (c *settingsCache) get(ctx context.Context, w *Worktree) (*worktreeSettings, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := changeTime(filepath.Join(w.repo.CommonDir, "config"))
	if c.settings != nil && changed.Equal(c.changed) {
		return c.settings, nil
	}
	settings, err := readWorktreeSettings(ctx, w)
	c.changed, c.settings = changed, settings
	return settings, err
}

func readWorktreeSettings(ctx context.Context, w *Worktree) (*worktreeSettings, error) {
	users, err := listSettings(ctx, w.repo.Root, w.repo.gitDir)
	if err != nil {
		return nil, err
	}
	found, err := listSettings(ctx, w.gitDir, w.gitDir)
	if err != nil {
		return nil, err
	}
	s := &worktreeSettings{hooksDir: filepath.Join(w.repo.CommonDir, "hooks"), lfsStorage: filepath.Join(w.repo.CommonDir, "lfs")}
	for _, one := range missingSettings(found, users) {
		s.inherited = append(s.inherited, inherit(one, w.repo.Root)...)
	}
	if storage := lastValue(users, "lfs.storage"); storage != "" {
		s.lfsStorage = absolute(w.repo.CommonDir, storage)
	}
	if hooks := lastValue(users, "core.hookspath"); hooks != "" {
		s.hooksDir, err = w.repo.hooksDir(ctx)
		s.hooksMoved = pathExists(s.hooksDir)
		if !s.hooksMoved {
			// A project's setup may make the directory in the worktree.
			s.inherited = append(s.inherited, setting{"core.hookspath", hooks})
		}
	} else if slices.Contains(users, setting{"core.hookspath", ""}) {
		s.inherited = append(s.inherited, setting{"core.hookspath", os.DevNull})
	}
	return s, err
}

// listSettings returns the settings that a repository has from files, in git's order.
func listSettings(ctx context.Context, dir, gitDir string) ([]setting, error) {
	cmd := git(dir, "config", "--list", "--null", "--show-scope")
	cmd.env = []string{"GIT_DIR=" + gitDir}
	fields, err := cmd.listed(ctx)
	var settings []setting
	for pair := range slices.Chunk(fields, 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		if pair[0] != "command" {
			settings = append(settings, setting{key, value})
		}
	}
	return settings, err
}

func valuesOf(settings []setting) map[string][]string {
	values := map[string][]string{}
	for _, s := range settings {
		values[s.key] = append(values[s.key], s.value)
	}
	return values
}

func lastValue(settings []setting, key string) string {
	for _, s := range slices.Backward(settings) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// missingSettings returns what has to follow the settings found, so that each key
// ends as in wanted. It repeats none that it need not, since some keys are
// multi-valued.
func missingSettings(found, wanted []setting) []setting {
	have := valuesOf(found)
	want := valuesOf(wanted)
	seen := map[string]int{}
	var missing []setting
	for _, s := range wanted {
		seen[s.key]++
		n, values := seen[s.key], have[s.key]
		shared := n <= len(values) && slices.Equal(values[:n], want[s.key][:n])
		overridden := n == len(want[s.key]) && n < len(values)
		if !shared || overridden {
			missing = append(missing, s)
		}
	}
	return missing
}

// layoutKeys describe the user's git directory and checkout, and no other.
var layoutKeys = []string{"core.repositoryformatversion", "core.bare", "core.worktree", "core.hookspath", "lfs.storage"}

// inherit returns what one of the user's settings becomes in a worktree.
func inherit(s setting, root string) []setting {
	switch section, remote, name := s.parts(); {
	case s.key == "extensions.partialclone":
		return []setting{{"remote." + s.value + ".promisor", "true"}}
	case section == "remote" && name == "url":
		// The remote stays for fetching: a partial clone and LFS need it, and so do builds that compare with it.
		if !strings.Contains(s.value, ":") && !strings.HasPrefix(s.value, "~") && pathExists(absolute(root, s.value)) {
			s.value = absolute(root, s.value)
		}
		// Of the rules that match a URL the longest wins, and the user may have one.
		return []setting{s, {"remote." + remote + ".pushurl", noPush}, {"url." + noPush + ".pushinsteadof", s.value}}
	case slices.Contains(layoutKeys, s.key), slices.Contains([]string{"extensions", "include", "includeif"}, section):
		return nil
	case name == "pushurl", name == "pushinsteadof", name == "lfspushurl":
		return nil
	}
	return []setting{s}
}

// config returns the configuration file of a worktree's repository.
func (s *worktreeSettings) config(ownHooks string) []byte {
	own := []setting{{"core.repositoryformatversion", "0"}, {"core.bare", "false"}, {"core.sparsecheckout", "false"}, {"index.sparse", "false"}}
	if s.hooksMoved {
		own = append(own, setting{"core.hookspath", ownHooks})
	}
	return encodeSettings(slices.Concat(s.inherited, own, fixedSettings))
}

// submoduleConfig gives a submodule the user's identity for commits, and disables pushing.
func (s *worktreeSettings) submoduleConfig() []byte {
	identity := slices.DeleteFunc(slices.Clone(s.inherited), func(one setting) bool {
		section, _, _ := one.parts()
		return !slices.Contains([]string{"user", "author", "committer", "gpg", "commit"}, section)
	})
	return encodeSettings(slices.Concat(identity, fixedSettings, []setting{{"remote.origin.pushurl", noPush}}))
}

func encodeSettings(settings []setting) []byte {
	config := gitconfig.New()
	for _, s := range settings {
		section, subsection, name := s.parts()
		config.AddOption(section, subsection, name, s.value)
	}
	var file bytes.Buffer
	_ = gitconfig.NewEncoder(&file).Encode(config) // writing to memory cannot fail
	return file.Bytes()
}
