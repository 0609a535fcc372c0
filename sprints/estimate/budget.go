package estimate

import (
	"slices"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Needs is the budget that would see the sprint through. That can be more than
// its Forecast, because a call that turns out cheap has to reserve all the same.
func Needs(s sprints.State) float64 {
	reserved := s.Calls.Spent().Total()
	for _, assignee := range jobsAhead(s) {
		reserved = reserved.Plus(s.Budget().Likely(assignee.Role))
	}
	return max(reserved.USD, Forecast(s))
}

// Shortfall explains why a call of the role is not funded, and what budget the sprint needs.
func Shortfall(s sprints.State, role roles.Role) string {
	return s.Request(calls.Assignee{Role: role}).Shortfall(Needs(s))
}

// measurersAhead has a call for each phase that is still to be left through a judged gate.
func measurersAhead(s sprints.State) []roles.Role {
	var calls []roles.Role
	for _, phase := range phases.All() {
		judged := slices.ContainsFunc(s.Gates().Of(phase), func(gate gates.Gate) bool { return gate.Held && gate.Judged() })
		if judged && phase != phases.Iterate && !s.Phase.After(phase) {
			calls = append(calls, roles.GateMeasurer)
		}
	}
	return calls
}

// Room is how many stories of usual cost the budget has room for, and at least one.
func Room(s sprints.State) int {
	free := s.Budget().Left().USD - s.Budget().Likely(append(measurersAhead(s), roles.ProductOwner, roles.Auditor, roles.RetroWriter)...).USD
	room := roomInTokens(s)
	if needs := StoryNeeds(s); needs > 0 {
		room = min(room, free/needs)
	}
	return int(max(min(room, backlog.MaxStories), 1))
}

// StoryNeeds is what one more story would add to the sprint's Needs.
func StoryNeeds(s sprints.State) float64 {
	roles := s.CallsAhead(&sprints.Story{})
	return max(s.Budget().Likely(roles...).USD, expectedCost(s, jobsOn("", roles)).USD)
}

// roomInTokens is Room for the roles that a subscription covers.
func roomInTokens(s sprints.State) float64 {
	var perStory int64
	for _, role := range s.CallsAhead(&sprints.Story{}) {
		if s.Budget().FlatRate(role) {
			perStory += max(calls.TokensFor(role.Profile().UsualUSD), s.Budget().Likely(role).Tokens)
		}
	}
	if perStory == 0 {
		return backlog.MaxStories
	}
	return float64(s.Budget().Left().Tokens) / float64(perStory)
}
