package sprints

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// JournalFormat is the version of the journal's events.
const JournalFormat = 1

// Actor says who recorded an event.
type Actor string

// The actors.
const (
	Program Actor = "scrum"
	User    Actor = "user"
)

// Event is one line of a sprint's journal.
type Event struct {
	Time  time.Time
	Actor Actor
	Fact  Fact
}

// Fact is what an event says happened. Only this package defines facts.
type Fact interface {
	// apply changes s, or says which rule forbids it. What s points to is
	// shared with earlier states, so it is copied before it is changed.
	apply(s *State, at time.Time) error
}

// facts gives each fact its stored name.
var facts = map[string]Fact{
	"opened":           Opened{},
	"resumed":          Resumed{},
	"reconfigured":     Reconfigured{},
	"halted":           Halted{},
	"prepared":         Prepared{},
	"aborted":          Aborted{},
	"noticed":          Noticed{},
	"blocked":          Blocked{},
	"answered":         Answered{},
	"call-started":     CallStarted{},
	"call-finished":    CallFinished{},
	"checked":          Checked{},
	"backlog-accepted": BacklogAccepted{},
	"backlog-returned": BacklogReturned{},
	"designed":         Designed{},
	"design-returned":  DesignReturned{},
	"refinement-asked": RefinementAsked{},
	"planned":          Planned{},
	"round-opened":     RoundOpened{},
	"claimed":          Claimed{},
	"checks-passed":    ChecksPassed{},
	"changes-declared": ChangesDeclared{},
	"proved":           Proved{},
	"probed":           Probed{},
	"reviewed":         Reviewed{},
	"lean-voted":       LeanVoted{},
	"panel-ruled":      PanelRuled{},
	"sent-back":        SentBack{},
	"landed":           Landed{},
	"adopted":          Adopted{},
	"documented":       Documented{},
	"review-written":   ReviewWritten{},
	"audited":          Audited{},
	"retro-written":    RetroWritten{},
	"delivery-chosen":  DeliveryChosen{},
	"story-added":      StoryAdded{},
	"pull-pushed":      PullPushed{},
	"pull-opened":      PullOpened{},
	"pull-round-began": PullRoundBegan{},
	"pull-cleared":     PullCleared{},
	"pull-retired":     PullRetired{},
	"feedback-seen":    FeedbackSeen{},
	"feedback-triaged": FeedbackTriaged{},
	"feedback-settled": FeedbackSettled{},
	"phase-moved":      PhaseMoved{},
	"trust-changed":    TrustChanged{},
	"measuring-asked":  MeasuringAsked{},
	"gates-measured":   GatesMeasured{},
	"gates-previewed":  GatesPreviewed{},
	"iteration-asked":  IterationAsked{},
	"plan-returned":    PlanReturned{},
	"backlog-edited":   BacklogEdited{},
	"feature-added":    FeatureAdded{},
	"feature-removed":  FeatureRemoved{},
	"story-inherited":  StoryInherited{},
	"roadmap-written":  RoadmapWritten{},
	"story-replanned":  StoryReplanned{},
	"story-cancelled":  StoryCancelled{},
	"story-recalled":   StoryRecalled{},
	"story-resolved":   StoryResolved{},
	"pull-taken-over":  PullTakenOver{},
	"stories-released": StoriesReleased{},
	"rerouted":         Rerouted{},
	"spec-rebound":     SpecRebound{},
	"plan-updated":     PlanUpdated{},
	"report-filed":     ReportFiled{},
	"message-sent":     MessageSent{},
	"message-handled":  MessageHandled{},
	"consulted":        Consulted{},
	"sealed":           Sealed{},
	"closed":           Closed{},
}

var factNames = func() map[reflect.Type]string {
	names := make(map[reflect.Type]string, len(facts))
	for name, fact := range facts {
		names[reflect.TypeOf(fact)] = name
	}
	return names
}()

// Type is the name under which the event's fact is stored.
func (e Event) Type() string {
	return factNames[reflect.TypeOf(e.Fact)]
}

type storedEvent[Type any] struct {
	Format int       `json:"v"`
	Time   time.Time `json:"time"`
	Actor  Actor     `json:"actor"`
	Type   Type      `json:"type"`
	Data   any       `json:"data"`
}

// MarshalJSON writes the event as the journal stores it.
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedEvent[string]{JournalFormat, e.Time, e.Actor, e.Type(), e.Fact})
}

// factType readies a place for an event's data as soon as its type is read, so
// that the line is decoded in one pass.
type factType struct {
	name string
	fact reflect.Value
	data *any
	// late means that the data came first.
	late bool
}

func (t *factType) UnmarshalText(name []byte) error {
	if prototype, known := facts[string(name)]; known && t.name != string(name) {
		t.fact, t.late = reflect.New(reflect.TypeOf(prototype)), *t.data != nil
		*t.data = t.fact.Interface()
	} else if !known {
		t.fact = reflect.Value{}
	}
	t.name = string(name)
	return nil
}

// UnmarshalJSON reads a stored event, and refuses one from a newer release.
func (e *Event) UnmarshalJSON(data []byte) error {
	var stored storedEvent[factType]
	stored.Type.data = &stored.Data
	err := json.Unmarshal(data, &stored)
	if err == nil && stored.Type.late {
		err = json.Unmarshal(data, &stored)
	}
	switch known := stored.Type.fact.IsValid(); {
	case stored.Format > JournalFormat:
		return fmt.Errorf("journal format %d is newer than this release reads (%d): upgrade scrum", stored.Format, JournalFormat)
	case err != nil && known:
		return fmt.Errorf("event %s: %w", stored.Type.name, err)
	case err != nil:
		return err
	case !known || stored.Format < 1:
		return fmt.Errorf("no event of type %q in journal format %d", stored.Type.name, stored.Format)
	}
	*e = Event{Time: stored.Time, Actor: stored.Actor, Fact: stored.Type.fact.Elem().Interface().(Fact)}
	return nil
}
