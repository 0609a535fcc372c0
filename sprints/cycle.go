package sprints

import "slices"

// Cycle returns a circle of dependencies among the stories, with its first id
// repeated at the end, or nil where there is none. A dependency that is not
// among ids is ignored. It asks for each story's dependencies at most once.
func Cycle(ids []StoryID, dependsOn func(StoryID) []StoryID) []StoryID {
	unvisited := make(map[StoryID]bool, len(ids))
	for _, id := range ids {
		unvisited[id] = true
	}
	var path []StoryID
	onPath := map[StoryID]bool{}

	var search func([]StoryID) []StoryID
	search = func(next []StoryID) []StoryID {
		for _, id := range next {
			if onPath[id] {
				return append(path[slices.Index(path, id):], id)
			}
			if !unvisited[id] {
				continue
			}
			unvisited[id], onPath[id], path = false, true, append(path, id)
			if cycle := search(dependsOn(id)); cycle != nil {
				return cycle
			}
			onPath[id], path = false, path[:len(path)-1]
		}
		return nil
	}
	return search(ids)
}
