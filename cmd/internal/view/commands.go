package view

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/estimate"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Commands formats the commands that act on one sprint. The zero value is for the sprint that they default to.
type Commands struct {
	// Project is the master plan that is being run, if any, and PlanBudget its budget in dollars.
	Project    sprints.ID
	PlanBudget float64

	// flag names the sprint, where that is needed.
	flag string
}

// CommandsFor finds out whether commands have to name the sprint.
func CommandsFor(ctx context.Context, repo *gitops.Repository, id sprints.ID) Commands {
	if usual, _ := inspect.Find(context.WithoutCancel(ctx), repo, ""); usual == id || id == "" {
		return Commands{}
	}
	return Commands{flag: " --sprint " + string(id)}
}

// Line formats any subcommand.
func (c Commands) Line(subcommand string) string { return "scrum " + subcommand + c.flag }

// Resume is the command that drives the sprint on, or its master plan.
func (c Commands) Resume() string {
	if c.Project != "" {
		return "scrum master-plan run " + string(c.Project)
	}
	return c.Line("resume")
}

func (c Commands) answer(story backlog.StoryID, choice sprints.Choice) string {
	command := c.Line("answer")
	if story != "" {
		command += " --story " + shell.Quote(string(story))
	}
	return command + " " + choice.Usage()
}

// HandIn is the command that hands in a story which the user took over.
func (c Commands) HandIn(story backlog.StoryID) string { return c.onLane("hand-in", story) }

func (c Commands) onLane(subcommand string, story backlog.StoryID) string {
	return c.Line("lane " + subcommand + " " + shell.Quote(string(story)))
}

// NextStep is a command that gets a sprint going again, and what it does.
type NextStep struct{ Command, Effect string }

// NextSteps lists the commands that resolve a stop, the usual one first.
func (c Commands) NextSteps(state sprints.State, stop sprints.Stop) []NextStep {
	switch {
	case stop.AtGate():
		return c.stepsPastGate(state)
	case stop.Cause == sprints.CauseDescope && state.Project == "":
		command := fmt.Sprintf("scrum master-plan roadmap-%s --from %s", state.ID.Short(), state.ID)
		return append(c.answersTo(stop), NextStep{command, "or plan the whole goal as several sprints"})
	case stop.Cause == sprints.CauseHookRefused:
		return []NextStep{{c.answer(stop.Story, sprints.Explain), "the text is the commit's message"}}
	case stop.Cause == sprints.CauseTakenOver:
		return append(c.stepsByHand(state, stop.Story), c.choicesOf(stop)...)
	case stop.Cause == sprints.CauseRecalled:
		replan := c.onLane("replan", stop.Story) + ` --criterion "<text>" --reason "<text>"`
		return append([]NextStep{{replan, "change it; it then starts over"}}, c.choicesOf(stop)...)
	case !stop.Halts():
		return c.answersTo(stop)
	}
	switch stop.Cause {
	case sprints.CauseApproval:
		return []NextStep{{c.Line("approve"), "allow this one move"}, {c.Line("edit"), "change the backlog first"}, {c.Line("trust") + " --to L4", "or any level that asks less often"}}
	case sprints.CauseAborted:
		return []NextStep{{c.Line("salvage"), "put its unlanded work on branches"}, {"scrum cleanup", "remove its worktrees"}}
	case sprints.CauseBaseRed:
		return []NextStep{{`scrum "<goal>"`, "once you have fixed and committed it"}, {`scrum --fix-base "<goal>"`, "make fixing it the first story"}}
	case sprints.CauseBudget:
		shortOfTokens := func(role roles.Role) bool { return state.Request(calls.Assignee{Role: role}).ShortOfTokens() }
		if slices.ContainsFunc(roles.All(), shortOfTokens) {
			return []NextStep{{fmt.Sprintf("%s --max-budget-tokens %d", c.Resume(), 2*max(state.Config.Budget.Tokens, state.Calls.Spent().Total().Tokens)), "or any higher total"}}
		}
		return []NextStep{{fmt.Sprintf("%s --max-budget-usd %.0f", c.Resume(), max(SuggestedBudget(state), 2*c.PlanBudget)), "or any other total"}}
	case sprints.CauseOutage:
		if state.ID == "" {
			return []NextStep{{`scrum "<goal>"`, "when the service is back"}}
		}
		return []NextStep{{c.Resume(), "when the service is back"}}
	case sprints.CausePhaseTimeout:
		return []NextStep{{c.Line("resume") + " --reload-config", "after raising timeouts.phase in " + config.Path}}
	case sprints.CauseBranchMoved:
		return []NextStep{{c.Line("resume") + " --restore", "put the branch back; what is on it is saved"}, {c.Line("resume") + " --adopt", "take the new commits through the checks and the audit"}}
	case sprints.CausePullNeedsUser:
		if state.Delivery.Fork != "" {
			return []NextStep{{fmt.Sprintf("scrum pr fix %d --allow-fork", state.Pull("").Number), "when that is resolved"}}
		}
		return []NextStep{{c.Resume(), "when that is resolved"}}
	case sprints.CausePullClosed:
		return []NextStep{{c.Resume(), "after you reopen it"}, {c.Line("resume") + " --pr=off", "close a sprint with its tag alone"}, {c.Line("abort"), "give it up"}}
	case sprints.CauseElsewhere:
		return []NextStep{{c.Resume(), "carry on from the remote's journal"}, {c.Line("sync") + " --theirs", "first, to give up what cannot be carried over"}}
	case sprints.CauseBranchCheckedOut:
		return []NextStep{{c.Resume(), "after `git switch <another branch>` or `git switch --detach` there"}}
	}
	if state.ID == "" {
		return nil
	}
	return []NextStep{{c.Resume(), "carry on"}}
}

func (c Commands) stepsByHand(state sprints.State, id backlog.StoryID) []NextStep {
	story := state.Story(id)
	if story == nil {
		return nil
	}
	steps := []NextStep{
		{"git switch " + shell.Quote(story.UserWork.Branch), "work on it there, and commit"},
		{c.HandIn(id), "have the branch checked, reviewed and landed"},
	}
	if rejection := story.Round().Rejection; rejection != nil && strings.Contains(rejection.Reason, "- DECLARE:") {
		steps = append(steps, NextStep{c.HandIn(id) + " --declare <path>", "the same, and ask to change that test or script"})
	}
	return steps
}

func (c Commands) stepsPastGate(state sprints.State) []NextStep {
	var steps []NextStep
	facts, err := sprints.AnswerFacts(state, sprints.Answered{Choice: sprints.Retry})
	if err == nil {
		_, err = state.After(facts...)
	}
	if err == nil {
		steps = append(steps, NextStep{c.answer("", sprints.Retry), "have the findings fixed; you can add guidance"})
	}
	if !state.Phase.After(phases.Design) {
		steps = append(steps, NextStep{c.Line("edit"), "fix the backlog yourself"})
	}
	return append(steps, NextStep{c.Line("resume") + " --reload-config", "after changing the threshold under gates: in " + config.Path})
}

// SuggestedBudget is a budget with room for a story to go back.
func SuggestedBudget(state sprints.State) float64 {
	return math.Ceil(max(estimate.Needs(state), state.Config.Budget.USD) * 1.25)
}

var effects = map[sprints.Choice]string{
	sprints.Explain: "the text goes into the next prompt",
	sprints.Retry:   "try again with a fresh set of attempts; you can add guidance",
	sprints.Accept:  "go on as it is; the auditor is told",
	sprints.Drop:    "cancel the story and what depends on it",
}

// Effect says what a kind of answer does to a stop.
func Effect(stop sprints.Stop, choice sprints.Choice) string {
	switch {
	case choice == sprints.Retry && stop.Cause == sprints.CauseRecalled:
		return "start it over as it is planned"
	case choice == sprints.Retry && stop.Cause == sprints.CauseTakenOver:
		return "give it back to the implementer, with what you committed"
	default:
		return effects[choice]
	}
}

func (c Commands) choicesOf(stop sprints.Stop) []NextStep {
	return immutable.Map(stop.Choices(), func(choice sprints.Choice) NextStep {
		return NextStep{c.answer(stop.Story, choice), Effect(stop, choice)}
	})
}

func (c Commands) answersTo(stop sprints.Stop) []NextStep {
	var steps []NextStep
	if !stop.Cause.NeedsAnswer() {
		steps = append(steps, NextStep{c.Resume(), "ask again"})
	}
	for _, choice := range stop.Choices() {
		if choice != sprints.Retry || stop.Cause.NeedsAnswer() {
			steps = append(steps, NextStep{c.answer(stop.Story, choice), effects[choice]})
		}
	}
	return steps
}
