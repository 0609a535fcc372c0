package rebase_test

import (
	"slices"
	"testing"
	"time"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/rebase"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// decide returns the state after the user has recorded the facts.
func decide(t *testing.T, state sprints.State, facts ...sprints.Fact) sprints.State {
	t.Helper()
	for _, fact := range facts {
		var err error
		if state, err = state.Apply(sprints.Event{Time: state.Updated, Actor: sprints.User, Fact: fact}); err != nil {
			t.Fatal(err)
		}
	}
	return state
}

func TestRebaseCarriesOnlyWhatStillMeansTheSame(t *testing.T) {
	t.Parallel()
	type facts = []sprints.Fact
	var (
		now      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		opened   = sprints.Open(sprints.Params{ID: "sprint-1", Branch: "sprint-1", Base: "base"})
		pause    = sprints.Halted{Stop: sprints.Stop{Cause: sprints.CausePaused}}
		question = func(text string) sprints.Fact {
			return sprints.Blocked{Stop: sprints.Stop{Cause: sprints.CauseClarification, Role: roles.ProductOwner, Detail: text}}
		}
		answer = func(text string) sprints.Fact { return sprints.Answered{Choice: sprints.Explain, Text: text} }
		trust  = func(to phases.Trust, reason string) sprints.Fact {
			return sprints.TrustChanged{From: phases.TrustL4, To: to, Reason: reason, Forced: true}
		}
		budget = func(usd float64) sprints.Fact {
			return sprints.Reconfigured{Settings: config.Settings{Flags: config.Flags{Budget: config.Budget{USD: usd}}}}
		}
		tell = func(body string, replyTo messages.ID) sprints.Fact {
			return sprints.MessageSent{From: messages.TheUser, Draft: messages.Draft{To: messages.Party(roles.ProductOwner), Intent: messages.IntentInformation, Body: body, ReplyTo: replyTo}}
		}
		ask = func(body string) sprints.Fact {
			return sprints.MessageSent{From: messages.Party(roles.ProductOwner), Draft: messages.Draft{To: messages.TheUser, Intent: messages.IntentInformation, Body: body}}
		}
	)
	base := decide(t, sprints.State{}, opened, question("Which format?"))
	for name, c := range map[string]struct {
		ours, theirs       facts
		carried, conflicts int
	}{
		"an answer to the same question":    {facts{answer("CSV")}, facts{pause}, 1, 0},
		"an answer to a newer question":     {facts{answer("CSV")}, facts{answer("JSON"), question("Which file?")}, 0, 1},
		"an answer to a repeated question":  {facts{answer("CSV")}, facts{answer("JSON"), question("Which format?")}, 0, 1},
		"the same answer on both sides":     {facts{answer("CSV")}, facts{pause, answer("CSV")}, 0, 0},
		"the same trust for another reason": {facts{trust(phases.TrustL3, "Wary.")}, facts{trust(phases.TrustL3, "New.")}, 0, 0},
		"two levels of trust":               {facts{trust(phases.TrustL3, "")}, facts{trust(phases.TrustL2, "")}, 0, 1},
		"a budget":                          {facts{budget(5)}, facts{pause}, 1, 0},
		"two budgets":                       {facts{budget(50)}, facts{budget(5)}, 0, 1},
		"an abort":                          {facts{sprints.Aborted{}}, facts{answer("JSON")}, 1, 0},
		"a message after an abort":          {facts{tell("Hurry.", 0)}, facts{sprints.Aborted{}}, 0, 1},
		"a reply whose number has moved":    {facts{ask("Now?"), tell("Yes.", 2)}, facts{ask("Delete it?")}, 1, 1},
	} {
		rebase := rebase.Onto(decide(t, base, c.ours...), decide(t, base, c.theirs...), now)
		if len(rebase.Carried) != c.carried || len(rebase.Conflicts) != c.conflicts || rebase.Unrelated || rebase.HasCalls {
			t.Errorf("%s: %+v", name, rebase)
		}
	}

	opened.Goal = "Another goal"
	result := rebase.Onto(decide(t, base, pause), decide(t, sprints.State{}, opened), now)
	if !result.Unrelated || len(result.Events) > 0 || !slices.ContainsFunc(result.Conflicts, func(c rebase.Conflict) bool { return c.Event.Fact == pause }) {
		t.Errorf("another sprint of the same name: %+v", result)
	}
}

// Whatever the user does next in a random sprint is carried over a notice that the other clone recorded.
func TestRebaseCarriesEveryKindOfDecision(t *testing.T) {
	t.Parallel()
	carried := map[string]bool{}
	for seed := range uint64(15) {
		events, err := sprinttest.Play(seed, sprinttest.Unbounded)
		if err != nil {
			t.Fatal(err)
		}
		var before sprints.State
		for _, event := range events {
			after, _ := before.Apply(event)
			switch event.Fact.(type) {
			case sprints.Answered, sprints.StoryCancelled, sprints.StoryReplanned, sprints.StoryRecalled, sprints.StoryResolved,
				sprints.StoryTaken, sprints.StoryHandedIn,
				sprints.Rerouted, sprints.SpecRebound, sprints.BacklogEdited, sprints.FeatureAdded, sprints.FeatureRemoved,
				sprints.TrustChanged, sprints.MessageHandled, sprints.StoriesReleased, sprints.Aborted:
				other := decide(t, before, sprints.Noticed{Text: "Elsewhere."})
				result := rebase.Onto(decide(t, before, event.Fact), other, event.Time)
				if _, err := other.Apply(result.Events...); err != nil || len(result.Carried) != 1 {
					t.Fatalf("seed %d, %s: %v, %v", seed, rebase.Command(event), result.Conflicts, err)
				}
				carried[event.Type()] = true
			}
			before = after
		}
	}
	if len(carried) < 10 {
		t.Errorf("the sprints reached only %v", carried)
	}
}
