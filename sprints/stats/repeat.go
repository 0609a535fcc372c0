package stats

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/pipeline"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// Failure is one failure of a check, a call or an agent's tool.
type Failure struct {
	// Where is the call, or the run of checks, in which it happened.
	Where string
	// What failed, such as a command, and Output is what it printed.
	What, Output string
}

const (
	maxRepeats = 10
	maxPlaces  = 4
)

// varying is what differs between two times that one thing goes wrong: ids, and numbers that stand alone.
var varying = regexp.MustCompile(`\b[0-9a-f]{7,}\b|\b\d+(?:\.\d+)?(?:ms|s)?\b`)

// Repeats groups failures by what they complain of, the most frequent first. Any
// number in one place count as one: an agent that runs a red test until it is
// green is only doing its work.
func Repeats(failures []Failure) []sprints.Repeat {
	var all []sprints.Repeat
	index, seen := map[string]int{}, map[[2]string]bool{}
	for _, m := range failures {
		line, found := pipeline.Complaint(m.Output)
		key := varying.ReplaceAllString(strings.ToLower(line), "#")
		if !found || len(strings.Fields(line)) < 3 {
			// "Exit code 1" and "FAIL" say nothing by themselves.
			key += "\x00" + m.What
		}
		if seen[[2]string{key, m.Where}] {
			continue
		}
		seen[[2]string{key, m.Where}] = true
		if _, known := index[key]; !known {
			index[key], all = len(all), append(all, sprints.Repeat{Text: text.Excerpt(strings.TrimSuffix(text.Clip(m.What, 120)+": "+line, ": "))})
		}
		repeat := &all[index[key]]
		repeat.Count++
		if repeat.Count <= maxPlaces {
			repeat.Where = append(repeat.Where, m.Where)
		}
	}
	all = slices.DeleteFunc(all, func(r sprints.Repeat) bool { return r.Count < 2 })
	slices.SortStableFunc(all, func(a, b sprints.Repeat) int { return cmp.Compare(b.Count, a.Count) })
	return immutable.OrNil(all[:min(len(all), maxRepeats)])
}

// failures lists the failures that an event records.
func (t transition) failures() []Failure {
	var all []Failure
	switch f := t.Fact.(type) {
	case sprints.Checked:
		if failure, failed := f.Results.Failure(); failed {
			where := strings.TrimSpace(string(f.Story) + " tree " + f.Product.Short())
			all = append(all, Failure{Where: where, What: "the check " + failure.Name, Output: failure.Output})
		}
	case sprints.CallFinished:
		if outcome := f.Result.Outcome; outcome != calls.Replied && outcome != calls.Interrupted {
			all = append(all, Failure{Where: string(f.ID), What: "a call ended as " + string(outcome), Output: f.Result.Detail})
		}
		for _, refused := range f.Result.Refused {
			all = append(all, Failure{Where: string(f.ID), What: "the agent's CLI did not allow", Output: refused})
		}
	}
	return all
}
