package sprints

import (
	"reflect"
	"time"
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

// A conditional fact can be recorded only in some states.
type conditional interface {
	// validate says which rule forbids the fact in s, which it must not change.
	validate(s *State) error
}

// facts gives each fact its stored name, which is kept for ever.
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
