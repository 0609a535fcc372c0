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
	// severity is empty for a vote against the story, and for a reproduction that was overruled.
	severity verdicts.Severity
	line     string
	// id is that of the carried work, if the finding is any.
	id string
}

// worstFirst puts a vote against a story before the findings that block nothing.
var worstFirst = []verdicts.Severity{verdicts.Critical, verdicts.High, "", verdicts.Medium, verdicts.Low}

// maxFinding leaves room in an item for who raised the finding.
const maxFinding = maxItem - 100

func findings(s sprints.State) []string {
	var open []finding
	fixed := stats.FixedByRevision(s)
	for _, story := range s.Stories.Delivered() {
		for _, round := range story.Landings() {
			for _, found := range append(criticisms(s.ID, story.ID, round.Results), dissents(story.ID, round.Votes())...) {
				if !slices.Contains(open, found) && !slices.Contains(fixed, found.id) {
					open = append(open, found)
				}
			}
		}
		open = append(open, overruled(story)...)
	}
	slices.SortStableFunc(open, func(a, b finding) int {
		return slices.Index(worstFirst, a.severity) - slices.Index(worstFirst, b.severity)
	})
	return immutable.Map(open, func(f finding) string { return f.line })
}

func criticisms(sprint sprints.ID, story backlog.StoryID, results pipeline.Results) []finding {
	listed := results.Findings()
	for _, review := range results.Reviews {
		if len(review.Findings) == 0 && review.Worst != "" {
			// Only its closing line has a severity, so its prose has the finding.
			listed = append(listed, verdicts.Finding{Severity: review.Worst, Text: reason(review), By: review.Author()})
		}
	}
	return immutable.Map(listed, func(f verdicts.Finding) finding {
		source := string(f.By)
		if f.Repro.Confirmed() {
			source += ", reproduced"
		}
		line := fmt.Sprintf("%s, %s: %s (%s)", story, f.Severity, text.ClipWords(f.Text, maxFinding), source)
		return finding{f.Severity, line, stats.FindingID(sprint, story, f)}
	})
}

// overruled lists the reproductions that still failed on work that their reviewer then passed.
func overruled(story *sprints.Story) []finding {
	var found []finding
	all, _ := story.Reproductions()
	for _, r := range all {
		if r.Overruled {
			line := fmt.Sprintf("%s, the %s passed it although this reproduction failed: %s, for the %s finding: %s",
				story.ID, r.By, text.Clip(r.Repro.Command, maxFinding/2), r.Severity, text.ClipWords(r.Text, maxFinding/2))
			found = append(found, finding{line: line})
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
