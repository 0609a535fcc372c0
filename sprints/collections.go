package sprints

import (
	"maps"
	"slices"
)

// plus appends without writing to memory that an earlier state can see.
func plus[T any](list []T, items ...T) []T {
	return append(slices.Clip(list), items...)
}

// with sets a key in a copy of the map.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	copied := make(map[K]V, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}

// orNil keeps an empty list equal to one that was stored and read again.
func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// where returns the items to keep in a new list, and leaves the old one as it is.
func where[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}
