package sprints

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/scrum-cli/scrum/sprints/format"
)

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
	// apply changes s, and judges nothing. It fails only where the fact refers to
	// something that s lacks, or would make the dependencies circular. What s
	// points to is shared with earlier states, so it is copied before it is changed.
	apply(s *State, at time.Time) error
}

// conditional is a fact that can be recorded only in some states.
type conditional interface {
	// validate says which rule forbids the fact in s, which it must not change.
	validate(s *State) error
}

// facts maps each stored name to its fact. A name never changes.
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
	"call-recounted":   CallRecounted{},
	"setup-delayed":    SetupDelayed{},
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
	"retested":         Retested{},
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
	"recorded":         Recorded{},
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
	"story-taken":      StoryTaken{},
	"story-handed-in":  StoryHandedIn{},
	"pull-taken-over":  PullTakenOver{},
	"stories-released": StoriesReleased{},
	"rerouted":         Rerouted{},
	"spec-rebound":     SpecRebound{},
	"plan-updated":     PlanUpdated{},
	"report-filed":     ReportFiled{},
	"message-sent":     MessageSent{},
	"message-handled":  MessageHandled{},
	"consulted":        Consulted{},
	"revised":          Revised{},
	"update-asked":     UpdateAsked{},
	"base-checked":     BaseChecked{},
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
	if e.Type() == "" {
		return nil, fmt.Errorf("unknown fact type %T", e.Fact)
	}
	return json.Marshal(storedEvent[string]{format.Journal, e.Time, e.Actor, e.Type(), e.Fact})
}

// factSlot allocates an event's data as soon as its type is read, so that a line is
// decoded in one pass.
type factSlot struct {
	name string
	data *any
	// fact is a pointer that stays nil until data is decoded into it. It is
	// the zero Value for an unknown type.
	fact reflect.Value
}

func (s *factSlot) UnmarshalText(name []byte) error {
	if s.name == string(name) {
		return nil
	}
	s.name, s.fact = string(name), reflect.Value{}
	if prototype, known := facts[s.name]; known {
		place := reflect.New(reflect.PointerTo(reflect.TypeOf(prototype)))
		s.fact, *s.data = place.Elem(), place.Interface()
	}
	return nil
}

// UnmarshalJSON reads a stored event. A newer format gives a [*format.NewerError].
func (e *Event) UnmarshalJSON(line []byte) error {
	var stored storedEvent[factSlot]
	slot := &stored.Type
	slot.data = &stored.Data
	err := json.Unmarshal(line, &stored)
	known := slot.fact.IsValid()
	if err == nil && known && slot.fact.IsNil() {
		// The data may have come before the type.
		err = json.Unmarshal(line, &stored)
	}
	if err != nil {
		stored.Format = eventVersion(line)
	}
	switch {
	case stored.Format > format.Journal:
		return &format.NewerError{Format: "journal", Version: stored.Format, Newest: format.Journal}
	case err != nil && known:
		return fmt.Errorf("event %s: %w", slot.name, err)
	case err != nil:
		return err
	case stored.Format < 1 || slot.name == "":
		return fmt.Errorf("invalid event %.60q: it lacks a format or a type", line)
	case !known:
		return fmt.Errorf("unknown event type %.60q in journal format %d: upgrade scrum", slot.name, stored.Format)
	case slot.fact.IsNil():
		return fmt.Errorf("event %s has no data", slot.name)
	}
	*e = Event{Time: stored.Time, Actor: stored.Actor, Fact: upgrade(slot.fact.Elem().Interface().(Fact))}
	return nil
}

// eventVersion reads nothing but the version, since a newer format may have
// changed any other field's type. It is 0 where there is none.
func eventVersion(line []byte) int {
	var stated struct {
		Format int `json:"v"`
	}
	_ = json.Unmarshal(line, &stated)
	return stated.Format
}
