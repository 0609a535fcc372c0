// Package secrets keeps credentials out of what a sprint records and lands. It
// knows the values that the user's environment, .env files and copied files hold,
// and the shapes of well-known tokens.
package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Set is the secrets that are known. It is safe for concurrent use. The zero
// Set knows only the shapes.
type Set struct {
	// byStart holds the learned values under their first minLength bytes, so
	// that one pass over a text finds them all.
	byStart map[string][]Match
	names   map[string]bool
}

// Match is a secret, under the name of its variable or of its shape.
type Match struct {
	Name, Value string
}

// New learns the secrets in environ, whose entries are NAME=value, and in the
// first megabyte of the files at the given paths. A path that is not a readable
// regular file is passed over.
func New(environ []string, files []string) (*Set, error) {
	s := &Set{byStart: map[string][]Match{}, names: map[string]bool{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		s.learn(name, value)
	}
	for _, file := range files {
		if err := s.learnFile(file); err != nil {
			return nil, fmt.Errorf("look for secrets: %w", err)
		}
	}
	return s, nil
}

// Find returns the secrets in a line, or in any longer text, in order. Tokens
// that are plainly examples are left out.
func (s *Set) Find(line string) []Match {
	var matches []Match
	for _, found := range s.spans(line) {
		if !found.example() {
			matches = append(matches, Match{found.name, line[found.start:found.end]})
		}
	}
	return matches
}

// span is where a secret stands in a text.
type span struct {
	start, end int
	name       string
	// sample is a single line that tells this secret from others.
	sample string
}

func (s span) example() bool { return exampleText.MatchString(s.sample) }

// spans returns the secrets in order, none of them inside another. A learned
// value that also has a known shape keeps its variable's name.
func (s *Set) spans(text string) []span {
	all := slices.Concat(s.learnedSpans(text), shapeSpans(text), keySpans(text))
	slices.SortStableFunc(all, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var outer []span
	for _, found := range all {
		if len(outer) == 0 || found.end > outer[len(outer)-1].end {
			outer = append(outer, found)
		}
	}
	return outer
}

func (s *Set) learnedSpans(text string) []span {
	var spans []span
	for i := 0; i+minLength <= len(text); i++ {
		for _, known := range s.byStart[text[i:i+minLength]] {
			if strings.HasPrefix(text[i:], known.Value) {
				spans = append(spans, span{i, i + len(known.Value), known.Name, strings.ReplaceAll(known.Value, "\x00", "")})
			}
		}
	}
	return spans
}
