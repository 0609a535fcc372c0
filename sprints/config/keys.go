package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// child returns the key of a setting within another, such as "budget.usd".
func child(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// entry returns the key of a list's element, counting from 1 as people do.
func entry(list string, index int) string {
	return fmt.Sprintf("entry %d of %s", index+1, list)
}

func under(key string) string {
	if key == "" {
		return ""
	}
	return " under " + show(key)
}

// show makes a key, which may hold a user's own names, fit on one line.
func show(key string) string {
	return strings.Trim(fmt.Sprintf("%.100q", key), `"`)
}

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

// Entry is one key with its value, such as "budget.usd" or "agents.deep".
type Entry struct {
	Key   string
	Value any
}

// Flatten lists the keys that have a value, each as small as a file can set by itself.
func Flatten(c Config) []Entry {
	return flatten("", reflect.ValueOf(c))
}

func flatten(key string, v reflect.Value) (entries []Entry) {
	if checks, ok := v.Interface().(Checks); ok {
		for _, check := range checks {
			entries = append(entries, Entry{child(key, check.Name), check.Command})
		}
		return entries
	}
	switch _, whole := v.Interface().(AgentChoice); {
	case v.Kind() == reflect.Struct && v.IsZero():
	case v.Kind() == reflect.Struct && !whole:
		names, fields := fieldsOf(v)
		for _, name := range names {
			entries = append(entries, flatten(child(key, name), fields[name])...)
		}
	case v.Kind() == reflect.Map:
		for name, value := range v.Seq2() {
			entries = append(entries, Entry{child(key, fmt.Sprint(name)), value.Interface()})
		}
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	case v.Kind() == reflect.Slice && v.Len() == 0:
	case !v.IsZero() || v.CanInt():
		entries = append(entries, Entry{key, v.Interface()})
	}
	return entries
}
