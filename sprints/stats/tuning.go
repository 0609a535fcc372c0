package stats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Exhibit is one rework, with the sprint that it happened in.
type Exhibit struct {
	Sprint sprints.ID `json:"sprint"`
	Rework
}

func (e Exhibit) String() string { return text.OneLine(fmt.Sprintf("%s: %s", e.Sprint, e.Rework)) }

// Case returns the ways in which a role failed more than once, and the latest of those failures.
func (s Series) Case(role roles.Role) (candidates []Candidate, evidence []Exhibit) {
	candidates = slices.DeleteFunc(s.Candidates(), func(c Candidate) bool { return c.Role != role })
	for _, report := range s {
		for _, rework := range report.Reworks {
			if slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Role == rework.Role && c.Kind == rework.Kind }) {
				evidence = append(evidence, Exhibit{report.Sprint, rework})
			}
		}
	}
	return candidates, evidence[max(len(evidence)-maxItems, 0):]
}

// Meaning explains the kind, from mid-sentence on.
func (k ReworkKind) Meaning() string {
	return cmp.Or(map[ReworkKind]string{
		ReworkKind(pipeline.StepClaim): "its report was not an acceptable DONE",
		ReworkKind(pipeline.StepCheck): "the project's checks failed on its commit",
		ReworkKind(pipeline.StepProve): "its tests passed without its code, or it weakened a test",
		ReworkConflict:                 "stories whose designs named no file in common conflicted",
		ReworkNoVerdict:                "its reply lacked the closing line, or a list that was asked for",
		ReworkTimeout:                  "its call ran out of time",
		ReworkReturned:                 "what it wrote could not be run",
		ReworkUnclear:                  "a tech lead sent its criteria back",
		ReworkOverruled:                "it passed a story that the audit then failed",
	}[k], "the "+string(k)+" sent its work back")
}
