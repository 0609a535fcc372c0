package view

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// maxPatch bounds what the board holds of one change.
const maxPatch = 1 << 20

// Diff returns a story's work, or with no story all that has landed.
func (s *Source) Diff(ctx context.Context, story backlog.StoryID) ([]Line, error) {
	s.mu.Lock()
	state := s.summary.State
	s.mu.Unlock()
	changes, err := inspect.Diff(ctx, s.repo, state, inspect.DiffOptions{Story: story, Limit: maxPatch})
	return DiffLines(changes), err
}

// DiffLines puts a comment before each change, which `git apply` passes over.
func DiffLines(changes []inspect.Change) []Line {
	var lines []Line
	for _, change := range changes {
		how := "not landed"
		if change.Landed {
			how = "landed"
		}
		lines = append(lines, Line{Faint, fmt.Sprintf("# %s..%s, %s", change.From.Short(), change.To.Short(), how)})
		inHunk := false
		for _, line := range Lines(Plain, "", change.Patch) {
			switch text := line.Text; {
			case strings.HasPrefix(text, "diff --git "):
				line.Tone, inHunk = Heading, false
			case strings.HasPrefix(text, "@@"):
				line.Tone, inHunk = Action, true
			case !inHunk && !strings.HasPrefix(text, " "):
				line.Tone = Faint
			case strings.HasPrefix(text, "+"):
				line.Tone = Good
			case strings.HasPrefix(text, "-"):
				line.Tone = Bad
			}
			lines = append(lines, line)
		}
		if change.Cut {
			lines = append(lines, Line{Faint, "# It is cut here: `scrum diff` prints it all."})
		}
	}
	return lines
}
