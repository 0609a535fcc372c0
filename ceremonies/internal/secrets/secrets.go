// Package secrets keeps credentials out of what a sprint records and lands. It
// knows the values that the user's environment, .env files and copied files hold,
// and the shapes of well-known tokens.
package secrets

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/redact"
)

// Set is the secrets that are known. It is safe for concurrent use. The zero
// Set knows only the shapes.
type Set struct {
	redact.Set
}

// New learns the secrets in environ, whose entries are NAME=value, and in the
// first megabyte of the files at the given paths. A path that is not a readable
// regular file is passed over.
func New(environ []string, files []string) (*Set, error) {
	s := &Set{}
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
func (s *Set) Find(line string) []redact.Match {
	var matches []redact.Match
	for _, found := range s.Spans(line) {
		if !isExample(found) {
			matches = append(matches, redact.Match{Name: found.Name, Value: line[found.Start:found.End]})
		}
	}
	return matches
}

func isExample(found redact.Span) bool { return exampleText.MatchString(found.Sample) }
