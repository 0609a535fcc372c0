package sprints_test

import (
	"math"
	"testing"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/sprinttest"
)

// rounding is far below a cent.
const rounding = 1e-6

func TestBudgetHoldsWhenCallsKeepToTheirReservations(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 50, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		for i, state := range s.States {
			if over := state.Budget().Overshoot(); over != "" {
				t.Fatalf("state %d is %s", i, over)
			}
			// What was held back pays for the first audit, whatever the stories took.
			if state.Ceremony() == sprints.InAudit && state.Calls.Spend[roles.Auditor].Calls == 0 && len(state.Calls.Running) == 0 {
				if _, funded := state.Request(calls.Assignee{Role: roles.Auditor}).Fund(); !funded {
					t.Fatalf("state %d: %s", i, estimate.Shortfall(state, roles.Auditor))
				}
			}
		}
	})
}

func TestRunningCallsShareWhatRemains(t *testing.T) {
	t.Parallel()
	sprinttest.ForSprints(t, 50, sprinttest.WithinLimit, func(t *testing.T, s sprinttest.Sprint) {
		limits := map[calls.ID]float64{}
		for state, fact := range s.Steps() {
			if over := state.Budget().Overshoot(); over != "" {
				t.Fatalf("calls that kept to their limits are %s", over)
			}
			call, starts := fact.(sprints.CallStarted)
			if !starts {
				continue
			}
			limits[call.ID], _ = state.Request(calls.Assignee{Role: call.Role}).Fund()
			sum := limits[call.ID]
			for _, running := range state.Calls.Running {
				sum += limits[running.ID]
			}
			if remains := state.Config.Budget.USD - state.Calls.Spent().USD; sum > remains+rounding || limits[call.ID] < 0.10 {
				t.Fatalf("the %s may spend $%.2f, the %d calls together $%.2f, and $%.2f remains", call.Assignee, limits[call.ID], len(state.Calls.Running)+1, sum, remains)
			}
		}
	})
}

// A limit must not take the money that lets the other lanes start.
func TestLimitsLeaveRoomForEveryLane(t *testing.T) {
	t.Parallel()
	for usd, want := range map[float64]float64{21.30: 5, 1001.30: 250, 8.30: 3.5, 4.30: 3} {
		state := sprinttest.Planned(t, "A", "B", "C", "D")
		state.Config.Budget.USD = usd
		for _, id := range state.Dispatch(nil) {
			limit, funded := state.Request(calls.Assignee{Role: roles.Implementer}).Fund()
			if !funded || math.Abs(limit-want) > rounding {
				t.Errorf("with $%.2f, the implementer of %s gets $%.2f, want $%.2f", usd, id, limit, want)
			}
			state = sprinttest.Record(t, state, sprints.RoundOpened{Story: id}, sprints.CallStarted{ID: calls.ID(id), Assignee: calls.Assignee{Role: roles.Implementer, Story: id}})
		}
	}
}

func TestReservationsFollowRealCosts(t *testing.T) {
	t.Parallel()
	start := func(id backlog.StoryID) sprints.Fact {
		return sprints.CallStarted{ID: calls.ID(id), Assignee: calls.Assignee{Role: roles.Implementer, Story: id}}
	}
	state := sprinttest.Record(t, sprinttest.Planned(t, "A", "B", "C"), sprints.RoundOpened{Story: "A"}, sprints.RoundOpened{Story: "B"}, start("A"), start("B"))
	// After $6.30, a third call fits beside the running one only at the usual $2.
	if _, funded := sprinttest.Record(t, state, sprinttest.Finished("A", 6.30)).Request(calls.Assignee{Role: roles.Implementer}).Fund(); funded {
		t.Error("three implementers at $6.30 and $1.30 for the close were funded from $20")
	}
	if _, funded := sprinttest.Record(t, state, sprinttest.Finished("A", 6.20)).Request(calls.Assignee{Role: roles.Implementer}).Fund(); !funded {
		t.Error("three implementers at $6.20 and $1.30 for the close fit into $20")
	}
}

func TestUnpricedCallsCountTokens(t *testing.T) {
	t.Parallel()
	end := sprints.CallFinished{ID: "call"}
	end.Result.Usage = calls.Usage{InputTokens: 500_000, OutputTokens: 100_000, CacheReadTokens: 9_000_000}
	state := sprinttest.Record(t, sprinttest.Opened(t), sprints.CallStarted{ID: "call", Assignee: calls.Assignee{Role: roles.ProductOwner}}, end)
	if spent := state.Calls.Spent(); spent.Tokens != 600_000 || spent.String() != "unpriced" {
		t.Errorf("spent %d tokens, shown as %q", spent.Tokens, spent)
	}
	if _, funded := state.Request(calls.Assignee{Role: roles.ProductOwner}).Fund(); funded {
		t.Error("a second call of 600,000 tokens was funded from a million")
	}
}
