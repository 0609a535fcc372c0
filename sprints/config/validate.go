package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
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

// faultAt returns a fault whose sentence starts with its key.
func faultAt(key, format string, args ...any) *fault {
	return &fault{key, show(key) + " " + fmt.Sprintf(format, args...)}
}

// firstFault takes nil origins for a configuration that is not read from files.
func firstFault(c Config, origins Origins) *fault {
	return cmp.Or(
		agentsFault(c),
		pricesFault(c.Prices, origins),
		checksFault(c.Checks),
		between("check_retries", c.CheckRetries, 0, maxCheckRetries),
		globsFault("tests", c.Tests),
		globsFault("protect", c.Protect),
		atLeast("proof.mutants", int64(c.Proof.Mutants), 0),
		positive("proof.time", c.Proof.Time),
		globsFault("proof.scripts", c.Proof.Scripts),
		globsFault("proof.junit", c.Proof.JUnit),
		emptyEntry("secrets.allow", c.Secrets.Allow),
		oneOf("review", c.Review, reviewModes),
		between("parallel", c.Parallel, 1, maxParallel),
		between("max_jobs", c.MaxJobs, 1, maxJobs),
		atLeast("max_attempts", int64(c.MaxAttempts), 1),
		dollarsFault(c.Budget.USD),
		atLeast("budget.tokens", c.Budget.Tokens, 1),
		positive("timeouts.agent", c.Timeouts.Agent),
		positive("timeouts.idle", c.Timeouts.Idle),
		positive("timeouts.check", c.Timeouts.Check),
		positive("timeouts.phase", c.Timeouts.Phase),
		globsFault("workspace.copy", c.Workspace.Copy),
		globsFault("workspace.keep", c.Workspace.Keep),
		rootFault(c.Workspace.Root),
		writableFault(c.Workspace.Writable),
		pullFault(c.PR),
		fleetFault(c.Fleet),
		trustFault(c.Trust),
		gatesFault(c.Gates),
		oneOf("sandbox", c.Sandbox, sandboxes),
	)
}

func oneOf[T ~string](key string, value T, allowed []T) *fault {
	if slices.Contains(allowed, value) {
		return nil
	}
	last := len(allowed) - 1
	return faultAt(key, "is %.60q: use %s or %s", value, strings.Join(names(allowed[:last]), ", "), allowed[last])
}

func between(key string, n, least, most int) *fault {
	if n < least || n > most {
		return faultAt(key, "is %d: give a number from %d to %d", n, least, most)
	}
	return nil
}

func atLeast(key string, n, least int64) *fault {
	if n < least {
		return faultAt(key, "is %d: give a number of at least %d", n, least)
	}
	return nil
}

func positive(key string, d Duration) *fault {
	if d <= 0 {
		return faultAt(key, "is %s: give a time above zero, such as 45m", time.Duration(d))
	}
	return nil
}

func dollarsFault(usd float64) *fault {
	if usd <= 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return faultAt("budget.usd", "is %v: give an amount above zero, such as 20", usd)
	}
	return nil
}

func pullFault(pr PullConfig) *fault {
	if pr.Remote == "" {
		return faultAt("pr.remote", "is empty: name a git remote, such as origin")
	}
	return cmp.Or(
		oneOf("pr.checks", pr.Checks, checkPlaces),
		emptyEntry("pr.bots", pr.Bots),
		atLeast("pr.max_rounds", int64(pr.MaxRounds), 1),
		positive("pr.poll", pr.Poll),
		positive("pr.grace", pr.Grace),
		positive("pr.wait", pr.Wait),
	)
}

func rootFault(path string) *fault {
	if path == "" || strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~/") {
		return nil
	}
	return faultAt("workspace.root", "is %.60q: give a path that starts with / or ~/", path)
}

func writableFault(paths []string) *fault {
	for i, path := range paths {
		if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/") {
			return faultAt(entry("workspace.writable", i), "is %.60q: give a path that starts with / or ~/, as the worktree is writable already", path)
		}
	}
	return nil
}

func checksFault(checks Checks) *fault {
	seen := map[string]bool{}
	for _, check := range checks {
		key := child("checks", check.Name)
		switch name := strings.ToLower(check.Name); {
		case !isPlainWord(check.Name):
			return faultAt(key, `is not a name for a check: use one word of letters, digits, "-" and "_"`)
		case name == SetupCheck:
			return faultAt(key, "has a name that is reserved: move the command to workspace.setup, or rename the check")
		case seen[name]:
			return faultAt(key, "has the name of another check, if case is ignored: rename one of them")
		case strings.TrimSpace(check.Command) == "":
			return faultAt(key, "has no command: give one, or remove the check")
		default:
			seen[name] = true
		}
	}
	if _, hasTest := checks.Named(TestCheck); checks != nil && !hasTest {
		return faultAt("checks", `has no "test": add the command that runs the tests, as in test: make test`)
	}
	return nil
}

func emptyEntry(key string, list []string) *fault {
	if i := slices.IndexFunc(list, func(s string) bool { return strings.TrimSpace(s) == "" }); i >= 0 {
		return faultAt(entry(key, i), "is empty: fill it in or remove it")
	}
	return nil
}

func globsFault(key string, globs []string) *fault {
	for i, glob := range globs {
		switch key := entry(key, i); {
		case outside.MatchString(glob):
			return faultAt(key, "is %.60q, which leaves the repository: give a path from the repository's root, without a leading / or ..", glob)
		case windowsPath.MatchString(glob):
			return faultAt(key, "is %.60q: write / between folders", glob)
		case strings.HasPrefix(glob, "!"):
			return faultAt(key, "is %.60q, but a glob cannot exclude files: list only those that it should cover", glob)
		case strings.Contains(glob, ", "):
			return faultAt(key, `is %.60q, which would be read as one glob: write several as a list, such as ["a", "b"], and no spaces in braces`, glob)
		case !doublestar.ValidatePattern(glob):
			return faultAt(key, "is %.60q, which is not a valid glob: close each [ and {, or put a backslash before it", glob)
		}
	}
	return emptyEntry(key, globs)
}
