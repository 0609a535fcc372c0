package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
)

// baseQuestion returns what asks for a new sprint's base, or nil where nobody can be asked.
func (a *app) baseQuestion() func(context.Context, sprints.ID, string) bool {
	if !a.interactive {
		return nil
	}
	return a.askBase
}

func (a *app) askBase(ctx context.Context, unmerged sprints.ID, goal string) (onTop bool) {
	fmt.Fprintf(a.stderr, "%s has closed, and is not merged into this checkout: %s\n", unmerged, text.Clip(goal, 100))
	for {
		switch strings.ToLower(a.ask(ctx, fmt.Sprintf("Start from this checkout (c, or Enter), or on top of %s (s)? ", unmerged))) {
		case "", "c", "checkout":
			return false
		case "s", "sprint", string(unmerged):
			return true
		}
	}
}
