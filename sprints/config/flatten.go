package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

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
