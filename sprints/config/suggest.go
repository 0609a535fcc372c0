package config

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
)

func names[T ~string](values []T) []string {
	return immutable.Map(values, func(value T) string { return string(value) })
}

// suggestKey is suggest for a key, which may be a right one in the wrong place.
func suggestKey(name string, known []string) string {
	if nearest(name, known) != "" {
		return suggest(name, known)
	}
	for section := range reflect.TypeFor[Config]().Fields() {
		if section.Tag.Get("yaml") == name {
			return "it belongs at the top level, without indentation"
		}
		if section.Type.Kind() != reflect.Struct {
			continue
		}
		for field := range section.Type.Fields() {
			if field.Tag.Get("yaml") == name {
				return "it belongs under " + section.Tag.Get("yaml")
			}
		}
	}
	return suggest(name, known) + ", or upgrade scrum if a newer release added it"
}

// suggest returns the fix for a name that is not among the known ones.
func suggest(name string, known []string) string {
	if near := nearest(name, known); near != "" {
		return "did you mean " + strconv.Quote(near) + "?"
	}
	return "use one of " + strings.Join(known, ", ")
}

// nearest returns the known name that a name could be a typo of, or "".
func nearest(name string, known []string) string {
	const longestName = 64
	if len(name) > longestName {
		return ""
	}
	name = strings.ToLower(name)
	best, least := "", max(len(name)/3, 1)+2
	for _, candidate := range known {
		if len(candidate) > longestName {
			continue
		}
		d := distance(name, candidate)
		if len(name) > 3 && (strings.Contains(candidate, name) || strings.Contains(name, candidate)) {
			d = min(d, 2)
		}
		if d < least && d < len(name) {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the edits that turn one word into the other.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
