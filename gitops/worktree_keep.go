package gitops

import (
	"path"
	"slices"
	"strings"
)

// Keep says which untracked files survive a Checkout, in patterns as in .gitignore.
type Keep struct {
	// Patterns spare only what git ignores, since a name such as "target" can
	// also be that of a folder of sources.
	Patterns []string
	// Unignored are files that Patterns spare although git does not ignore them.
	Unignored []string
}

// Git alone decides what the patterns match. These methods only tell when it
// need not be asked, and each errs towards asking.

// mayMatch reports whether a pattern could match a file or folder of that name.
func (k Keep) mayMatch(name string) bool {
	return slices.ContainsFunc(k.Patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(path.Base(pattern)), strings.ToLower(name))
		// Git reads the other marks in its own way.
		return matches || strings.ContainsAny(pattern, `[?\ `)
	})
}

// names reports whether a pattern is that name, with or without slashes around it.
func (k Keep) names(name string) bool {
	return slices.ContainsFunc(k.Patterns, func(pattern string) bool { return strings.Trim(pattern, "/") == name })
}

// covers reports whether the patterns surely match the folder at a path from the top.
func (k Keep) covers(folder string) bool {
	negates := func(pattern string) bool { return strings.HasPrefix(pattern, "!") }
	return !slices.ContainsFunc(k.Patterns, negates) && slices.ContainsFunc(k.Patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return pattern == path.Base(folder) || pattern == PatternFor(folder)
	})
}

// exempts reports whether a path from the top is among the unignored. A folder's ends in a slash.
func (k Keep) exempts(path string) bool { return slices.Contains(k.Unignored, PatternFor(path)) }
