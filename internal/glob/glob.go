// Package glob matches paths against the globs of the configuration and of designs.
package glob

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	wildcards = `*?[]{}\`
	anyDepth  = "**"
	// maxExpansions bounds what the braces of one glob expand to.
	maxExpansions = 64
)

var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// Match reports whether one of the globs covers a file, given by its path from the
// repository's root. As in .gitignore, a glob that names a directory covers what is
// in it, and one with no slash before its end matches at any depth. Brackets also
// match literally, as in app/[id]/page.tsx.
func Match(globs []string, file string) bool {
	file = path.Clean(file)
	return slices.ContainsFunc(globs, func(glob string) bool {
		if glob == "" {
			return false
		}
		glob = path.Clean(glob)
		if glob == "." || glob == file || strings.HasPrefix(file, glob+"/") {
			return true
		}
		if !strings.Contains(glob, "/") {
			glob = anyDepth + "/" + glob
		}
		glob = strings.TrimPrefix(glob, "/")
		return matches(glob, file) || matches(glob+"/**/*", file)
	})
}

func matches(glob, name string) bool {
	if ok, _ := doublestar.Match(glob, name); ok || !strings.Contains(glob, "[") {
		return ok
	}
	ok, _ := doublestar.Match(literalBrackets.Replace(glob), name)
	return ok
}

// Overlap reports whether two lists of paths and globs could name a common file, and
// returns true if it cannot tell. A plain name is that one path, and may be a
// directory if it has no extension. A glob with no slash applies at any depth.
func Overlap(a, b []string) bool {
	others := shapes(b)
	return slices.ContainsFunc(shapes(a), func(s shape) bool {
		return slices.ContainsFunc(others, s.overlaps)
	})
}

// shape is a glob without braces, split at its slashes.
type shape []string

func shapes(globs []string) []shape {
	var all []shape
	for _, glob := range globs {
		for _, expansion := range expandBraces(glob) {
			if expansion != "" {
				all = append(all, shapeOf(expansion))
			}
		}
	}
	return all
}

func shapeOf(glob string) shape {
	clean := strings.TrimPrefix(path.Clean(glob), "/")
	if clean == "." || clean == "" {
		return shape{anyDepth}
	}
	s := shape(strings.Split(clean, "/"))
	name := s[len(s)-1]
	if len(s) == 1 && strings.ContainsAny(name, "*?") {
		s = shape{anyDepth, name}
	}
	if strings.HasSuffix(glob, "/") || strings.LastIndex(name, ".") <= 0 {
		s = append(s, anyDepth)
	}
	return s
}

// expandBraces expands every choice of a glob, innermost first. A glob with too many
// choices matches every file.
func expandBraces(glob string) []string {
	var done []string
	for todo, steps := []string{glob}, 0; len(todo) > 0; steps++ {
		if steps > 2*maxExpansions {
			return []string{anyDepth}
		}
		next := todo[0]
		todo = todo[1:]
		inner, after, closed := strings.Cut(next, "}")
		open := strings.LastIndex(inner, "{")
		if !closed || open < 0 {
			done = append(done, next)
			continue
		}
		for _, choice := range strings.SplitN(inner[open+1:], ",", 2*maxExpansions+1) {
			todo = append(todo, inner[:open]+choice+after)
		}
	}
	return done
}

func (s shape) overlaps(t shape) bool {
	// What looked like a file, such as conf.d, is a directory if the other is in it.
	if n := min(len(s), len(t)); slices.Equal(s[:n], t[:n]) {
		return true
	}
	// row[j] says whether s[:i] and t[:j] can match the same path.
	row := make([]bool, len(t)+1)
	row[0] = true
	for i := 0; ; i++ {
		next := make([]bool, len(t)+1)
		for j := range row {
			switch {
			case !row[j]:
			case i < len(s) && s[i] == anyDepth, j < len(t) && t[j] == anyDepth:
				next[j] = true
				row[min(j+1, len(t))] = true
			case i < len(s) && j < len(t) && namesOverlap(s[i], t[j]):
				next[j+1] = true
			}
		}
		if i == len(s) {
			return row[len(t)]
		}
		row = next
	}
}

// namesOverlap reports whether one file name could match both globs. If both have
// wildcards, it compares only their fixed prefixes and suffixes.
func namesOverlap(a, b string) bool {
	if !strings.ContainsAny(a, wildcards) {
		return matches(b, a)
	}
	if !strings.ContainsAny(b, wildcards) {
		return matches(a, b)
	}
	headA, tailA := a[:strings.IndexAny(a, wildcards)], a[strings.LastIndexAny(a, wildcards)+1:]
	headB, tailB := b[:strings.IndexAny(b, wildcards)], b[strings.LastIndexAny(b, wildcards)+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}
