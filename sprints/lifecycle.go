package sprints

import (
	"cmp"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Opened is a sprint's first event.
type Opened struct {
	Params
	Rules Rules `json:"rules,omitzero"`
}

// Open returns the fact that opens a sprint under today's rules.
func Open(params Params) Opened {
	return Opened{Params: params, Rules: DefaultRules().For(params.Purpose, params.Config.ChecksRemotely())}
}

// Params is what a sprint starts from.
type Params struct {
	ID      ID      `json:"id"`
	Purpose Purpose `json:"purpose,omitempty"`
	Goal    string  `json:"goal"`
	// Name is a title for people, and Context what the user adds to the goal for every agent.
	Name    string `json:"name,omitempty"`
	Context string `json:"context,omitempty"`
	// Features name the groups of stories that the user wants.
	Features []string `json:"features,omitempty"`
	// Binding is the governing document, if there is one.
	Binding Binding `json:"spec,omitzero"`
	// Trust is changed only by the user's own command, never by a reloaded configuration.
	Trust phases.Trust `json:"trust,omitempty"`
	// AllGates means that every gate is held, and not only the free ones.
	AllGates bool `json:"all_gates,omitempty"`
	// ForkOf is the sprint whose unfinished work this one carries on, and Project the master plan that it is part of.
	ForkOf  ID `json:"fork_of,omitempty"`
	Project ID `json:"project,omitempty"`
	// Unaudited is set in a fork whose base holds such work.
	Unaudited Unaudited `json:"unaudited,omitzero"`
	// Issue is the GitHub issue that the sprint is for, if any.
	Issue  int    `json:"issue,omitempty"`
	Branch string `json:"branch"`
	Base   Hash   `json:"base"`
	// Upstream is set where Base is itself under review: it is the commit that the pull request left.
	Upstream Hash `json:"upstream,omitempty"`
	// BaseBranch is the branch that the sprint was started from, if any.
	BaseBranch  string `json:"base_branch,omitempty"`
	BaseProduct Hash   `json:"base_product"`
	// BaseFailure is the check that fails on a base that the sprint is to mend.
	BaseFailure *pipeline.CheckResult `json:"base_failure,omitempty"`
	Experience  Experience            `json:"experience,omitzero"`
	// Handover is what the sprint before this one left open.
	Handover Handover `json:"handover,omitzero"`
	config.Settings
}

func (f Opened) validate(s *State) error {
	if s.ID != "" {
		return refuse("%s is open already", s.ID)
	}
	if f.ID == "" || f.Branch == "" || f.Base == "" {
		return refuse("a sprint needs an id, a branch and a base")
	}
	// A review lands nothing.
	if err := f.Rules.Pipelines.Validate(); err != nil && f.Purpose != ForReview {
		return Refusal(err.Error())
	}
	return nil
}

func (f Opened) apply(s *State, at time.Time) error {
	if stages[f.Purpose] == nil {
		return refuse("unknown kind of journal %.60q: upgrade scrum", f.Purpose)
	}
	s.Params, s.Rules = f.Params, f.Rules
	s.Began, s.Tip, s.Product = at, f.Base, f.BaseProduct
	if f.Purpose == ForSprint {
		s.Phase, s.Trust = phases.PRD, cmp.Or(f.Trust, phases.TrustL4)
	}
	return nil
}

// Resumed means that a driver took the sprint up again. It lifts every stop
// that needs no answer.
type Resumed struct {
	Reason string `json:"reason,omitempty"`
	// Running are the last driver's calls that a fleet still works on.
	Running []calls.ID `json:"running,omitempty"`
}

func (f Resumed) validate(s *State) error {
	for _, call := range s.Calls.Running {
		if !slices.Contains(f.Running, call.ID) {
			return refuse("call %s of the last driver has no result yet", call.ID)
		}
	}
	return nil
}

func (Resumed) apply(s *State, _ time.Time) error {
	if s.byHand {
		endMeasuring(s)
	}
	s.prepared = false
	s.Stops.liftGateStop()
	s.Stops.lift(func(q standingStop) bool { return q.halt || !q.Cause.NeedsAnswer() })
	s.Calls.ForgetFailures()
	refitPipelines(s)
	return nil
}

// Reconfigured replaces the sprint's settings.
type Reconfigured struct {
	config.Settings
}

func (f Reconfigured) validate(s *State) error {
	if f.Config.PR.Checks != s.Config.PR.Checks {
		return refuse("pr.checks cannot change in mid-sprint: set it back to %s", s.Config.PR.Checks)
	}
	return nil
}

func (f Reconfigured) apply(s *State, _ time.Time) error {
	if !slices.Equal(f.Config.Checks, s.Config.Checks) {
		s.green = nil
	}
	s.Settings = f.Settings
	refitPipelines(s)
	return nil
}

// Halted means that nothing new starts until the sprint is resumed. Jobs that
// are running finish.
type Halted struct {
	Stop Stop `json:"stop"`
}

func (f Halted) apply(s *State, _ time.Time) error {
	s.Stops.halt(f.Stop)
	return nil
}

// Prepared means that the sprint stopped as its user asked: after planning, or before any call.
type Prepared struct{}

func (Prepared) validate(s *State) error {
	if s.Calls.Count > 0 && s.Ceremony() != InWaves {
		return refuse("%s is in %s, and has no finished plan", s.ID, s.Ceremony())
	}
	return nil
}

func (Prepared) apply(s *State, _ time.Time) error {
	s.prepared = true
	return nil
}

// Aborted ends a sprint for good, without a tag.
type Aborted struct {
	Reason string `json:"reason"`
}

func (Aborted) validate(s *State) error {
	if s.sealed && !s.Delivery.On() {
		return refuse("%s has passed its audit and lacks only its tag: run `scrum resume`", s.ID)
	}
	return nil
}

func (f Aborted) apply(s *State, _ time.Time) error {
	s.aborted = true
	s.Stops.liftHalt()
	s.Stops.halt(Stop{Cause: CauseAborted, Detail: f.Reason})
	return nil
}

// Noticed is something that the program survived and the user should know.
type Noticed struct {
	Text string `json:"text"`
}

func (f Noticed) apply(s *State, _ time.Time) error {
	s.Notices = immutable.Append(s.Notices, f.Text)
	return nil
}

// Parameters lets generic code read the Params that a state embeds.
func (c Params) Parameters() Params { return c }

// InstructionBase is the commit whose instructions and deny rules hold for the agents.
func (c Params) InstructionBase() Hash { return cmp.Or(c.Upstream, c.Base) }
