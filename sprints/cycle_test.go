package sprints_test

import (
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
)

func TestCycle(t *testing.T) {
	type graph = map[sprints.StoryID][]sprints.StoryID
	for _, c := range []struct {
		needs graph
		want  string
	}{
		{graph{"a": {"b", "c"}, "b": {"d"}, "c": {"d"}}, "[]"},
		{graph{"a": {"x"}, "x": {"a"}}, "[]"},
		{graph{"c": {"c"}}, "[c c]"},
		{graph{"a": {"b"}, "b": {"c"}, "c": {"d"}, "d": {"b"}}, "[b c d b]"},
	} {
		asked := map[sprints.StoryID]bool{}
		got := sprints.Cycle([]sprints.StoryID{"a", "b", "c", "d"}, func(id sprints.StoryID) []sprints.StoryID {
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
