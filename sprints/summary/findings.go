package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

type finding struct {
	// severity is empty for a vote against the story.
	severity verdicts.Severity
	line     string
	// id is that of the carried work, if the finding is any.
	id string
}

// worstFirst puts a vote against a story before the findings that block nothing.
var worstFirst = []verdicts.Severity{verdicts.Critical, verdicts.High, "", verdicts.Medium, verdicts.Low}

func findings(s sprints.State) []string {
	var open []finding
	fixed := stats.FixedByRevision(s)
	for _, story := range s.Stories.Delivered() {
		for _, round := range story.Landings() {
			for _, found := range append(criticisms(s.ID, story.ID, round.Reviews), dissents(story.ID, round.Votes())...) {
				if !slices.Contains(open, found) && !slices.Contains(fixed, found.id) {
					open = append(open, found)
				}
			}
		}
	}
	slices.SortStableFunc(open, func(a, b finding) int {
		return slices.Index(worstFirst, a.severity) - slices.Index(worstFirst, b.severity)
	})
	return immutable.Map(open, func(f finding) string { return f.line })
}

func criticisms(sprint sprints.ID, story backlog.StoryID, reviews []pipeline.Review) []finding {
	var found []finding
	for _, review := range reviews {
		listed := review.Findings
		if len(listed) == 0 && review.Worst != "" {
			// Only its closing line has a severity, so its prose has the finding.
			listed = []verdicts.Finding{{Severity: review.Worst, Text: reason(review)}}
		}
		for _, f := range listed {
			found = append(found, finding{f.Severity, fmt.Sprintf("%s, %s: %s", story, f.Severity, text.ClipWords(f.Text, maxItem)), stats.FindingID(sprint, story, f)})
		}
	}
	return found
}

func dissents(story backlog.StoryID, votes []pipeline.Review) []finding {
	var found []finding
	for _, vote := range votes {
		if !vote.Passes() {
			found = append(found, finding{line: fmt.Sprintf("%s, a vote against on %s: %s", story, vote.Role.Aspect(), reason(vote))})
		}
	}
	return found
}

// reason is a review's report, without its closing line and its fences.
func reason(review pipeline.Review) string {
	lines := slices.DeleteFunc(strings.Split(review.Report, "\n"), func(line string) bool {
		return strings.Contains(line, "RESULT_") || strings.HasPrefix(strings.TrimSpace(line), "```")
	})
	return cmp.Or(text.ClipWords(strings.Join(lines, " "), maxItem), "it gave no reason")
}
