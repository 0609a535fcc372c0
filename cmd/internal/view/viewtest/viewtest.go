// Package viewtest gives tests the views of simulated sprints.
package viewtest

import (
	"iter"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/overview"
)

// HostileText is text that would control a terminal or a browser, and is wide.
const HostileText = "<blink>\x1b]2;title\x07\x1b[2J\u009b31m\u202e 日本語のとても長い題名 👩‍💻\r\n\tend"

// Moments yields about eight moments of each of so many sprints, the last included.
func Moments(t *testing.T, seeds uint64) iter.Seq[view.Sprint] {
	return func(yield func(view.Sprint) bool) {
		for seed := range seeds {
			events, err := sprinttest.Play(seed, sprinttest.Unbounded)
			var state sprints.State
			for i := 0; err == nil && i < len(events); i++ {
				state, err = state.Apply(events[i])
				if (len(events)-1-i)%(len(events)/8+1) == 0 && !yield(withHostileText(view.Show(overview.Of(state, i%3 > 0, time.Now()), view.Commands{}))) {
					return
				}
			}
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}

// withHostileText puts HostileText wherever a user's or an agent's text goes.
func withHostileText(s view.Sprint) view.Sprint {
	s.Title = HostileText
	s.Goal, s.Log = HostileText, []view.LogLine{{Story: HostileText, Text: HostileText}}
	for i, lane := range s.Lanes {
		s.Lanes[i].Title, s.Lanes[i].Doing = HostileText, HostileText
		for j := range lane.Agents {
			lane.Agents[j].Latest = HostileText
		}
	}
	for i := range s.Waits {
		s.Waits[i].Detail, s.Waits[i].NextSteps = HostileText, []view.NextStep{{Command: HostileText, Effect: HostileText}}
	}
	return s
}
