// Package overview says how a sprint stands. The commands' text and JSON, the
// board and the page are all drawn from a [Sprint], or from its [Summary].
// What is slow to work out, such as the figures, is a method.
package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/stats"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// Summary is the part of a Sprint that a list shows.
type Summary struct {
	ID       sprints.ID       `json:"id"`
	Status   sprints.Status   `json:"state"`
	Ceremony sprints.Ceremony `json:"ceremony"`
	Phase    phases.Phase     `json:"phase"`
	Title    string           `json:"title"`
	Goal     string           `json:"goal"`
	Branch   string           `json:"branch"`
	// Tag names the close tag, once there is one.
	Tag   string           `json:"tag"`
	Audit verdicts.Verdict `json:"audit"`
	Cost

	// Driven means that a driver is alive, and Finished that the sprint is closed or aborted.
	Driven   bool `json:"-"`
	Finished bool `json:"-"`
	// Landed counts the stories that have landed and are still wanted.
	Landed int `json:"-"`
	// State is what all of this was read from.
	State sprints.State `json:"-"`
}

// Summarize reads a state, given whether a driver is alive.
func Summarize(s sprints.State, driven bool) Summary {
	summary := Summary{
		ID: s.ID, Status: s.Status(driven), Ceremony: s.Ceremony(), Phase: s.Phase, Title: s.Title(), Goal: s.Goal, Branch: s.Branch,
		Audit: s.Audit().Verdict, Cost: CostOf(s.Calls.Spent()),
		Driven: driven, Finished: s.Finished(), Landed: len(s.Stories.Delivered()), State: s,
	}
	if len(s.Tags) > 0 {
		summary.Tag = s.Tag().Name
	}
	return summary
}

// Cause is why an open sprint stands still, or else what it asks, or "".
func (s Summary) Cause() sprints.Cause {
	if stop := s.State.Standstill(); stop != nil && !s.Finished {
		return stop.Cause
	}
	if questions := s.State.Questions(); len(questions) > 0 && !s.Finished {
		return questions[0].Cause
	}
	return ""
}

// Report measures the sprint, for which it folds the journal again.
func (s Summary) Report() stats.Report { return stats.NewReport(s.State, s.Driven) }

// Cost is what some calls cost.
type Cost struct {
	CostUSD       float64 `json:"cost_usd"`
	EstimatedUSD  float64 `json:"estimated_cost_usd"`
	UnpricedCalls int     `json:"unpriced_calls"`

	Spend calls.Spend `json:"-"`
}

// CostOf returns the cost of a spend.
func CostOf(spend calls.Spend) Cost {
	return Cost{CostUSD: spend.USD, EstimatedUSD: spend.Estimated.USD, UnpricedCalls: spend.Unpriced, Spend: spend}
}

// Sprint is a sprint at one moment. Its JSON is that of `scrum status`.
type Sprint struct {
	Summary
	Name           string          `json:"name"`
	Trust          phases.Trust    `json:"trust"`
	Base           sprints.Hash    `json:"base"`
	Tip            sprints.Hash    `json:"tip"`
	PullRequest    string          `json:"pull_request"`
	BudgetUSD      float64         `json:"budget_usd"`
	UnpricedTokens int64           `json:"unpriced_tokens"`
	Stories        []Story         `json:"stories"`
	Features       []Feature       `json:"features"`
	Gates          []gates.Reading `json:"gates"`
	Iterations     int             `json:"iterations"`
	// Stops are the halt, and then the questions of an open sprint.
	Stops []sprints.Stop `json:"stops"`
	// Running leaves out the calls of a dead driver, which died with it.
	Running []Call `json:"running"`
	// RateLimits maps the agents that are waited for to the end of their limits.
	RateLimits map[string]time.Time `json:"rate_limited_until"`
	Outages    []calls.OutageWait   `json:"outages"`
	// Spec is nil where none is bound.
	Spec    *Spec            `json:"spec"`
	Changes []sprints.Change `json:"changes"`
	Notices []string         `json:"notices"`

	// Halt is the stop that lets nothing new start, or nil.
	Halt *sprints.Stop `json:"-"`
	// Pulls are the sprint's own pull request, and then those of its stories.
	Pulls []Pull `json:"-"`

	// Worktrees, BranchAt and the spec's Drift are not in the journal: whoever
	// reads the repository sets them. BranchAt is empty if the branch is gone.
	Worktrees []string     `json:"worktrees"`
	BranchAt  sprints.Hash `json:"-"`
}

// Spec is the document that governs a sprint.
type Spec struct {
	Path     string `json:"path"`
	Revision string `json:"revision"`
	// Drift says how its file differs from what is bound, if it does.
	Drift string `json:"drift"`
}

// Call is an agent call that is running.
type Call struct {
	calls.Assignee
	Agent string    `json:"agent"`
	Since time.Time `json:"since"`

	ID calls.ID `json:"-"`
	// For is how long it has run.
	For time.Duration `json:"-"`
}

// Pull is a pull request: a story's, or with no story the sprint's.
type Pull struct {
	Story  backlog.StoryID `json:"story"`
	Number int             `json:"number"`
	URL    string          `json:"url"`
	// Pushed is the head that the sprint last put there.
	Pushed  sprints.Hash        `json:"pushed"`
	Outcome sprints.PullOutcome `json:"outcome"`
	// Owed counts the feedback that has been taken up and not yet answered.
	Owed   int `json:"open_feedback"`
	Rounds int `json:"rounds"`
}

func pulls(s sprints.State) []Pull {
	var all []Pull
	for _, story := range append([]backlog.StoryID{""}, s.Stories.IDs()...) {
		if pull := s.Pull(story); pull.Number != 0 {
			all = append(all, Pull{
				Story: story, Number: pull.Number, URL: pull.URL, Pushed: pull.Pushed, Outcome: pull.Outcome,
				Owed: len(pull.Untriaged()) + len(pull.Unsettled()), Rounds: len(pull.Rounds),
			})
		}
	}
	return all
}

// Of reads a state at the given time, and given whether a driver is alive.
func Of(s sprints.State, driven bool, now time.Time) Sprint {
	sprint := Sprint{
		Summary: Summarize(s, driven), Name: s.Name, Trust: s.Trust, Base: s.Base, Tip: s.Tip, PullRequest: s.Pull("").URL,
		BudgetUSD: s.Config.Budget.USD, UnpricedTokens: s.Calls.Spent().Tokens,
		Stories: []Story{}, Features: Features(s), Gates: immutable.OrEmpty(s.Gates().Readings()), Iterations: s.Stories.Iterations(),
		Stops: []sprints.Stop{}, Running: []Call{}, RateLimits: map[string]time.Time{}, Outages: immutable.OrEmpty(s.Outages(now)),
		Changes: immutable.OrEmpty(s.Changes), Notices: immutable.OrEmpty(s.Notices), Halt: s.Stops.Halt(), Pulls: pulls(s),
	}
	if s.Binding.Revision != "" {
		sprint.Spec = &Spec{Path: s.Binding.Path, Revision: s.Binding.Revision}
	}
	if sprint.Halt != nil {
		sprint.Stops = append(sprint.Stops, *sprint.Halt)
	}
	if !s.Finished() {
		sprint.Stops = append(sprint.Stops, s.Questions()...)
		for agent, limit := range s.Calls.Limits {
			if limit.Until.After(now) && limit.Outage == "" {
				sprint.RateLimits[agent] = limit.Until
			}
		}
	}
	if driven {
		for _, call := range s.Calls.Running {
			sprint.Running = append(sprint.Running, Call{Assignee: call.Assignee, Agent: call.Agent, Since: call.Began, ID: call.ID, For: now.Sub(call.Began)})
		}
	}
	for _, story := range s.Stories {
		sprint.Stories = append(sprint.Stories, newStory(s, story, sprint.RunningOn(story.ID)))
	}
	return sprint
}

// RunningOn lists the calls that work on a story, or with none on the whole sprint.
func (s Sprint) RunningOn(story backlog.StoryID) Calls {
	return immutable.Filter(s.Running, func(call Call) bool { return call.Story == story })
}

// Calls prints as the roles at work, and for how long.
type Calls []Call

func (c Calls) String() string {
	parts := make([]string, len(c))
	for i, call := range c {
		parts[i] = fmt.Sprintf("%s (%s)", call.Role, call.For.Round(time.Second))
	}
	return text.List(parts)
}

// Feature is a named group of stories.
type Feature struct {
	Name    string            `json:"name"`
	Stories []backlog.StoryID `json:"stories"`
	Landed  int               `json:"landed"`
	// DataFlow is its S1 on the present product, or nil.
	DataFlow *float64 `json:"data_flow"`
}

// Features lists a sprint's features.
func Features(s sprints.State) []Feature {
	features := []Feature{}
	for _, group := range s.Groups() {
		feature := Feature{Name: group.Name, Stories: sprints.Stories(group.Stories).IDs(), DataFlow: s.Gates().DataFlow(group.Name).Value}
		feature.Landed, _ = group.Landed()
		features = append(features, feature)
	}
	return features
}

// Story is how one story stands.
type Story struct {
	ID         backlog.StoryID    `json:"id"`
	Title      string             `json:"title"`
	Kind       backlog.Kind       `json:"kind"`
	State      sprints.LaneState  `json:"state"`
	Output     string             `json:"output"`
	Completion sprints.Completion `json:"completion"`
	Step       pipeline.Step      `json:"step"`
	// Attempts counts the one under way too.
	Attempts int `json:"attempts"`
	// Commit is the story's own latest commit, and Landing the merge that landed it.
	Commit      sprints.Hash      `json:"commit"`
	Landing     sprints.Hash      `json:"landing"`
	PullRequest string            `json:"pull_request"`
	DependsOn   []backlog.StoryID `json:"depends_on"`
	WaitsFor    []backlog.StoryID `json:"waits_for"`
	// TakenTo is the user's branch, for a story that they took over and have not given back.
	TakenTo string `json:"taken_to,omitempty"`
	// ReviewReason says why it needs a deeper review than the configuration may ask for.
	ReviewReason string `json:"review_reason,omitempty"`
	// Reproductions are those of serious findings that their reviewers have yet to settle.
	Reproductions []pipeline.Reproduction `json:"reproductions,omitempty"`
	Cost

	// Doing says what it is at, or whom it waits for.
	Doing string `json:"-"`
	// Waiting means that Doing says whom it waits for.
	Waiting bool `json:"-"`
	// Track lists the steps of its latest round, from the implementer to the merge queue.
	Track []pipeline.Step `json:"-"`
	// Source has its criteria and its rounds.
	Source *sprints.Story `json:"-"`
}

func newStory(s sprints.State, source *sprints.Story, running Calls) Story {
	story := Story{
		ID: source.ID, Title: source.Title, Kind: source.Kind, State: s.Lane(source), Output: source.Output.String(),
		Completion: source.Completion(), Step: source.Step(), Attempts: source.Attempts(), PullRequest: s.Pull(source.ID).URL,
		DependsOn: immutable.OrEmpty(source.Dependencies()), WaitsFor: []backlog.StoryID{}, Cost: CostOf(source.Spend),
		TakenTo: source.UserWork.Branch, Track: source.Round().Pipeline.Track(), Source: source,
		ReviewReason: source.Depth.Reason, Reproductions: source.OpenReproductions(),
	}
	if !source.Round().Attempted && slices.ContainsFunc(running, func(call Call) bool { return call.Role == roles.Implementer }) {
		story.Attempts++
	}
	if source.Unfinished() {
		story.WaitsFor = immutable.OrEmpty(s.Awaited(source))
	}
	for _, round := range source.Rounds {
		if round.Claim != nil && round.Claim.Commit != round.Claim.Base && !round.Removal && !round.Recalled {
			story.Commit = round.Claim.Commit
		}
	}
	for _, round := range source.Landings() {
		story.Landing = round.Landing
	}
	story.Doing, story.Waiting = doing(s, story, running)
	return story
}

func doing(s sprints.State, story Story, running Calls) (_ string, waiting bool) {
	switch source := story.Source; {
	case s.Stops.Of(source.ID) != nil && s.Stops.Of(source.ID).Cause == sprints.CauseTakenOver:
		return fmt.Sprintf("waits for you (%s) on %s", sprints.CauseTakenOver, story.TakenTo), true
	case s.Stops.Of(source.ID) != nil:
		return fmt.Sprintf("waits for you (%s)", s.Stops.Of(source.ID).Cause), true
	case story.Completion == sprints.ByHand:
		return "resolved by hand", false
	case story.Completion == sprints.ByReport:
		return "its report has landed", false
	case story.Step == pipeline.StepLanded:
		return "landed as " + story.Landing.Short(), false
	case story.Step == pipeline.StepCancelled:
		return "dropped", false
	case len(running) > 0:
		return running.String(), false
	case s.IsReview():
		return cmp.Or(string(s.Pull("").Outcome), "under review"), false
	case story.Step == pipeline.StepLand && s.AwaitsPull(story.ID):
		return "waits for its pull request", true
	case s.Messages.OpenQuestion(source) != nil:
		return "waits for a reply from the " + string(s.Messages.OpenQuestion(source).To), true
	case source.Refinement != "":
		return "waits for the product owner", true
	case len(story.WaitsFor) > 0:
		return "waits for " + text.List(story.WaitsFor), true
	case source.UserWork.HandedIn && story.Step != pipeline.StepDesign:
		return "handed in as " + source.UserWork.Commit.Short(), false
	case story.Step == pipeline.StepQueued && len(s.Rivals(source)) > 0:
		return "shares files with " + text.List(s.Rivals(source)), false
	case story.Step == pipeline.StepQueued:
		return "waits for a lane", true
	default:
		return "at the step " + string(story.Step), false
	}
}
