package copies

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
)

const (
	// IncludeFile lists, as .gitignore would, the ignored files that every worktree is to get.
	IncludeFile = ".worktreeinclude"
	// maxIncludeFile is in bytes.
	maxIncludeFile = 64 << 10
)

// readInclude returns the rules of the checkout's IncludeFile, if it has one.
func readInclude(checkout string) (rules, error) {
	path := filepath.Join(checkout, IncludeFile)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxIncludeFile:
		return nil, fmt.Errorf("%s is not a file of at most %d KB: make it a short list of patterns, or remove it", IncludeFile, maxIncludeFile>>10)
	}
	content, err := os.ReadFile(path)
	return parseInclude(text.Normalize(content)), err
}

// literalBraces keeps braces from being choices, which git's patterns do not have.
var literalBraces = strings.NewReplacer("{", `\{`, "}", `\}`)

// parseInclude turns git's patterns into globs.
func parseInclude(content string) (parsed rules) {
	for line := range strings.SplitSeq(content, "\n") {
		pattern := strings.TrimRight(line, " ")
		if strings.HasSuffix(pattern, `\`) && pattern != line {
			pattern += " "
		}
		pattern, negated := strings.CutPrefix(pattern, "!")
		if strings.HasPrefix(line, "#") || strings.Trim(pattern, "./") == "" {
			continue
		}
		// A pattern that ends in a slash matches only directories.
		if dir, ok := strings.CutSuffix(pattern, "/"); ok && strings.Contains(dir, "/") {
			pattern += "*"
		} else if ok {
			pattern = "**/" + pattern + "*"
		}
		parsed = append(parsed, rule{glob: literalBraces.Replace(pattern), negated: negated})
	}
	return parsed
}

// isInstall reports whether a directory holds installed packages or a build's cache. Those are
// the setup's to make: a copy has no links, and leads back to the checkout.
func isInstall(dir string) bool {
	return filepath.Base(dir) == "node_modules" || slices.ContainsFunc([]string{"pyvenv.cfg", "CACHEDIR.TAG"}, func(mark string) bool {
		_, err := os.Stat(filepath.Join(dir, mark))
		return err == nil
	})
}
