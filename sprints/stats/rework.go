package stats

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// ReworkKind is a way in which a role's work fell short. A story that went back
// has the kind of the Step that sent it, unless it conflicted or its merge failed the checks.
type ReworkKind string

// The kinds that are not steps.
const (
	ReworkConflict ReworkKind = "conflict"
	ReworkRedMerge ReworkKind = "red-merge"
	// ReworkNoVerdict is a reply that could not be used, and ReworkTimeout a call that ran out of time.
	ReworkNoVerdict ReworkKind = "no-verdict"
	ReworkTimeout   ReworkKind = "timed-out"
	// ReworkReturned is a backlog or a design that could not be run.
	ReworkReturned ReworkKind = "returned"
	// ReworkUnclear is a story whose criteria a tech lead sent back.
	ReworkUnclear ReworkKind = "unclear-criteria"
	// ReworkOverruled is a verifier's pass of a story that the audit then failed.
	ReworkOverruled ReworkKind = "overruled"
)

// Meaning explains the kind, from mid-sentence on.
func (k ReworkKind) Meaning() string {
	return cmp.Or(map[ReworkKind]string{
		ReworkKind(pipeline.StepClaim): "its report was not an acceptable DONE",
		ReworkKind(pipeline.StepCheck): "the project's checks failed on its commit",
		ReworkKind(pipeline.StepProve): "its tests passed without its code, or it weakened a test",
		ReworkKind(pipeline.StepRepro): "the reproduction of a finding still failed",
		ReworkConflict:                 "stories whose designs named no file in common conflicted",
		ReworkNoVerdict:                "its reply lacked the closing line, or a list that was asked for",
		ReworkTimeout:                  "its call ran out of time",
		ReworkReturned:                 "what it wrote could not be run",
		ReworkUnclear:                  "a tech lead sent its criteria back",
		ReworkOverruled:                "it passed a story that the audit then failed",
	}[k], "the "+string(k)+" sent its work back")
}

// Rework is one time that work had to be done again.
type Rework struct {
	// Role is empty where no role is to blame, as for a merge that turned red.
	Role  roles.Role      `json:"role,omitempty"`
	Kind  ReworkKind      `json:"kind"`
	Story backlog.StoryID `json:"story,omitempty"`
	// Round is set for a story that went back, and Call where one call is at fault.
	Round int      `json:"round,omitempty"`
	Call  calls.ID `json:"call,omitempty"`
	// Text is the start of the reason, on one line.
	Text string `json:"text"`
}

// Reopening reports whether the rework sent a story back to its implementer.
func (r Rework) Reopening() bool { return r.Round > 0 }

// String starts with where the evidence is.
func (r Rework) String() string {
	switch {
	case r.Call != "":
		return fmt.Sprintf("Call %s, %s: %s", r.Call, r.Kind, r.Text)
	case r.Reopening():
		return fmt.Sprintf("%s round %d, %s: %s", r.Story, r.Round, r.Kind, r.Text)
	default:
		return fmt.Sprintf("%s, %s: %s", calls.Assignee{Role: r.Role, Story: r.Story}, r.Kind, r.Text)
	}
}

// Gist is what a round went back for. A reviewer's reason is its whole report,
// whose point is seldom at the start.
func Gist(r sprints.Round, rejection pipeline.Rejection) string {
	var points []string
	for _, review := range r.Reviews {
		for _, finding := range review.Findings {
			if finding.Severity.Blocks() {
				points = append(points, string(finding.Severity)+": "+finding.Text)
			}
		}
		for _, ruling := range review.Rulings {
			if ruling.Fails() {
				points = append(points, ruling.String())
			}
		}
	}
	if len(points) > 0 {
		return text.Excerpt(strings.Join(points, " "))
	}
	if rejection.Complaint != "" {
		return text.Excerpt(rejection.Headline() + " " + rejection.Complaint)
	}
	return text.Excerpt(rejection.Reason)
}

// reworks lists what an event shows to have gone wrong.
func (t transition) reworks() []Rework {
	switch f := t.Fact.(type) {
	case sprints.SentBack:
		return reworkOf(f, t.before.Story(f.Story))
	case sprints.Answered:
		if story := t.after.Story(f.Story); f.Choice == sprints.Retry && story != nil && t.after.Decisions[len(t.after.Decisions)-1].Stop.Cause == sprints.CauseEscalated {
			return reworkOf(sprints.SentBack{Story: f.Story, Rejection: *story.Round().Rejection}, story)
		}
	case sprints.CallStarted:
		if f.Nudge {
			return unusableReply(t.before, f.Assignee)
		}
	case sprints.Blocked:
		if f.Stop.Cause == sprints.CauseNoVerdict {
			return unusableReply(t.before, calls.Assignee{Role: f.Stop.Role, Story: f.Stop.Story})
		}
	case sprints.CallFinished:
		if f.Result.Outcome == calls.TimedOut {
			call, _ := t.before.Calls.Find(f.ID)
			return []Rework{{Role: call.Role, Kind: ReworkTimeout, Story: call.Story, Call: f.ID, Text: text.Excerpt(f.Result.Detail)}}
		}
	case sprints.BacklogReturned:
		return []Rework{{Role: roles.ProductOwner, Kind: ReworkReturned, Text: text.Excerpt(strings.Join(f.Faults, " "))}}
	case sprints.DesignReturned:
		return []Rework{{Role: roles.TechLead, Kind: ReworkReturned, Story: f.Story, Text: text.Excerpt(f.Fault)}}
	case sprints.RefinementAsked:
		return []Rework{{Role: roles.ProductOwner, Kind: ReworkUnclear, Story: f.Story, Text: text.Excerpt(f.Request)}}
	}
	return nil
}

func reworkOf(f sprints.SentBack, story *sprints.Story) []Rework {
	rework := Rework{Role: roles.Implementer, Kind: ReworkKind(f.Step), Story: f.Story, Round: len(story.Rounds), Text: Gist(story.Round(), f.Rejection)}
	switch {
	case len(f.Conflicts) > 0:
		// Stories run side by side only where their designs name no file in common.
		rework.Role = roles.TechLead
		rework.Kind = ReworkConflict
		rework.Text = text.Excerpt("It conflicted in " + strings.Join(f.Conflicts, ", ") + ".")
	case f.Step == pipeline.StepLand:
		rework.Role, rework.Kind = "", ReworkRedMerge
	case f.Step == pipeline.StepSteer:
		return nil
	case story.Round().ByUser, f.Step == pipeline.StepPull, f.Step == pipeline.StepRevert:
		rework.Role = ""
	case f.Step == pipeline.StepAudit:
		return []Rework{rework, {Role: roles.Verifier, Kind: ReworkOverruled, Story: f.Story, Text: rework.Text}}
	}
	return []Rework{rework}
}

// unusableReply blames the assignee's last call, if that was a reply. A nudge that
// follows a failed nudge is about a reply that is counted already.
func unusableReply(s sprints.State, assignee calls.Assignee) []Rework {
	thread := s.Calls.Thread(assignee)
	if len(thread) == 0 || thread[len(thread)-1].Result.Outcome != calls.Replied {
		return nil
	}
	call, gist := thread[len(thread)-1], "The reply was empty."
	if report := strings.TrimSpace(call.Result.Report); report != "" {
		gist = text.Excerpt("The reply ended with: " + report[strings.LastIndexByte(report, '\n')+1:])
	}
	return []Rework{{Role: assignee.Role, Kind: ReworkNoVerdict, Story: assignee.Story, Call: call.ID, Text: gist}}
}

// Candidate is a role that failed in one way more than once, so that its prompt may be worth a change.
type Candidate struct {
	Role  roles.Role `json:"role"`
	Kind  ReworkKind `json:"kind"`
	Count int        `json:"count"`
}

func (c Candidate) String() string {
	return fmt.Sprintf("%s: %d failures of the kind %s", c.Role, c.Count, c.Kind)
}

// candidatesAmong finds the tuning candidates among reworks, the most frequent first.
func candidatesAmong(reworks []Rework) []Candidate {
	var all []Candidate
	for _, rework := range reworks {
		i := slices.IndexFunc(all, func(c Candidate) bool { return c.Role == rework.Role && c.Kind == rework.Kind })
		if i < 0 {
			i = len(all)
			all = append(all, Candidate{Role: rework.Role, Kind: rework.Kind})
		}
		all[i].Count++
	}
	all = slices.DeleteFunc(all, func(c Candidate) bool { return c.Role == "" || c.Count < 2 })
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(b.Count, a.Count) })
	return immutable.OrNil(all)
}

// CorrectionKind says how a person stepped in: with a Choice, or in one of these ways.
type CorrectionKind string

// The ways to step in besides an answer.
const (
	ByCommit CorrectionKind = "commit"
	ByReview CorrectionKind = "review"
	ByAbort  CorrectionKind = "abort"
)

// Correction is a time that a person corrected the sprint.
type Correction struct {
	Kind  CorrectionKind  `json:"kind"`
	Story backlog.StoryID `json:"story,omitempty"`
	// Cause and Question are those of the stop that an answer lifted.
	Cause    sprints.Cause `json:"cause,omitempty"`
	Question string        `json:"question,omitempty"`
	Text     string        `json:"text,omitempty"`
}

func (c Correction) String() string {
	text := cmp.Or(string(c.Story), "The sprint")
	if c.Cause != "" {
		text += ", at `" + string(c.Cause) + "`"
	}
	switch {
	case c.Kind == CorrectionKind(sprints.Explain):
		return fmt.Sprintf(`%s: "%s", in answer to "%s"`, text, c.Text, c.Question)
	case c.Text != "":
		return fmt.Sprintf(`%s: %s, "%s"`, text, c.Kind, c.Text)
	default:
		return fmt.Sprintf("%s: %s", text, c.Kind)
	}
}

func (t transition) corrections() []Correction {
	switch f := t.Fact.(type) {
	case sprints.Answered:
		stop := t.after.Decisions[len(t.after.Decisions)-1].Stop
		return []Correction{{Kind: CorrectionKind(f.Choice), Story: f.Story, Cause: stop.Cause, Question: text.Excerpt(stop.Detail), Text: text.Excerpt(f.Text)}}
	case sprints.Adopted:
		gist := fmt.Sprintf("Commits up to %s were adopted from %s.", f.Work.Short(), cmp.Or(f.Origin, "the sprint branch"))
		return []Correction{{Kind: ByCommit, Text: text.Excerpt(gist)}}
	case sprints.FeedbackSeen:
		var said []Correction
		for _, item := range f.Items {
			if item.Kind != sprints.FailedCheck {
				said = append(said, Correction{Kind: ByReview, Story: f.Story, Text: text.Excerpt(item.From + ": " + item.Text)})
			}
		}
		return said
	case sprints.Aborted:
		if t.Actor == sprints.User {
			return []Correction{{Kind: ByAbort, Text: text.Excerpt(f.Reason)}}
		}
	}
	return nil
}

// Failure is one failure of a check, a call or an agent's tool.
type Failure struct {
	// Where is the call, or the run of checks, in which it happened.
	Where string
	// What failed, such as a command, and Output is what it printed.
	What, Output string
}

const (
	maxRepeats = 10
	maxPlaces  = 4
)

// varying is what differs between two times that one thing goes wrong: ids, and numbers that stand alone.
var varying = regexp.MustCompile(`\b[0-9a-f]{7,}\b|\b\d+(?:\.\d+)?(?:ms|s)?\b`)

// Repeats groups failures by what they complain of, the most frequent first. Any
// number in one place count as one: an agent that runs a red test until it is
// green is only doing its work.
func Repeats(failures []Failure) []sprints.Repeat {
	var all []sprints.Repeat
	index, seen := map[string]int{}, map[[2]string]bool{}
	for _, failure := range failures {
		line, found := pipeline.Complaint(failure.Output)
		key := varying.ReplaceAllString(strings.ToLower(line), "#")
		if !found || len(strings.Fields(line)) < 3 {
			// "Exit code 1" and "FAIL" say nothing by themselves.
			key += "\x00" + failure.What
		}
		if seen[[2]string{key, failure.Where}] {
			continue
		}
		seen[[2]string{key, failure.Where}] = true
		if _, known := index[key]; !known {
			index[key] = len(all)
			all = append(all, sprints.Repeat{Text: text.Excerpt(strings.TrimSuffix(text.Clip(failure.What, 120)+": "+line, ": "))})
		}
		repeat := &all[index[key]]
		repeat.Count++
		if repeat.Count <= maxPlaces {
			repeat.Where = append(repeat.Where, failure.Where)
		}
	}
	all = slices.DeleteFunc(all, func(r sprints.Repeat) bool { return r.Count < 2 })
	slices.SortStableFunc(all, func(a, b sprints.Repeat) int { return cmp.Compare(b.Count, a.Count) })
	return immutable.OrNil(all[:min(len(all), maxRepeats)])
}

// failures lists the failures that an event records.
func (t transition) failures() []Failure {
	var all []Failure
	switch f := t.Fact.(type) {
	case sprints.Checked:
		if failure, failed := f.Results.Failure(); failed {
			where := strings.TrimSpace(string(f.Story) + " tree " + f.Product.Short())
			all = append(all, Failure{Where: where, What: "the check " + failure.Name, Output: failure.Output})
		}
	case sprints.CallFinished:
		if outcome := f.Result.Outcome; outcome != calls.Replied && outcome != calls.Interrupted {
			all = append(all, Failure{Where: string(f.ID), What: "a call ended as " + string(outcome), Output: f.Result.Detail})
		}
		for _, refused := range f.Result.Refused {
			all = append(all, Failure{Where: string(f.ID), What: "the agent's CLI did not allow", Output: refused})
		}
	}
	return all
}
