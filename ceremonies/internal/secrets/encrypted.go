package secrets

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/glob"
)

// maxEncryptedLines bounds the lines of encrypted files that are secrets as a whole.
const maxEncryptedLines = 2000

// learnEncrypted learns from the files that git-crypt has decrypted in the checkout. The
// user has said that all of those is secret, so each line is, and each value that looks random.
func (s *Set) learnEncrypted(ctx context.Context, repo *gitops.Repository) error {
	files, err := repo.CryptFiles(ctx)
	if err != nil {
		return fmt.Errorf("find the files that git-crypt encrypts: %w", err)
	}
	lines := 0
	for _, file := range files.Unlocked {
		path := filepath.Join(repo.Root, file)
		if err := s.learnFile(path); err != nil {
			return err
		}
		text, err := readStart(path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); lines < maxEncryptedLines && utf8.ValidString(line) && len(line) >= minWordLength && likely.accepts(line) {
				s.learnEncryptedLine(filepath.Base(file), line)
				lines++
			}
		}
	}
	return nil
}

func (s *Set) learnEncryptedLine(name, line string) {
	s.add(name, line)
	if m := setting.FindStringSubmatch(line); m != nil {
		if value := strings.Trim(m[2], `"',`); possible.accepts(value) {
			s.add(name, value)
		}
	}
}

// unencrypted returns a leak for each file that one of the commits should have encrypted.
func unencrypted(ctx context.Context, repo *gitops.Repository, commits []gitops.Hash, allow []string) (leaks []Leak, err error) {
	found, err := repo.Unencrypted(ctx, commits)
	for _, commit := range commits {
		for _, path := range found[commit] {
			if !glob.Match(allow, path) {
				leaks = append(leaks, Leak{Name: "plain text that git-crypt is to encrypt", Path: path, Line: 1, Commit: commit})
			}
		}
	}
	return leaks, err
}
