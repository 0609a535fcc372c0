package steer

import (
	"context"
	"os"

	"github.com/scrum-cli/scrum/agents"
	"github.com/scrum-cli/scrum/ceremonies/internal/settings"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Reroute gives a seat another agent, model or effort from its next call on,
// once it is sure that this route can work.
func Reroute(ctx context.Context, repo *gitops.Repository, id sprints.ID, seat calls.Assignee, casting config.AgentChoice, reason string) (sprints.State, error) {
	return changePlan(ctx, repo, id, onLane(&seat.Story, &reason), func(state sprints.State) (sprints.Fact, error) {
		rerouted := sprints.Rerouted{Assignee: seat, Casting: casting, Reason: reason}
		after, err := state.After(state.Undriven(rerouted)...)
		if err != nil {
			return nil, err
		}
		c, chosen := after.Config, after.Reroutes[seat]
		if err := settings.CheckReroutes(c, map[calls.Assignee]config.AgentChoice{seat: chosen}, repo.Root); err != nil {
			return nil, err
		}
		if c.Fleet.On() {
			return rerouted, nil // The agents are the workers'.
		}
		c.Roles = map[roles.Role]config.AgentChoice{seat.Role: chosen}
		route := c.RouteOf(seat.Role)
		return rerouted, agents.CheckVendor(ctx, route.Name, route.Agent, os.Environ())
	})
}
