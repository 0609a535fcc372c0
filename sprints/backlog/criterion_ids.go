package backlog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/internal/lazy"
)

var (
	bareID     = lazy.Regexp(`^\d+[A-Z]?$`)
	lastNumber = lazy.Regexp(`\d+[a-z]?$`)
	usPrefix   = lazy.Regexp(`^(?i:US)[-_]?([\dA-Z])|^(?i:US)[-_](.)`)
)

// nameCriteria gives each story its criteria, with ids that are unique in the
// backlog. The author's id stays unless another story has it too. Otherwise it
// is AC-<story>.<n>, with the author's number where there is one.
func nameCriteria(stories []Spec, written [][]criterion) {
	uses := map[string]int{}
	for _, criteria := range written {
		for _, c := range criteria {
			uses[criterionKey(c.id)]++
		}
	}
	taken := map[string]bool{"": true}
	claim := func(c *Criterion, id string) {
		if c.ID == "" && !taken[criterionKey(id)] {
			c.ID, taken[criterionKey(id)] = CriterionID(id), true
		}
	}
	for i, criteria := range written {
		restarts := slices.ContainsFunc(criteria, func(c criterion) bool {
			return uses[criterionKey(c.id)] > 1 && bareID().MatchString(criterionKey(c.id))
		})
		stories[i].Criteria = make([]Criterion, len(criteria))
		for j, c := range criteria {
			stories[i].Criteria[j].Text = c.text()
			key := criterionKey(c.id)
			isOwn := strings.HasPrefix(key, criterionKey(prefix(stories[i].ID)))
			if isOwn || (uses[key] == 1 && (!restarts || !bareID().MatchString(key))) {
				claim(&stories[i].Criteria[j], c.id)
			}
		}
	}
	for i, criteria := range written {
		prefix, next := prefix(stories[i].ID), 1
		for j, c := range criteria {
			named := &stories[i].Criteria[j]
			if n := lastNumber().FindString(c.id); n != "" {
				claim(named, prefix+n)
			}
			for ; named.ID == ""; next++ {
				claim(named, prefix+strconv.Itoa(next))
			}
		}
	}
}

func prefix(story StoryID) string {
	return "AC-" + usPrefix().ReplaceAllString(string(story), "$1$2") + "."
}

// criterionKey is the same for the ids that a report's reader takes for one: AC-1, AC1 and ac-1.
func criterionKey(id string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(id), "AC"), "-_")
}
