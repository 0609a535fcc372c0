package sprints

import (
	"fmt"
	"strings"
)

// Command names a decision of the user's by the command that records it.
func (e Event) Command() string {
	var words []any
	switch f := e.Fact.(type) {
	case Halted:
		words = []any{"pause"}
	case Aborted:
		words = []any{"abort"}
	case TrustChanged:
		words = []any{"trust --to", f.To}
	case PhaseMoved:
		words = []any{"phase --to", f.To}
	case Answered:
		words = []any{"answer"}
		if f.Story != "" {
			words = append(words, "--story", f.Story)
		}
		if f.Choice != Explain {
			words = append(words, f.Choice.Usage())
		}
		if f.Text != "" {
			words = append(words, fmt.Sprintf("%.60q", f.Text))
		}
	case StoryAdded:
		words = []any{"lane add", f.Spec.ID}
	case StoryReplanned:
		words = []any{"lane replan", f.Spec.ID}
	case StoryCancelled:
		words = []any{"lane cancel", f.Story}
	case StoryRecalled:
		words = []any{"lane recall", f.Story}
	case StoryResolved:
		words = []any{"lane resolve", f.Story, "--to", f.To}
	case StoriesReleased:
		words = []any{"dispatch"}
	case PullTakenOver:
		words = []any{"reconcile-pr --pr", f.Number, "--story", f.Story}
	case MessageSent:
		words = []any{"send", fmt.Sprintf("%.60q", f.Letter.Body)}
	case MessageHandled:
		words = []any{"accept", f.Message}
		if f.Declined {
			words = []any{"decline", f.Message}
		}
	case Rerouted:
		words = []any{"reroute --role", f.Role}
	case SpecRebound:
		words = []any{"rebind-spec"}
	case FeatureAdded:
		words = []any{"feature add", f.Name}
	case FeatureRemoved:
		words = []any{"feature remove", f.Name}
	case BacklogEdited:
		words = []any{"edit"}
	case IterationAsked:
		words = []any{"iterate"}
	case Adopted:
		words = []any{"resume --adopt"}
	case Reconfigured:
		words = []any{"resume with new settings"}
	case DeliveryChosen:
		words = []any{"resume with --pr or --merge"}
	default:
		words = []any{e.Type()}
	}
	return strings.TrimSpace(fmt.Sprintln(words...))
}
