package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/awake"
)

// hooksDir returns where the user's checkout has its hooks.
func (r *Repository) hooksDir(ctx context.Context) (string, error) {
	dir, err := r.git("rev-parse", "--path-format=absolute", "--git-path", "hooks").text(ctx)
	if stderrHas(err, "empty string") {
		// An empty core.hooksPath turns them off, as Gemini CLI's shell does.
		return os.DevNull, nil
	}
	if err != nil {
		return "", fmt.Errorf("find the hooks: %w", err)
	}
	return dir, nil
}

// CommitHooks returns the names of the hooks that can refuse a commit.
func (r *Repository) CommitHooks(ctx context.Context) ([]string, error) {
	return r.installedHooks(ctx, "pre-commit", "prepare-commit-msg", "commit-msg")
}

// installedHooks returns those of the named hooks that git would run.
func (r *Repository) installedHooks(ctx context.Context, names ...string) ([]string, error) {
	dir, err := r.hooksDir(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(hook string) bool {
		info, err := os.Stat(filepath.Join(dir, hook))
		return err != nil || info.Mode()&0o111 == 0
	}), nil
}

// runPrePush runs the user's pre-push hooks as git would, but separately from the
// push, whose environment holds the credentials.
func (r *Remote) runPrePush(ctx context.Context, refs map[Ref]Hash) error {
	// Only a git that also takes hooks from its configuration can list them.
	listed := r.repo.git("hook", "list", "pre-push").run(ctx) == nil
	files, err := r.repo.installedHooks(ctx, "pre-push")
	if err != nil || !listed && len(files) == 0 {
		return err
	}
	urls, err := r.pushURLs(ctx)
	if err != nil {
		return err
	}
	for _, url := range urls {
		updates, err := r.describeUpdates(ctx, url, refs)
		if err != nil {
			return err
		}
		if err := r.callPrePush(ctx, listed, url, updates); err != nil {
			return err
		}
	}
	// The hook of git-lfs could not have logged in, and was told to upload nothing.
	for _, commit := range refs {
		if err := r.PushLargeFiles(ctx, commit); err != nil {
			return err
		}
	}
	return nil
}

// describeUpdates returns what the hook reads: a line for each ref that the push would move.
func (r *Remote) describeUpdates(ctx context.Context, url string, refs map[Ref]Hash) (string, error) {
	// The remote's own settings, such as a proxy, apply only under its name.
	target := r.Name
	if fetchURL, err := r.repo.git("ls-remote", "--get-url", "--", r.Name).text(ctx); err != nil {
		return "", err
	} else if url != fetchURL {
		target = url
	}
	out, err := r.exchange(ctx, "ls-remote", "--refs", "--", target)
	if err != nil {
		return "", r.explain(err)
	}
	theirs := parseRefs(out, nil)
	var lines strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		old, exists := theirs[ref]
		if old == refs[ref] {
			continue
		}
		if !exists {
			old = zeroHash
		} else if forward, err := r.repo.IsAncestor(ctx, old, refs[ref]); err != nil && !errors.Is(err, ErrNotFound) {
			return "", err
		} else if !forward {
			return "", &NotFastForwardError{Remote: r.Name, Refs: []Ref{ref}}
		}
		fmt.Fprintln(&lines, refs[ref], refs[ref], ref, old)
	}
	return lines.String(), nil
}

func (r *Remote) callPrePush(ctx context.Context, listed bool, url, updates string) error {
	var cmd command
	if listed {
		// Each of several hooks reads the updates from the start, which needs a file.
		input, err := os.CreateTemp("", "scrum-pre-push-")
		if err != nil {
			return err
		}
		defer os.Remove(input.Name())
		_, err = input.WriteString(updates)
		if err := errors.Join(err, input.Close()); err != nil {
			return err
		}
		cmd = r.repo.git("hook", "run", "--to-stdin="+input.Name(), "pre-push", "--", r.Name, url)
	} else {
		// `git hook run` gives a hook no input before git 2.40. An alias starts it the same way.
		dir, err := r.repo.hooksDir(ctx)
		if err != nil {
			return err
		}
		cmd = r.repo.git("scrum-hook", filepath.Join(dir, "pre-push"), r.Name, url)
		cmd.config = []string{`alias.scrum-hook=!f() { "$@"; }; f`}
		cmd.stdin = strings.NewReader(updates)
	}
	cmd.env = append([]string{"GIT_LFS_SKIP_PUSH=1"}, noPrompts...)
	bounded, cancel := awake.WithTimeout(ctx, r.Timeout)
	defer cancel()
	out, err := cmd.text(bounded)
	if _, refused := errors.AsType[*Error](err); refused {
		return fmt.Errorf("the repository's pre-push hook refused the push (%s): fix what it reports, or change the hook", outputTail(out+" "+errorText(err)))
	}
	return r.explainTimeout(ctx, bounded, "push", err)
}

// pushURLs returns the addresses that a push goes to, after any insteadOf.
func (r *Remote) pushURLs(ctx context.Context) ([]string, error) {
	cmd := r.repo.git("remote", "get-url", "--push", "--all", "--", r.Name)
	if r.Name == r.URL {
		cmd = r.repo.git("ls-remote", "--get-url", "--", r.URL)
	}
	out, err := cmd.text(ctx)
	return strings.Split(out, "\n"), err
}

// pushesLocally reports whether a push goes to repositories on this machine
// alone. Git then starts their hooks itself, and needs no login.
func (r *Remote) pushesLocally(ctx context.Context) bool {
	urls, err := r.pushURLs(ctx)
	return err == nil && !slices.ContainsFunc(urls, func(url string) bool {
		beforeSlash, _, _ := strings.Cut(url, "/")
		return beforeSlash != "file:" && strings.Contains(beforeSlash, ":")
	})
}
