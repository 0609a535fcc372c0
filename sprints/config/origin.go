package config

import (
	"fmt"
	"maps"
	"strings"
)

// Origin is where a key was set.
type Origin struct {
	File string
	Line int
}

func (o Origin) String() string { return fmt.Sprintf("%s:%d", o.File, o.Line) }

// Origins has the origin of each key that a file gave a value, such as "budget.usd".
type Origins map[string]Origin

// forget drops what is known of everything within a key.
func (o Origins) forget(key string) {
	maps.DeleteFunc(o, func(other string, _ Origin) bool {
		_, list, _ := strings.Cut(other, " of ")
		return strings.HasPrefix(other, key+".") || list == key || strings.HasPrefix(list, key+".")
	})
}

// of returns the origin of a key, or of the nearest key around it.
func (o Origins) of(key string) Origin {
	for {
		dot := strings.LastIndex(key, ".")
		if origin, ok := o[key]; ok || dot < 0 {
			return origin
		}
		key = key[:dot]
	}
}

// blame puts the file's name before an error that starts with a line.
func blame(file string, err error) error {
	if file == "" {
		return err
	}
	return fmt.Errorf("%s: %w", file, err)
}

// at returns an error that starts with its line.
func at(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", max(line, 1), fmt.Sprintf(format, args...))
}
