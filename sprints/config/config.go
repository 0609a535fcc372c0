package config

import (
	"fmt"
	"slices"
	"time"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Path is where a repository keeps its configuration.
const Path = ".scrum/config.yaml"

// MaxSize is the size, in bytes, of the largest configuration file.
const MaxSize = 256 << 10

// Config is everything that a user can set. A sprint records it when it opens.
type Config struct {
	// Agent plays every role that Roles does not give to another, with Model and Effort.
	Agent  string                     `yaml:"agent" json:"agent"`
	Model  string                     `yaml:"model" json:"model,omitempty"`
	Effort string                     `yaml:"effort" json:"effort,omitempty"`
	Agents map[string]Agent           `yaml:"agents" json:"agents,omitempty"`
	Roles  map[roles.Role]AgentChoice `yaml:"roles" json:"roles,omitempty"`
	// Specialists implement the stories whose designs name them.
	Specialists map[string]Specialist `yaml:"specialists" json:"specialists,omitempty"`
	// Fallback agents take over, in order, from one that cannot work.
	Fallback []AgentChoice `yaml:"fallback" json:"fallback,omitempty"`
	// Escalate implements a story after its second failed attempt.
	Escalate AgentChoice `yaml:"escalate" json:"escalate,omitzero"`
	// Prices are by the name of a model or of an agent.
	Prices map[string]Price `yaml:"prices" json:"prices,omitempty"`

	Checks Checks `yaml:"checks" json:"checks"`
	// CheckRetries is how often a failed check runs again. A pass after a
	// retry is recorded as flaky.
	CheckRetries int `yaml:"check_retries" json:"check_retries,omitempty"`
	// Tests and Protect are globs: the files that are tests, and the files
	// that no story may change.
	Tests   []string    `yaml:"tests" json:"tests,omitempty"`
	Protect []string    `yaml:"protect" json:"protect,omitempty"`
	Proof   ProofConfig `yaml:"proof" json:"proof"`
	Secrets Secrets     `yaml:"secrets" json:"secrets,omitzero"`

	Review ReviewMode `yaml:"review" json:"review,omitempty"`

	Layout `yaml:",inline"`

	Parallel int `yaml:"parallel" json:"parallel"`
	MaxJobs  int `yaml:"max_jobs" json:"max_jobs"`
	// MaxChecks is 0 where the number of processors decides.
	MaxChecks   int `yaml:"max_checks" json:"max_checks,omitempty"`
	MaxAttempts int `yaml:"max_attempts" json:"max_attempts"`

	Budget    Budget    `yaml:"budget" json:"budget"`
	Timeouts  Timeouts  `yaml:"timeouts" json:"timeouts"`
	Workspace Workspace `yaml:"workspace" json:"workspace,omitzero"`

	PR    PullConfig `yaml:"pr" json:"pr"`
	Fleet Fleet      `yaml:"fleet" json:"fleet,omitzero"`
	// Notify is a shell command that is told when a sprint stops, asks or closes.
	Notify string `yaml:"notify" json:"notify,omitempty"`

	// Trust is empty where the command decides: L4 for run, and L2 for init.
	Trust   phases.Trust              `yaml:"trust" json:"trust,omitempty"`
	Gates   map[gates.ID]gates.Config `yaml:"gates" json:"gates,omitempty"`
	Sandbox Sandbox                   `yaml:"sandbox" json:"sandbox"`
}

const minDefaultJobs = 8

func defaults() Config {
	return Config{
		Proof:       ProofConfig{Mutants: 3, Time: Duration(5 * time.Minute)},
		Review:      FullReview,
		Layout:      DefaultLayout(),
		Parallel:    4,
		MaxAttempts: 5,
		Budget:      Budget{USD: 20, Tokens: 5_000_000},
		Timeouts: Timeouts{
			Agent: Duration(45 * time.Minute),
			Idle:  Duration(10 * time.Minute),
			Check: Duration(20 * time.Minute),
			Phase: Duration(4 * time.Hour),
		},
		PR: PullConfig{
			Remote: "origin", Checks: LocalChecks, MaxRounds: 5,
			Poll: Duration(30 * time.Second), Grace: Duration(2 * time.Minute), Wait: Duration(12 * time.Hour),
		},
		Fleet:   DefaultFleet(),
		Sandbox: SandboxAuto,
	}
}

// Check is a named shell command that must exit 0.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
}

// Checks run in order, and stop at the first that fails.
type Checks []Check

// Checks that the program knows by name.
const (
	BuildCheck     = "build"
	TestCheck      = "test"
	SanitizerCheck = "sanitizer"
	// SetupCheck stands for workspace.setup in a run that it failed.
	SetupCheck = "setup"
)

// CheckOff is the command that leaves out the detected check of that name.
const CheckOff = "off"

// With adds checks: a build before the others, and the rest after them, where
// the runs that need only the tests do not reach them.
func (cs Checks) With(more ...Check) Checks {
	all := slices.Clone(cs)
	for _, check := range more {
		if check.Name == BuildCheck {
			all = slices.Insert(all, 0, check)
		} else {
			all = append(all, check)
		}
	}
	return all
}

// Names lists the checks' names, in order.
func (cs Checks) Names() []string {
	return immutable.Map(cs, func(check Check) string { return check.Name })
}

// Named returns the check of that name.
func (cs Checks) Named(name string) (Check, bool) {
	for _, c := range cs {
		if c.Name == name {
			return c, true
		}
	}
	return Check{}, false
}

// ProofConfig bounds and informs the proof that a story's tests are real.
type ProofConfig struct {
	// Mutants is how many broken copies of a story its tests are run on, and
	// Time how long all of those runs may take.
	Mutants int      `yaml:"mutants" json:"mutants"`
	Time    Duration `yaml:"time" json:"time"`
	// Scripts are globs of files that the checks depend on, besides those
	// that the program finds by itself.
	Scripts []string `yaml:"scripts" json:"scripts,omitempty"`
	// JUnit are globs of the XML reports that the test check writes.
	JUnit []string `yaml:"junit" json:"junit,omitempty"`
	// MutantsSet means that a file set Mutants, which lets them run where they cannot be isolated.
	MutantsSet bool `yaml:"-" json:"mutants_set,omitempty"`
}

// Secrets tunes the search for secrets in a story's commits.
type Secrets struct {
	// Allow lists what a story may commit all the same: globs of files, and
	// literal values.
	Allow []string `yaml:"allow" json:"allow,omitempty"`
}

// Budget caps a sprint's spend. Tokens counts only calls without a price, and
// leaves cache reads out.
type Budget struct {
	USD    float64 `yaml:"usd" json:"usd"`
	Tokens int64   `yaml:"tokens" json:"tokens"`
}

// Timeouts bound one agent call, its silence, one check, and the time for
// which jobs run in one ceremony.
type Timeouts struct {
	Agent Duration `yaml:"agent" json:"agent"`
	Idle  Duration `yaml:"idle" json:"idle"`
	Check Duration `yaml:"check" json:"check"`
	Phase Duration `yaml:"phase" json:"phase"`
}

// Workspace says what a worktree needs besides the tracked files.
type Workspace struct {
	// Root is the directory under which the worktrees lie.
	Root string `yaml:"root" json:"root,omitempty"`
	// Copy are globs of ignored files to bring from the user's checkout.
	Copy []string `yaml:"copy" json:"copy,omitempty"`
	// Setup is a shell command that runs before a worktree is used.
	Setup string `yaml:"setup" json:"setup,omitempty"`
	// Keep are ignored paths that survive when a worktree is recycled.
	Keep []string `yaml:"keep" json:"keep,omitempty"`
	// Writable are paths outside the worktree that the sandbox lets a job write.
	Writable []string `yaml:"writable" json:"writable,omitempty"`
}

// PullConfig says how pull requests are driven.
type PullConfig struct {
	// Remote is the git remote on GitHub, and Base the branch there that a
	// sprint is for: by default the one that it started from.
	Remote string     `yaml:"remote" json:"remote"`
	Base   string     `yaml:"base" json:"base,omitempty"`
	Checks CheckPlace `yaml:"checks" json:"checks"`
	// PushTag pushes the close tag to refs/tags/, where it can start a release workflow.
	PushTag bool `yaml:"push_tag" json:"push_tag,omitempty"`
	// Bots may steer an agent, as people with write access do.
	Bots      []string `yaml:"bots" json:"bots,omitempty"`
	MaxRounds int      `yaml:"max_rounds" json:"max_rounds"`
	// Poll is the time between looks. Grace is how long to wait for a first
	// check, since GitHub shows "not started" and "no CI" alike. Wait is how
	// long to wait for anything, before the sprint stops.
	Poll  Duration `yaml:"poll" json:"poll"`
	Grace Duration `yaml:"grace" json:"grace"`
	Wait  Duration `yaml:"wait" json:"wait"`
}

// CheckPlace says where a story's checks run.
type CheckPlace string

// The places.
const (
	LocalChecks CheckPlace = "local"
	// RemoteChecks has CI stand in, on each story's pull request.
	RemoteChecks CheckPlace = "remote"
)

// ChecksRemotely reports whether CI stands in for the checks.
func (c Config) ChecksRemotely() bool { return c.PR.Checks == RemoteChecks }

// HasTests reports whether there is a way to test the project.
func (c Config) HasTests() bool {
	_, tested := c.Checks.Named(TestCheck)
	return tested || c.ChecksRemotely()
}

// Sandbox says whether jobs are confined.
type Sandbox string

// The sandbox settings.
const (
	SandboxAuto Sandbox = "auto"
	SandboxOn   Sandbox = "on"
	SandboxOff  Sandbox = "off"
)

// ReviewMode says how many calls give the panel's five votes.
type ReviewMode string

// The modes. A record that names none is of a full review.
const (
	// FullReview has five reviewers, none of whom sees another's vote.
	FullReview ReviewMode = "full"
	// LeanReview has one.
	LeanReview ReviewMode = "lean"
)

// Duration is a time.Duration that is stored as people write it: "45m".
type Duration time.Duration

// String rounds the duration for people to read.
func (d Duration) String() string { return text.Duration(time.Duration(d)) }

// MarshalText writes the exact duration.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText reads a number with a unit.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration: write a number and a unit, such as 90s, 45m or 4h", text)
	}
	*d = Duration(parsed)
	return nil
}

// Times multiplies the duration.
func (d Duration) Times(factor float64) Duration { return Duration(float64(d) * factor) }
