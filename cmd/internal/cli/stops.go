package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/inspect"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/templates"
)

// maxDetailLines bounds how much of a stop's detail is printed. `status --json` has it all.
const maxDetailLines = 60

// commands spells the commands that act on one sprint.
type commands struct {
	// flag names the sprint, where it is not the one that commands default to.
	flag string
	// project is the master plan that is being run, if any, and planBudget its budget in dollars.
	project    sprints.ID
	planBudget float64
}

func commandsFor(ctx context.Context, repo *gitops.Repository, id sprints.ID) commands {
	if usual, _ := inspect.Find(context.WithoutCancel(ctx), repo, ""); usual == id || id == "" {
		return commands{}
	}
	return commands{flag: " --sprint " + string(id)}
}

func (c commands) resume() string {
	if c.project != "" {
		return "scrum master-plan run " + string(c.project)
	}
	return c.resumeSprint()
}

func (c commands) resumeSprint() string {
	return "scrum resume" + c.flag
}

var plainWord = regexp.MustCompile(`^[\w.-]+$`)

func (c commands) answer(story sprints.StoryID, choice sprints.Choice) string {
	command := "scrum answer" + c.flag
	if id := string(story); plainWord.MatchString(id) {
		command += " --story " + id
	} else if id != "" {
		command += " --story '" + strings.ReplaceAll(id, "'", `'\''`) + "'"
	}
	return command + " " + choice.Usage()
}

// way is a command that gets a sprint going again, and what it does.
type way struct{ command, effect string }

func waysOn(state sprints.State, stop sprints.Stop, c commands) []way {
	switch {
	case stop.AtGate():
		return waysPastGate(state, c)
	case stop.Cause == sprints.CauseDescope && state.Project == "":
		return append(answersTo(stop, c), way{fmt.Sprintf("scrum master-plan %s --from %s", projectFor(state.ID), state.ID), "or plan the whole goal as several sprints"})
	case !stop.Halts():
		return answersTo(stop, c)
	}
	switch stop.Cause {
	case sprints.CauseApproval:
		return []way{{"scrum approve" + c.flag, "allow this one move"}, {"scrum edit" + c.flag, "change the backlog first"}, {"scrum trust" + c.flag + " --to L4", "or any level that asks less often"}}
	case sprints.CauseAborted:
		return []way{{"scrum salvage" + c.flag, "put its unlanded work on branches"}, {"scrum cleanup", "remove its worktrees"}}
	case sprints.CauseBaseRed:
		return []way{{`scrum "<goal>"`, "once you have mended and committed it"}, {`scrum --fix-base "<goal>"`, "make mending it the first story"}}
	case sprints.CauseBudget:
		if state.ShortOfTokens() {
			return []way{{fmt.Sprintf("%s --max-budget-tokens %d", c.resume(), 2*max(state.Config.Budget.Tokens, state.Spent().Tokens)), "or any higher total"}}
		}
		return []way{{fmt.Sprintf("%s --max-budget-usd %.0f", c.resume(), max(ample(state), 2*c.planBudget)), "or any other total"}}
	case sprints.CausePhaseTimeout:
		return []way{{c.resumeSprint() + " --reload-config", "after raising timeouts.phase in " + sprints.ConfigPath}}
	case sprints.CauseBranchMoved:
		return []way{{c.resumeSprint() + " --restore", "put the branch back; what is on it is saved"}, {c.resumeSprint() + " --adopt", "take the new commits through the checks and the audit"}}
	case sprints.CausePullNeedsUser:
		if state.Delivery.Fork != "" {
			return []way{{fmt.Sprintf("scrum pr fix %d --allow-fork", state.Pull("").Number), "when that is seen to"}}
		}
		return []way{{c.resume(), "when that is seen to"}}
	case sprints.CausePullClosed:
		return []way{{c.resume(), "after you reopen it"}, {c.resumeSprint() + " --pr=off", "close a sprint with its tag alone"}, {"scrum abort" + c.flag, "give it up"}}
	case sprints.CauseElsewhere:
		return []way{{c.resume(), "carry on from the remote's journal"}, {"scrum sync" + c.flag + " --theirs", "first, if both clones have paid for calls"}}
	case sprints.CauseBranchCheckedOut:
		return []way{{c.resume(), "after `git switch <another branch>` or `git switch --detach` there"}}
	}
	if state.ID == "" {
		return nil
	}
	return []way{{c.resume(), "carry on"}}
}

// projectFor suggests the id of a master plan for a sprint's goal.
func projectFor(id sprints.ID) string { return "roadmap-" + id.Short() }

func waysPastGate(state sprints.State, c commands) []way {
	var ways []way
	facts, err := state.Answering(sprints.Answered{Choice: sprints.Retry})
	if err == nil {
		_, err = state.After(facts...)
	}
	if err == nil {
		ways = append(ways, way{c.answer("", sprints.Retry), "have the findings mended; you can add guidance"})
	}
	if !state.Phase.After(sprints.PhaseDesign) {
		ways = append(ways, way{"scrum edit" + c.flag, "mend the backlog yourself"})
	}
	return append(ways, way{c.resumeSprint() + " --reload-config", "after changing the threshold under gates: in " + sprints.ConfigPath})
}

// ample is a budget with room for a story to go back.
func ample(state sprints.State) float64 {
	return math.Ceil(max(state.Needs(), state.Config.Budget.USD) * 1.25)
}

var effects = map[sprints.Choice]string{
	sprints.Explain: "the text goes into the next prompt",
	sprints.Retry:   "try again with a fresh set of attempts; you can add guidance",
	sprints.Accept:  "go on as it is; the auditor is told",
	sprints.Drop:    "cancel the story and what depends on it",
}

func answersTo(stop sprints.Stop, c commands) []way {
	var ways []way
	if !stop.Cause.NeedsAnswer() {
		ways = append(ways, way{c.resume(), "ask afresh"})
	}
	for _, choice := range stop.Choices() {
		if choice != sprints.Retry || stop.Cause.NeedsAnswer() {
			ways = append(ways, way{c.answer(stop.Story, choice), effects[choice]})
		}
	}
	return ways
}

// printStops explains the stop that ended a driver, and every other question that waits.
func printStops(w io.Writer, state sprints.State, stop sprints.Stop, c commands) {
	if stop.Halts() {
		printStop(w, state, stop, c)
	}
	if state.Finished() {
		return
	}
	for _, question := range state.Questions() {
		printStop(w, state, question, c)
	}
	if stop.Cause.NeedsAnswer() || stop.Cause == sprints.CauseApproval {
		fmt.Fprintf(w, "\nThen: %s\n", c.resume())
	}
	if planned := len(state.Stories); planned > 0 && state.Purpose == sprints.ForSprint {
		fmt.Fprintf(w, "\nSo far: %d of %s landed on %s; %s.\n", len(state.Delivered()), templates.Count(planned, "story"), state.Branch, spending(state))
	} else if state.ID != "" {
		fmt.Fprintf(w, "\nSo far: %s.\n", spending(state))
	}
}

func printStop(w io.Writer, state sprints.State, stop sprints.Stop, c commands) {
	printQuestion(w, state, stop)
	ways := waysOn(state, stop, c)
	if len(ways) == 0 {
		return
	}
	if state.Finished() {
		fmt.Fprintln(w, "\nTo tidy up:")
	} else {
		fmt.Fprintln(w, "\nThe way on:")
	}
	table := newTable(w)
	for _, way := range ways {
		fmt.Fprintf(table, "  %s\t# %s\n", way.command, way.effect)
	}
	_ = table.Flush()
}

// closingLine is for the program, and only noise in a report that a stop quotes.
var closingLine = regexp.MustCompile(`\n+RESULT_[\w-]+=.*`)

func printQuestion(w io.Writer, state sprints.State, stop sprints.Stop) {
	who := cmp.Or(string(state.ID), "The sprint")
	if story := state.Story(stop.Story); story != nil {
		who = fmt.Sprintf("%s (%s)", story.ID, templates.Clip(story.Title, 60))
	}
	detail := cmp.Or(strings.TrimSpace(closingLine.ReplaceAllString(stop.Detail, "")), "No reason was given.")
	lines := strings.Split(detail, "\n")
	if cut := len(lines) - maxDetailLines; cut > 0 {
		lines = slices.Replace(lines, maxDetailLines/2, maxDetailLines/2+cut, fmt.Sprintf("[%d lines left out]", cut))
	}
	cause := string(stop.Cause)
	if stop.Role != "" && !stop.AtGate() {
		cause += fmt.Sprintf(" (%s)", stop.Role)
	}
	fmt.Fprintf(w, "\n%s stopped: %s\n\n%s", who, cause, indent(strings.Join(lines, "\n")))
	if stop.Cause == sprints.CauseApproval {
		printAtStake(w, state)
	}
}
