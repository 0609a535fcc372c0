package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/messages"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roadmap"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/templates"
)

// Progress turns a journal's events into log lines. It must be given every event once, in order.
type Progress struct {
	// calls says who made each running call, which its last event does not.
	calls map[calls.ID]sprints.CallStarted
}

// LogLines returns an event's lines, if it is worth any.
func (p *Progress) LogLines(event sprints.Event, state sprints.State) (lines []LogLine) {
	story, text := p.Describe(event.Fact, state)
	for line := range strings.Lines(text) {
		lines = append(lines, LogLine{event.Time, story, templates.Line(line)})
	}
	return lines
}

// PlanLogLines is LogLines for a master plan's journal.
func (p *Progress) PlanLogLines(event sprints.Event, plan roadmap.State) []LogLine {
	var line string
	switch f := event.Fact.(type) {
	case sprints.Opened:
		line = fmt.Sprintf("opened %s, with a budget of %s", plan.ID, plan.Budget().Cap())
	case sprints.Resumed:
		line = fmt.Sprintf("resumed %s in planning", plan.ID)
	case sprints.Reconfigured:
		line = "new settings, with a budget of " + plan.Budget().Cap()
	case sprints.RoadmapWritten:
		line = "roadmap: " + text.Count(len(f.Roadmap.Sprints), "sprint")
	case sprints.MessageSent:
		sent := immutable.Filter(plan.Events(), func(e sprints.Event) bool {
			_, is := e.Fact.(sprints.MessageSent)
			return is
		})
		line = describeMessage(sprints.Message{ID: messages.ID(len(sent)), From: f.From, Draft: f.Draft})
	default:
		// The lines of calls and stops read no state.
		return p.LogLines(event, sprints.State{})
	}
	return []LogLine{{Time: event.Time, Text: line}}
}

// Describe returns the story that a fact is about, and what to say of it, if anything.
func (p *Progress) Describe(fact sprints.Fact, state sprints.State) (backlog.StoryID, string) {
	switch f := fact.(type) {
	case sprints.CallStarted:
		if p.calls == nil {
			p.calls = map[calls.ID]sprints.CallStarted{}
		}
		p.calls[f.ID] = f
		if f.Nudge {
			return f.Story, fmt.Sprintf("%s asked again for its verdict", f.Role)
		}
		if f.Detour != "" {
			return f.Story, fmt.Sprintf("%s started on %s (%s)", f.Role, strings.TrimSpace(f.Agent+" "+f.Model), f.Detour)
		}
		return f.Story, fmt.Sprintf("%s started", f.Role)
	case sprints.CallFinished:
		call := p.calls[f.ID]
		delete(p.calls, f.ID)
		return call.Story, describeCall(cmp.Or(string(call.Role), "call "+string(f.ID)), f.Result)
	case sprints.Blocked:
		return f.Stop.Story, fmt.Sprintf("blocked (%s): %s", f.Stop.Cause, headline(f.Stop.Detail))
	case sprints.Answered:
		return f.Story, describeAnswer(f)
	}
	if story, text := describeReplan(fact, state); text != "" {
		return story, text
	}
	if story, text := describePull(fact, state); text != "" {
		return story, text
	}
	if story, text := describeLane(fact, state); story != "" {
		return story, text
	}
	return "", cmp.Or(describeControl(fact, state), describeSprint(fact, state))
}

// headline is a reason's first line, with the list that the line announces.
func headline(reason string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(reason), "\n")
	if !strings.HasSuffix(first, ":") {
		return first
	}
	list, _, _ := strings.Cut(strings.TrimSpace(rest), "\n\n")
	return first + " " + text.Clip(strings.ReplaceAll(strings.TrimPrefix(list, "- "), "\n- ", ", "), 100)
}

func describeCall(who string, result calls.Result) string {
	var text string
	switch result.Outcome {
	case calls.Replied:
		text = fmt.Sprintf("%s finished in %s", who, result.Elapsed)
	case calls.RateLimited:
		text = fmt.Sprintf("%s is rate-limited: every call to its agent waits until %s", who, When(result.RetryAt))
	case calls.PlanUsedUp:
		text = fmt.Sprintf("%s has used up its plan: its agent gets no call until %s", who, When(result.RetryAt))
	case calls.Outage:
		text = fmt.Sprintf("%s cannot reach its model: every call to its agent waits until %s (%s)", who, When(result.RetryAt), templates.Line(result.Detail))
	case calls.SetupOutage:
		text = who + " could not start"
	case calls.Interrupted:
		text = who + " was cut off"
	default:
		text = fmt.Sprintf("%s %s: %s", who, result.Outcome, templates.Line(result.Detail))
	}
	if spend := (calls.Spend{}).Add(calls.Reply{Usage: result.Usage}); spend.USD > 0 || spend.HasEstimate() {
		text += fmt.Sprintf(" (%s)", spend)
	}
	if result.Draft != "" {
		text += fmt.Sprintf("\n%s left uncommitted changes, saved as %s", who, result.Draft.Short())
	}
	for _, refused := range result.Refused {
		text += fmt.Sprintf("\n%s was refused a tool call: %s", who, templates.Line(refused))
	}
	for _, note := range result.Notes {
		text += "\n" + templates.Line(note)
	}
	return text
}

func describeAnswer(answer sprints.Answered) string {
	if answer.Choice == sprints.Explain {
		return "the user answered: " + text.Clip(answer.Text, 120)
	}
	return strings.TrimSuffix(fmt.Sprintf("the user chose to %s: %s", answer.Choice, text.Clip(answer.Text, 120)), ": ")
}

func describeLane(fact sprints.Fact, state sprints.State) (backlog.StoryID, string) {
	switch f := fact.(type) {
	case sprints.Designed:
		return f.Story, "designed: " + cmp.Or(text.Clip(strings.Join(f.Design.Files, ", "), 120), "it names no files, so it will run alone")
	case sprints.DesignReturned:
		return f.Story, "design returned: " + f.Fault
	case sprints.RefinementAsked:
		return f.Story, "its criteria go back to the product owner"
	case sprints.RoundOpened:
		if story := state.Story(f.Story); story.Round().ByUser {
			return f.Story, "the user's commit is judged: " + templates.Line(story.Title)
		} else if story.CatchingUp() && !story.Dropped {
			return f.Story, "merges what landed first, at no attempt: " + templates.Line(story.Title)
		} else if !story.Dropped {
			return f.Story, fmt.Sprintf("attempt %d: %s", story.Attempts()+1, templates.Line(story.Title))
		}
		return f.Story, "dropped, so its work is taken off the branch"
	case sprints.Claimed:
		return f.Story, fmt.Sprintf("handed in %s as %s", f.Claim.Commit.Short(), f.Claim.Verdict)
	case sprints.Checked:
		return f.Story, describeChecks(f.Results)
	case sprints.ChangesDeclared:
		if len(f.Declaration.Granted) == 0 {
			return f.Story, "the tech lead refuses its request to change existing tests"
		}
		return f.Story, "the tech lead lets it change " + strings.Join(f.Declaration.Granted, ", ")
	case sprints.Proved:
		if f.Proof.Refusal != "" {
			return f.Story, ""
		}
		return f.Story, describeProof(f.Proof, state.Story(f.Story).Round())
	case sprints.Retested:
		return f.Story, strings.Join(immutable.Map(f.Runs, describeRetest), "\n")
	case sprints.Probed:
		return f.Story, "probe: " + templates.Line(f.Probe.Describe())
	case sprints.Reviewed:
		return f.Story, describeReview(f.Review)
	case sprints.LeanVoted:
		var lines []string
		for _, vote := range f.Votes {
			vote.By = roles.LeanPanel
			lines = append(lines, describeReview(vote))
		}
		return f.Story, strings.Join(lines, "\n")
	case sprints.PanelRuled:
		if state.Story(f.Story).Round().PanelHasSeriousFinding() {
			return f.Story, "panel: FAIL, since a serious finding is never outvoted"
		}
		return f.Story, fmt.Sprintf("panel: %s, with %s of its confidence for the story", f.Tally.Verdict, f.Tally.Share())
	case sprints.SentBack:
		return f.Story, "sent back: " + headline(f.Reason)
	case sprints.Landed:
		return f.Story, fmt.Sprintf("landed as %s", f.Commit.Short())
	default:
		return "", ""
	}
}

func describeChecks(results pipeline.CheckResults) string {
	return "checks: " + text.List(immutable.Map(results, func(result pipeline.CheckResult) string {
		return result.Name + " " + describeCheck(result)
	}))
}

func describeCheck(result pipeline.CheckResult) string {
	switch {
	case result.Exit != 0:
		return "FAILED"
	case result.FlakeCause == pipeline.Collision:
		return "passed alone, after colliding with another run (checks now take turns)"
	case result.Flaky:
		return "passed on a retry (flaky)"
	case result.KnownFailures > 0:
		return "passed but for " + text.Count(result.KnownFailures, "known failure")
	default:
		return "passed"
	}
}

func describeSprint(fact sprints.Fact, state sprints.State) string {
	switch f := fact.(type) {
	case sprints.Opened:
		if !f.IsSprint() {
			return fmt.Sprintf("opened %s, with a budget of %s", f.ID, state.Budget().Cap())
		}
		return fmt.Sprintf("opened %s on the branch %s, with a budget of %s", f.ID, f.Branch, state.Budget().Cap())
	case sprints.Resumed:
		return fmt.Sprintf("resumed %s in %s", state.ID, state.Ceremony())
	case sprints.Reconfigured:
		return fmt.Sprintf("new settings, with a budget of %s", state.Budget().Cap())
	case sprints.CallRecounted:
		return fmt.Sprintf("a worker reported late on %s, and the sprint has now spent %s", f.ID, state.Calls.Spent())
	case sprints.Checked:
		return describeChecks(f.Results)
	case sprints.Halted:
		return fmt.Sprintf("stopping (%s): nothing new starts", f.Stop.Cause)
	case sprints.Aborted:
		return "aborted: " + templates.Line(f.Reason)
	case sprints.SetupDelayed:
		return Outage(calls.OutageWait{Detail: f.Detail, RetryAt: f.RetryAt})
	case sprints.Noticed:
		return f.Text
	case sprints.BacklogAccepted:
		return "backlog: " + text.Count(len(f.Backlog.Stories), "story")
	case sprints.BacklogReturned:
		return "backlog returned to the product owner: " + strings.Join(f.Faults, " ")
	case sprints.Planned:
		return "planned in " + text.Count(len(state.Stories.Waves()), "wave")
	case sprints.Adopted:
		return fmt.Sprintf("adopted %s as %s", cmp.Or(f.Origin, f.Work.Short()), f.Commit.Short())
	case sprints.UpdateAsked:
		return "the user asked for a check against the base"
	case sprints.BaseChecked:
		return describeBaseCheck(f)
	case sprints.ReviewWritten:
		gaps := 0
		for _, story := range state.Stories.Delivered() {
			gaps += len(stats.Gaps(story))
		}
		return fmt.Sprintf("review: Definition of Done written, with %s for the auditor", text.Count(gaps, "gap"))
	case sprints.Audited:
		if f.Audit.SignOff != nil {
			return fmt.Sprintf("audit: %s; the product owner ruled %s on its scope creep", f.Audit.Verdict, f.Audit.SignOff.Verdict)
		}
		return fmt.Sprintf("audit: %s", f.Audit.Verdict)
	case sprints.RetroWritten:
		if f.Gap != "" {
			return "retro: figures only. " + templates.Line(f.Gap)
		}
		return "retro: " + text.Count(len(f.Lessons), "lesson")
	case sprints.Closed:
		if !state.IsSprint() {
			return "closed"
		}
		return "closed, and tagged " + state.Tag().Name
	default:
		return ""
	}
}

// describeBaseCheck says nothing of a base that has not moved.
func describeBaseCheck(f sprints.BaseChecked) string {
	if f.Check.Outcome == sprints.BaseCurrent && !f.Check.Rewritten {
		return ""
	}
	line := "base: " + templates.Line(f.Check.String())
	if f.Spec != nil {
		line += fmt.Sprintf(" %s brings it in.", f.Spec.ID)
	}
	return line
}

// describeControl describes trust, gates and the user's own changes. It skips a move that needed no approval.
func describeControl(fact sprints.Fact, state sprints.State) string {
	switch f := fact.(type) {
	case sprints.PhaseMoved:
		if f.Approved || state.AllGates {
			return Move(f)
		}
	case sprints.TrustChanged:
		return fmt.Sprintf("the user set the trust to %s", f.To)
	case sprints.GatesMeasured:
		var parts []string
		for _, m := range f.Measurements {
			gate, _ := state.Gates().Named(m.Gate)
			if reading := gate.Read(m); !gate.Free() || reading.Stops() {
				parts = append(parts, strings.Replace(fmt.Sprintf("%s %s %s", m.Gate, reading.Shown(), reading.Result), " - ", " ", 1))
			}
		}
		if len(parts) > 0 {
			return "gates: " + strings.Join(parts, ", ")
		}
	case sprints.PlanReturned:
		return "the plan goes back to its authors, with the gate's findings"
	case sprints.BacklogEdited:
		return "the user edited the backlog: " + text.Count(len(f.Backlog.Stories), "story")
	}
	return ""
}

// Move says from where to where a sprint moved.
func Move(move sprints.PhaseMoved) string {
	text := fmt.Sprintf("moved from %s to %s", move.From, move.To)
	if move.Approved {
		text += ", with your approval"
	}
	return text
}

func describePull(fact sprints.Fact, state sprints.State) (backlog.StoryID, string) {
	switch f := fact.(type) {
	case sprints.PullOpened:
		return f.Story, "pull request: " + f.URL
	case sprints.PullPushed:
		return f.Story, fmt.Sprintf("#%d is at %s", state.Pull(f.Story).Number, f.Head.Short())
	case sprints.FeedbackSeen:
		var lines []string
		for _, item := range f.Items {
			lines = append(lines, fmt.Sprintf("%s, a %s from %s: %s", item.ID, item.Kind, templates.Line(item.From), text.Clip(item.Text, 80)))
		}
		return f.Story, strings.Join(lines, "\n")
	case sprints.FeedbackTriaged:
		return f.Story, strings.Join(immutable.Map(f.Items, describeTriage), "\n")
	case sprints.FeedbackSettled:
		return f.Story, f.Item + " is resolved"
	case sprints.PullCleared:
		return f.Story, fmt.Sprintf("#%d is %s. %s", state.Pull(f.Story).Number, f.Outcome, f.Note)
	case sprints.PullRetired:
		return f.Story, f.Merged
	default:
		return "", ""
	}
}

func describeTriage(triage sprints.Triage) string {
	switch reason := text.Clip(triage.Text, 100); {
	case triage.Story != "":
		return fmt.Sprintf("%s goes to %s: %s", triage.Item, triage.Story, reason)
	case reason != "":
		return fmt.Sprintf("%s needs no change: %s", triage.Item, reason)
	default:
		return triage.Item + " needs no answer"
	}
}

// describeReplan describes the user's changes to the plan, and messages.
func describeReplan(fact sprints.Fact, state sprints.State) (backlog.StoryID, string) {
	switch f := fact.(type) {
	case sprints.StoryAdded:
		if f.ByUser {
			return describeChange(state)
		}
		return f.Spec.ID, "new lane: " + f.Spec.Title
	case sprints.Revised:
		return f.Spec.ID, "the user asked for a revision: " + templates.Line(f.Spec.Title)
	case sprints.StoryReplanned, sprints.StoryCancelled, sprints.StoryRecalled, sprints.StoryResolved, sprints.StoryTaken, sprints.StoryHandedIn,
		sprints.Rerouted, sprints.SpecRebound:
		return describeChange(state)
	case sprints.StoriesReleased:
		return "", "the user released " + text.List(f.Stories)
	case sprints.ReportFiled:
		return f.Story, "its report has landed"
	case sprints.MessageSent:
		m := state.Messages[len(state.Messages)-1]
		return m.Story, describeMessage(m)
	}
	return "", ""
}

func describeMessage(m sprints.Message) string {
	return fmt.Sprintf("message %d, %s to %s: %s", m.ID, m.From, m.To, text.Clip(m.Body, 120))
}

func describeChange(state sprints.State) (backlog.StoryID, string) {
	change := state.Changes[len(state.Changes)-1]
	line := "the user " + change.String()
	if change.Reason != "" {
		line += ": " + text.Clip(change.Reason, 120)
	}
	return change.Story, line
}
