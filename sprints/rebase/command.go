package rebase

import (
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/sprints"
)

// Command names a decision of the user's by the command that records it.
func Command(e sprints.Event) string {
	var words []any
	switch f := e.Fact.(type) {
	case sprints.Halted:
		words = []any{"pause"}
	case sprints.Aborted:
		words = []any{"abort"}
	case sprints.TrustChanged:
		words = []any{"trust --to", f.To}
	case sprints.PhaseMoved:
		words = []any{"phase --to", f.To}
	case sprints.Answered:
		words = []any{"answer"}
		if f.Story != "" {
			words = append(words, "--story", f.Story)
		}
		if f.Choice != sprints.Explain {
			words = append(words, f.Choice.Usage())
		}
		if f.Text != "" {
			words = append(words, fmt.Sprintf("%.60q", f.Text))
		}
	case sprints.StoryAdded:
		words = []any{"lane add", f.Spec.ID}
	case sprints.StoryReplanned:
		words = []any{"lane replan", f.Spec.ID}
	case sprints.StoryCancelled:
		words = []any{"lane cancel", f.Story}
	case sprints.StoryRecalled:
		words = []any{"lane recall", f.Story}
	case sprints.StoryResolved:
		words = []any{"lane resolve", f.Story, "--to", f.To}
	case sprints.StoriesReleased:
		words = []any{"dispatch"}
	case sprints.PullTakenOver:
		words = []any{"reconcile-pr --pr", f.Number, "--story", f.Story}
	case sprints.MessageSent:
		words = []any{"send", fmt.Sprintf("%.60q", f.Letter.Body)}
	case sprints.MessageHandled:
		words = []any{"accept", f.Message}
		if f.Declined {
			words = []any{"decline", f.Message}
		}
	case sprints.Rerouted:
		words = []any{"reroute --role", f.Role}
	case sprints.SpecRebound:
		words = []any{"rebind-spec"}
	case sprints.FeatureAdded:
		words = []any{"feature add", f.Name}
	case sprints.FeatureRemoved:
		words = []any{"feature remove", f.Name}
	case sprints.BacklogEdited:
		words = []any{"edit"}
	case sprints.IterationAsked:
		words = []any{"iterate"}
	case sprints.Adopted:
		words = []any{"resume --adopt"}
	case sprints.Reconfigured:
		words = []any{"resume with new settings"}
	case sprints.DeliveryChosen:
		words = []any{"resume with --pr or --merge"}
	default:
		words = []any{e.Type()}
	}
	return strings.TrimSpace(fmt.Sprintln(words...))
}
