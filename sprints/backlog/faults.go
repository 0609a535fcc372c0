package backlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/graph"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// SpecAdvice follows the refusal of a plan that the user gave.
const SpecAdvice = "Or give the file to `scrum run --spec`, and the product owner converts it, whatever its format."

// maxID is in bytes. An id becomes part of the names of branches and files.
const maxID = 64

// Faults returns why a sprint cannot run a backlog, a sentence for each reason
// with its fix, or nothing if it can. That includes the lines that Parse could
// not read for certain. Landed are stories outside the backlog that it may depend on.
func (r Reading) Faults(landed ...StoryID) []string {
	faults := withoutCriteria(r.Stories)
	needs := map[StoryID][]StoryID{}
	var ids []StoryID
	for _, s := range r.Stories {
		ids = append(ids, s.ID)
		needs[s.ID] = slices.DeleteFunc(slices.Clone(s.DependsOn), func(id StoryID) bool { return id == s.ID })
	}
	folded := map[string]StoryID{}
	for _, s := range r.Stories {
		if twin, ok := folded[strings.ToUpper(string(s.ID))]; ok {
			faults = append(faults, fmt.Sprintf("%s and %s differ only in case, which some file systems ignore: rename one of them.", twin, s.ID))
		}
		folded[strings.ToUpper(string(s.ID))] = s.ID
		s.External = slices.DeleteFunc(slices.Clone(s.External), func(id StoryID) bool { return slices.Contains(landed, id) })
		faults = append(faults, storyFaults(s, needs, r.Dropped)...)
	}
	if cycle := graph.Cycle(ids, func(id StoryID) []StoryID { return needs[id] }); cycle != nil {
		faults = append(faults, fmt.Sprintf("The dependencies form a cycle, %s: remove one of them.", text.Join(cycle, " -> ")))
	}
	return append(faults, r.doubts...)
}

func withoutCriteria(stories []Spec) []string {
	lacking := immutable.Filter(stories, func(s Spec) bool { return len(s.Criteria) == 0 })
	if len(lacking) == 0 {
		return nil
	}
	format := `%s has no acceptance criteria: add at least one, as in "- %s1: what must be true".`
	if len(lacking) > 1 {
		format = `%s have no acceptance criteria: add at least one to each, as in "- %s1: what must be true".`
	}
	names := immutable.Map(lacking, func(s Spec) string { return s.ID.inSentence() })
	return []string{fmt.Sprintf(format, text.List(names), prefix(lacking[0].ID))}
}

func storyFaults(s Spec, live map[StoryID][]StoryID, dropped []StoryID) []string {
	var faults []string
	add := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if len(s.ID) > maxID || strings.HasSuffix(string(s.ID), ".lock") {
		add("%.80s cannot be part of a branch's name: give the story a short id such as US-1.", s.ID)
	}
	if i := slices.IndexFunc(s.Criteria, func(c Criterion) bool { return c.Text == "" }); i >= 0 {
		add("%s of %s has no text: say what must be true.", s.Criteria[i].ID, s.ID)
	}
	var unknown []StoryID
	for _, id := range slices.Concat(s.DependsOn, s.External) {
		switch _, known := live[id]; {
		case id == s.ID:
			add("%s depends on itself: remove that dependency.", s.ID.inSentence())
		case known:
		case slices.Contains(dropped, id):
			add("%s depends on %s, which is dropped: remove that dependency, or drop %[1]s too.", s.ID.inSentence(), id.inSentence())
		default:
			unknown = append(unknown, id)
		}
	}
	if unknown != nil {
		add("%s depends on %s, which the backlog does not have: add what is missing, or remove the dependency if that work is done.", s.ID.inSentence(), text.List(immutable.Map(unknown, StoryID.inSentence)))
	}
	return faults
}
