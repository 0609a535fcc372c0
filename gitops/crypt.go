package gitops

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// cryptFilter starts the name of git-crypt's filter for each of its keys.
	cryptFilter = "git-crypt"
	// cryptHeader starts every file that it has encrypted.
	cryptHeader = "\x00GITCRYPT\x00"
)

// CryptFiles are the tracked files of the user's checkout that git-crypt encrypts, by their paths from its top.
type CryptFiles struct {
	// Unlocked are plain text in the checkout, and so in worktrees. Locked are encrypted in both.
	Unlocked, Locked []string
}

// CryptFiles finds none in a repository that does not use git-crypt.
func (r *Repository) CryptFiles(ctx context.Context) (files CryptFiles, err error) {
	if used, err := r.usesCrypt(ctx); err != nil || !used {
		return files, err
	}
	tracked, err := r.git("ls-files", "-z").listed(ctx)
	if err != nil {
		return files, err
	}
	paths, err := r.toEncrypt(ctx, tracked)
	for _, path := range paths {
		if content, err := os.ReadFile(filepath.Join(r.Root, path)); bytes.HasPrefix(content, []byte(cryptHeader)) {
			files.Locked = append(files.Locked, path)
		} else if err == nil {
			files.Unlocked = append(files.Unlocked, path)
		}
	}
	return files, err
}

func (r *Repository) usesCrypt(ctx context.Context) (bool, error) {
	attributes, err := r.git("ls-files", "-z", "--", "*.gitattributes").listed(ctx)
	return slices.ContainsFunc(attributes, func(path string) bool {
		return strings.Contains(readTrimmed(filepath.Join(r.Root, path)), "filter="+cryptFilter)
	}), err
}

// toEncrypt returns those of the paths that the checkout's attributes give to git-crypt.
func (r *Repository) toEncrypt(ctx context.Context, paths []string) (encrypted []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	cmd := r.git("check-attr", "-z", "--stdin", "filter")
	cmd.stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	fields, err := cmd.listed(ctx)
	for answer := range slices.Chunk(fields, 3) {
		if strings.HasPrefix(answer[len(answer)-1], cryptFilter) {
			encrypted = append(encrypted, answer[0])
		}
	}
	return encrypted, err
}

// Unencrypted returns, for each of the commits, the files that it writes in plain text
// although git-crypt is to encrypt them. The checkout's attributes say which, since a
// commit can change its own.
func (r *Repository) Unencrypted(ctx context.Context, commits []Hash) (map[Hash][]string, error) {
	if used, err := r.usesCrypt(ctx); err != nil || !used {
		return nil, err
	}
	found := map[Hash][]string{}
	for _, commit := range commits {
		written, err := r.git("diff-tree", "-r", "-z", "-c", "--name-only", "--no-commit-id", "--diff-filter=d", "--end-of-options", string(commit)).listed(ctx)
		if err != nil {
			return nil, err
		}
		paths, err := r.toEncrypt(ctx, written)
		if err != nil {
			return nil, err
		}
		files := r.Files(ctx, commit)
		for _, path := range paths {
			// Git filters no link and no submodule.
			if info, err := fs.Lstat(files, path); err == nil && !info.Mode().IsRegular() {
				continue
			}
			content, err := fs.ReadFile(files, path)
			if err != nil {
				return nil, fmt.Errorf("see whether %s is encrypted: %w", path, err)
			}
			if len(content) > 0 && !bytes.HasPrefix(content, []byte(cryptHeader)) {
				found[commit] = append(found[commit], path)
			}
		}
	}
	return found, nil
}
