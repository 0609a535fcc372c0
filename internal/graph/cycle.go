// Package graph finds cycles among dependencies.
package graph

import "slices"

// Cycle returns a cycle of dependencies among the ids, with its first id repeated at
// the end, or nil where there is none. A dependency that is not among ids is
// ignored. It asks for each id's dependencies at most once.
func Cycle[T ~string](ids []T, dependsOn func(T) []T) []T {
	unvisited := make(map[T]bool, len(ids))
	for _, id := range ids {
		unvisited[id] = true
	}
	var path []T
	onPath := map[T]bool{}

	var search func([]T) []T
	search = func(next []T) []T {
		for _, id := range next {
			if onPath[id] {
				return append(path[slices.Index(path, id):], id)
			}
			if !unvisited[id] {
				continue
			}
			unvisited[id] = false
			onPath[id] = true
			path = append(path, id)
			if cycle := search(dependsOn(id)); cycle != nil {
				return cycle
			}
			onPath[id] = false
			path = path[:len(path)-1]
		}
		return nil
	}
	return search(ids)
}
