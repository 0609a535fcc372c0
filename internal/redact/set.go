// Package redact finds secrets in text, and replaces them: the values that it is
// given, the shapes of well-known tokens, and private keys.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// MinLength is that of the shortest secret. A shorter value would turn up by chance in ordinary text.
const MinLength = 8

// Set is the secrets that are known. Once they are added, it is safe for
// concurrent use. The zero Set knows only the shapes.
type Set struct {
	// byStart holds the values under their first MinLength bytes, so that one
	// pass over a text finds them all.
	byStart map[string][]Match
	// starts has a bit for each first two bytes of a value, which spares that pass most lookups.
	starts [1 << 10]uint64
	names  map[string]bool
}

// Match is a secret, under the name of its variable or of its shape.
type Match struct {
	Name, Value string
}

// Add makes values known. One that is shorter than MinLength is passed over.
func (s *Set) Add(values ...Match) {
	if s.byStart == nil {
		s.byStart, s.names = map[string][]Match{}, map[string]bool{}
	}
	for _, added := range values {
		if len(added.Value) < MinLength {
			continue
		}
		s.names[added.Name] = true
		start := added.Value[:MinLength]
		if !slices.ContainsFunc(s.byStart[start], func(known Match) bool { return known.Value == added.Value }) {
			s.byStart[start] = append(s.byStart[start], added)
		}
		word, bit := startBit(start)
		s.starts[word] |= bit
	}
}

func startBit(text string) (word int, bit uint64) {
	pair := int(text[0])<<8 | int(text[1])
	return pair / 64, 1 << (pair % 64)
}

// Values returns what was added, for another process's Set.
func (s *Set) Values() []Match {
	var values []Match
	for _, known := range s.byStart {
		values = append(values, known...)
	}
	return values
}

// Span is where a secret stands in a text.
type Span struct {
	Start, End int
	Name       string
	// Sample is a single line that tells this secret from others.
	Sample string
}

// Spans returns the secrets in order, none of them inside another. A value
// that also has a known shape keeps its variable's name.
func (s *Set) Spans(text string) []Span {
	all := slices.Concat(s.valueSpans(text), shapeSpans(text), keySpans(text))
	slices.SortStableFunc(all, func(a, b Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var outer []Span
	for _, found := range all {
		if len(outer) == 0 || found.End > outer[len(outer)-1].End {
			outer = append(outer, found)
		}
	}
	return outer
}

func (s *Set) valueSpans(text string) []Span {
	var spans []Span
	for i := 0; i+MinLength <= len(text); i++ {
		if word, bit := startBit(text[i:]); s.starts[word]&bit == 0 {
			continue
		}
		for _, known := range s.byStart[text[i:i+MinLength]] {
			if strings.HasPrefix(text[i:], known.Value) {
				// The value may be one in UTF-16.
				spans = append(spans, Span{i, i + len(known.Value), known.Name, strings.ReplaceAll(known.Value, "\x00", "")})
			}
		}
	}
	return spans
}
