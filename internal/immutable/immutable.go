// Package immutable changes slices and maps by copying, so that earlier states can share them.
package immutable

import (
	"cmp"
	"maps"
	"slices"
)

// Append appends without writing to memory that an earlier state can see.
func Append[T any](list []T, items ...T) []T {
	return append(slices.Clip(list), items...)
}

// Set sets a key in a copy of the map.
func Set[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	copied := make(map[K]V, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}

// OrNil keeps an empty list equal to one that was stored and read again.
func OrNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// Filter returns the items to keep in a new list, and leaves the old one as it is.
func Filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// OrEmpty returns a copy that is never nil, so that JSON shows [] and not null.
func OrEmpty[T any](list []T) []T { return append([]T{}, list...) }

// Map converts every item into a new list, which is nil if there are none.
func Map[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// Distinct returns a sorted copy without repeats, which is nil if there are no items.
func Distinct[T cmp.Ordered](list []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}
