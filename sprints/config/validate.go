package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/sprints/phases"
)

const (
	maxParallel     = 64
	maxJobs         = 256
	maxCheckRetries = 10
)

var (
	reviewModes = []ReviewMode{FullReview, LeanReview}
	checkPlaces = []CheckPlace{LocalChecks, RemoteChecks}
	sandboxes   = []Sandbox{SandboxAuto, SandboxOn, SandboxOff}
)

var (
	wordLetters = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)
	outside     = regexp.MustCompile(`^(?:/|~/|~$|[A-Za-z]:[/\\])|(?:^|[/{,])\.\.(?:$|[/,}])`)
	windowsPath = regexp.MustCompile(`\\[\pL\pN]`)
)

// isPlainWord counts apart from the pattern, where a bound would cost every start of the program 12 MB.
func isPlainWord(name string) bool {
	return utf8.RuneCountInString(name) <= 64 && wordLetters.MatchString(name)
}

// Validate applies the rules of Parse to a configuration that flags or
// detection have changed. Agent and Checks may still be unset.
func Validate(c Config) error {
	if f := firstFault(c, nil); f != nil {
		return errors.New(f.sentence)
	}
	return nil
}

// fault is a broken rule, and the key whose line is to blame.
type fault struct{ key, sentence string }

// validator checks a configuration, and keeps the first fault.
type validator struct {
	Config
	first *fault
}

// fail records a fault whose sentence starts with its key.
func (v *validator) fail(key, format string, args ...any) {
	v.first = cmp.Or(v.first, &fault{key, show(key) + " " + fmt.Sprintf(format, args...)})
}

// firstFault takes nil origins for a configuration that is not read from files.
func firstFault(c Config, origins Origins) *fault {
	v := validator{Config: c}
	v.routes()
	v.prices(origins)
	v.checks()
	v.between("check_retries", c.CheckRetries, 0, maxCheckRetries)
	v.globs("tests", c.Tests)
	v.globs("protect", c.Protect)
	v.atLeast("proof.mutants", int64(c.Proof.Mutants), 0)
	v.positive("proof.time", c.Proof.Time)
	v.globs("proof.scripts", c.Proof.Scripts)
	v.globs("proof.junit", c.Proof.JUnit)
	v.noEmptyEntry("secrets.allow", c.Secrets.Allow)
	oneOf(&v, "review", c.Review, reviewModes)
	v.layout(c.Layout)
	v.between("parallel", c.Parallel, 1, maxParallel)
	v.between("max_jobs", c.MaxJobs, 1, maxJobs)
	v.between("max_checks", c.MaxChecks, 0, maxJobs)
	v.atLeast("max_attempts", int64(c.MaxAttempts), 1)
	if usd := c.Budget.USD; usd <= 0 || !isFinite(usd) {
		v.fail("budget.usd", "is %v: give an amount above zero, such as 20", usd)
	}
	v.atLeast("budget.tokens", c.Budget.Tokens, 1)
	v.positive("timeouts.agent", c.Timeouts.Agent)
	v.positive("timeouts.idle", c.Timeouts.Idle)
	v.positive("timeouts.check", c.Timeouts.Check)
	v.positive("timeouts.phase", c.Timeouts.Phase)
	v.workspace(c.Workspace)
	v.pullRequests(c.PR)
	v.fleet(c.Fleet)
	if _, err := phases.ParseTrust(string(c.Trust)); err != nil && c.Trust != "" {
		v.fail("trust", "is %.60q, which is not a trust level: use one of L0 to L4", c.Trust)
	}
	v.gates()
	oneOf(&v, "sandbox", c.Sandbox, sandboxes)
	return v.first
}

func oneOf[T ~string](v *validator, key string, value T, allowed []T) {
	if last := len(allowed) - 1; !slices.Contains(allowed, value) {
		v.fail(key, "is %.60q: use %s or %s", value, text.List(allowed[:last]), allowed[last])
	}
}

func (v *validator) between(key string, n, least, most int) {
	if n < least || n > most {
		v.fail(key, "is %d: give a number from %d to %d", n, least, most)
	}
}

func (v *validator) atLeast(key string, n, least int64) {
	if n < least {
		v.fail(key, "is %d: give a number of at least %d", n, least)
	}
}

func (v *validator) positive(key string, d Duration) {
	if d <= 0 {
		v.fail(key, "is %s: give a time above zero, such as 45m", time.Duration(d))
	}
}

func isFinite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

func (v *validator) pullRequests(pr PullConfig) {
	if pr.Remote == "" {
		v.fail("pr.remote", "is empty: name a git remote, such as origin")
	}
	oneOf(v, "pr.checks", pr.Checks, checkPlaces)
	v.noEmptyEntry("pr.bots", pr.Bots)
	v.atLeast("pr.max_rounds", int64(pr.MaxRounds), 1)
	v.positive("pr.poll", pr.Poll)
	v.positive("pr.grace", pr.Grace)
	v.positive("pr.wait", pr.Wait)
}

func (v *validator) workspace(w Workspace) {
	v.globs("workspace.copy", w.Copy)
	v.globs("workspace.keep", w.Keep)
	if w.Root != "" && !isAbsolute(w.Root) {
		v.fail("workspace.root", "is %.60q: give a path that starts with / or ~/", w.Root)
	}
	for i, path := range w.Writable {
		if !isAbsolute(path) {
			v.fail(entry("workspace.writable", i), "is %.60q: give a path that starts with / or ~/, as the worktree is writable already", path)
		}
	}
}

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~/")
}

func (v *validator) checks() {
	seen := map[string]bool{}
	for _, check := range v.Checks {
		key := child("checks", check.Name)
		switch name := strings.ToLower(check.Name); {
		case !isPlainWord(check.Name):
			v.fail(key, `is not a name for a check: use one word of letters, digits, "-" and "_"`)
		case name == SetupCheck:
			v.fail(key, "has a name that is reserved: move the command to workspace.setup, or rename the check")
		case seen[name]:
			v.fail(key, "has the name of another check, if case is ignored: rename one of them")
		case strings.TrimSpace(check.Command) == "":
			v.fail(key, "has no command: give one, or write off to leave out a detected check")
		case check.Name == TestCheck && check.Command == CheckOff:
			v.fail(key, "cannot be off: give the command that runs the tests, or remove the line")
		default:
			seen[name] = true
		}
	}
}

func (v *validator) noEmptyEntry(key string, list []string) {
	if i := slices.IndexFunc(list, func(s string) bool { return strings.TrimSpace(s) == "" }); i >= 0 {
		v.fail(entry(key, i), "is empty: fill it in or remove it")
	}
}

func (v *validator) globs(key string, globs []string) {
	for i, glob := range globs {
		switch key := entry(key, i); {
		case outside.MatchString(glob):
			v.fail(key, "is %.60q, which leaves the repository: give a path from the repository's root, without a leading / or ..", glob)
		case windowsPath.MatchString(glob):
			v.fail(key, "is %.60q: write / between directories", glob)
		case strings.HasPrefix(glob, "!"):
			v.fail(key, "is %.60q, but a glob cannot exclude files: list only those that it should cover", glob)
		case strings.Contains(glob, ", "):
			v.fail(key, `is %.60q, which would be read as one glob: write several as a list, such as ["a", "b"], and no spaces in braces`, glob)
		case !doublestar.ValidatePattern(glob):
			v.fail(key, "is %.60q, which is not a valid glob: close each [ and {, or put a backslash before it", glob)
		}
	}
	v.noEmptyEntry(key, globs)
}

// gatedPhases are those that a gate can keep a sprint in.
var gatedPhases = []phases.Phase{phases.Plan, phases.Design, phases.Do, phases.Iterate, phases.QA, phases.Report}

func (v *validator) gates() {
	seen := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(v.Gates)) {
		key, upper := child("gates", string(id)), strings.ToUpper(string(id))
		switch {
		case !isPlainWord(string(id)):
			v.fail(key, `is not a name for a gate: use one word of letters, digits, "-" and "_"`)
		case gates.ID(upper).Builtin() && !id.Builtin():
			v.fail(key, "differs only in case from a built-in gate: write %s", upper)
		case seen[upper], upper == "GAP", slices.Contains(gates.HopIDs(), gates.HopID(upper)):
			v.fail(key, "has a name that is taken: rename it")
		}
		seen[upper] = true
		v.gate(key, id, v.Gates[id])
	}
}

func (v *validator) gate(key string, id gates.ID, gate gates.Config) {
	unreal := func(n *float64) bool { return n != nil && !isFinite(*n) }
	switch {
	case gate.Min != nil && gate.Max != nil:
		v.fail(key, "has both min and max: keep one")
	case unreal(gate.Min) || unreal(gate.Max):
		v.fail(key, "has a threshold that is not a number: write one such as 90")
	case gate.Command != "" && gate.Ask != "":
		v.fail(key, "has both command and ask: keep one")
	case !id.Builtin() && strings.TrimSpace(gate.Command+gate.Ask) == "":
		v.fail(key, "is not a built-in gate: give it a command that prints a number, or an ask for the gate-measurer")
	case !id.Builtin() && gate.Min == nil && gate.Max == nil:
		v.fail(key, "needs min or max: add the number at which it passes")
	}
	// These count what exists only late, and would never pass before.
	earliest := map[gates.ID]phases.Phase{gates.Complete: phases.QA, gates.Report: phases.Report}[id]
	for i, phase := range gate.Phases {
		switch key := entry(child(key, "phases"), i); {
		case !slices.Contains(gatedPhases, phase):
			v.fail(key, "is %.60q, which has no gates: use plan, design, do, iterate, qa or report", phase)
		case earliest.After(phase) && gate.Command+gate.Ask == "":
			v.fail(key, "is %s, but %s has a value only after the work of %s: remove it", phase, id, earliest)
		}
	}
}
