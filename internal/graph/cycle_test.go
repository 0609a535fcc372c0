package graph_test

import (
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/internal/graph"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

func TestCycle(t *testing.T) {
	type edges = map[backlog.StoryID][]backlog.StoryID
	for _, c := range []struct {
		needs edges
		want  string
	}{
		{edges{"a": {"b", "c"}, "b": {"d"}, "c": {"d"}}, "[]"},
		{edges{"a": {"x"}, "x": {"a"}}, "[]"},
		{edges{"c": {"c"}}, "[c c]"},
		{edges{"a": {"b"}, "b": {"c"}, "c": {"d"}, "d": {"b"}}, "[b c d b]"},
	} {
		asked := map[backlog.StoryID]bool{}
		got := graph.Cycle([]backlog.StoryID{"a", "b", "c", "d"}, func(id backlog.StoryID) []backlog.StoryID {
			if asked[id] {
				t.Errorf("%v: asked twice about %s", c.needs, id)
			}
			asked[id] = true
			return c.needs[id]
		})
		if fmt.Sprint(got) != c.want {
			t.Errorf("Cycle(%v) = %v, want %s", c.needs, got, c.want)
		}
	}
}
