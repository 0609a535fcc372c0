package sprints

import (
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/messages"
)

// subjectOf returns what a decision relies on or replaces, beyond what its own
// rules check. The rules would let an answer lift a newer question, or a route
// replace one that the user set in another clone, so a decision is carried over
// only where its subject is the same.
func (s State) subjectOf(decision Fact) any {
	switch f := decision.(type) {
	case Halted, Aborted, TrustChanged, SpecRebound, StoryAdded, StoriesReleased, IterationAsked:
		return nil
	case StoryCancelled:
		return s.storyOrZero(f.Story).Text
	case StoryReplanned:
		return s.storyOrZero(f.Spec.ID).Spec
	case StoryRecalled:
		return s.progressOf(f.Story)
	case StoryResolved:
		return s.progressOf(f.Story)
	case PullTakenOver:
		return s.progressOf(f.Story)
	case Answered:
		if f.Story == "" {
			answers := immutable.Filter(s.Decisions, func(d Decision) bool { return d.Story == "" })
			return []any{s.Block, len(answers)}
		}
		return s.progressOf(f.Story)
	case MessageSent:
		keyUsed := f.Letter.Key != "" && slices.ContainsFunc(s.Messages, func(m Message) bool { return m.Key == f.Letter.Key })
		return []any{s.letterOf(f.Letter.ReplyTo), keyUsed}
	case MessageHandled:
		return s.letterOf(f.Message)
	case Rerouted:
		return s.Reroutes[f.Assignee]
	case FeatureAdded:
		var features []string
		for _, id := range f.Stories {
			features = append(features, s.storyOrZero(id).Feature)
		}
		return features
	case FeatureRemoved:
		group, _ := s.Group(f.Name)
		var members []backlog.StoryID
		for _, story := range group.Stories {
			members = append(members, story.ID)
		}
		return members
	case Reconfigured:
		return s.Settings
	case DeliveryChosen:
		return s.Delivery
	default:
		// An approval, an edited backlog and any kind of decision that is not listed rest on the whole plan.
		plan := []any{s.Product, s.Backlog.Text}
		for _, story := range s.Stories {
			plan = append(plan, story.Spec, story.Design, story.Dropped)
		}
		return plan
	}
}

func (s State) storyOrZero(id backlog.StoryID) *Story {
	if story := s.Story(id); story != nil {
		return story
	}
	return &Story{}
}

// progressOf is what a story asks for, how far its work has come and what it waits for.
func (s State) progressOf(id backlog.StoryID) any {
	story := s.Story(id)
	if story == nil {
		return nil
	}
	answers := immutable.Filter(s.Decisions, func(d Decision) bool { return d.Story == id })
	return []any{story.Text, story.Step(), len(story.Rounds), story.Work(), story.Block, len(answers)}
}

// letterOf is who wrote what. Each clone numbers its own new messages, so a number alone may mean another.
func (s State) letterOf(id messages.ID) any {
	m, _ := s.Message(id)
	return []any{m.From, m.Draft}
}
