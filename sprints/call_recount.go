package sprints

import (
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
)

// CallRecounted replaces what a finished call's lost attempts consumed. A
// fleet's worker that was cut off can tell that only once it is back.
type CallRecounted struct {
	ID   calls.ID      `json:"id"`
	Lost []calls.Usage `json:"lost_usage"`
}

func (f CallRecounted) apply(s *State, _ time.Time) error {
	call, finished := s.finishedCall(f.ID)
	if !finished {
		return refuse("call %s has not finished", f.ID)
	}
	change := call.recounted(f.Lost)
	s.Spend = immutable.Set(s.Spend, call.Role, s.Spend[call.Role].Join(change))
	if s.Story(call.Story) != nil {
		story, _ := s.edit(call.Story)
		story.Spend = story.Spend.Join(change)
	}
	return nil
}

// Recounting returns the fact that prices and counts a call's lost attempts
// anew, or none if that would change nothing.
func (s State) Recounting(id calls.ID, lost []calls.Usage) []Fact {
	call, finished := s.finishedCall(id)
	lost = pricedLost(s.Config, call.CallStarted, lost)
	if !finished || s.Finished() || call.recounted(lost) == (calls.Spend{}) {
		return nil
	}
	return []Fact{CallRecounted{ID: id, Lost: lost}}
}

// recounted is what must be added to a spend that has the call, to have it with other lost attempts.
func (c Call) recounted(lost []calls.Usage) calls.Spend {
	reply := c.Result.Reply
	was := calls.Spend{}.Add(reply)
	reply.Lost = lost
	now := calls.Spend{}.Add(reply)
	return calls.Spend{Cost: now.Minus(was.Cost), Estimated: now.Estimated.Minus(was.Estimated), Unpriced: now.Unpriced - was.Unpriced}
}

// finishedCall returns a call as it is counted now. It searches the events,
// since a recount is too rare to have every state keep all calls.
func (s State) finishedCall(id calls.ID) (call Call, finished bool) {
	for _, event := range s.Events() {
		switch f := event.Fact.(type) {
		case CallStarted:
			if f.ID == id {
				call.CallStarted = f
			}
		case CallFinished:
			if f.ID == id {
				call.Result, finished = f.Result, true
			}
		case CallRecounted:
			if f.ID == id {
				call.Result.Lost = f.Lost
			}
		}
	}
	return call, finished
}
