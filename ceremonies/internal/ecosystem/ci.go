package ecosystem

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

const (
	workflowDir = ".github/workflows"
	// Bounds on the CI files and on the steps that are read.
	maxCIFiles = 100
	maxSteps   = 1000
)

// CIFiles returns the paths of the files that configure the project's CI.
func CIFiles(files fs.FS) []string { return ciFiles(newTree(files)) }

func ciFiles(top *tree) []string {
	workflows := immutable.Map(top.at(workflowDir).named("*.{yml,yaml}"), func(name string) string { return path.Join(workflowDir, name) })
	others := immutable.Filter([]string{".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"}, func(name string) bool { return top.has(name) })
	return append(workflows[:min(len(workflows), maxCIFiles)], others...)
}

// step is a script that CI runs on a change.
type step struct {
	dir, script string
	// special is as for a call.
	special bool
}

func ciSteps(top *tree) []step {
	var steps []step
	for _, file := range ciFiles(top) {
		if path.Dir(file) == workflowDir {
			steps = append(steps, workflowSteps(top.read(file))...)
			continue
		}
		var document any
		_ = yaml.Unmarshal([]byte(top.read(file)), &document)
		steps = append(steps, scriptSteps(document, step{dir: "."})...)
	}
	return steps[:min(len(steps), maxSteps)]
}

// workflow is what is read of a GitHub Actions workflow.
type workflow struct {
	On       any
	Env      map[string]string
	Defaults workflowDefaults
	Jobs     yaml.Node
}

type workflowDefaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

type workflowJob struct {
	RunsOn   any `yaml:"runs-on"`
	Env      map[string]string
	Services map[string]any
	MayFail  any `yaml:"continue-on-error"`
	Defaults workflowDefaults
	Strategy struct{ Matrix map[string]any }
	Steps    []workflowStep
}

type workflowStep struct {
	Run, Uses, If string
	Dir           string `yaml:"working-directory"`
	MayFail       any    `yaml:"continue-on-error"`
	With          map[string]string
}

var (
	shipping    = lazy.Regexp(`(?i)^(?:release|publish|deploy|autofix)`)
	expression  = lazy.Regexp(`\$\{\{.*?\}\}|<< *[\w.-]+ *>>`)
	envValue    = lazy.Regexp(`\$\{\{\s*env\.(\w+)\s*\}\}`)
	checkoutDir = lazy.Regexp(`^.*\$\{GITHUB_(?:WORKSPACE|REPOSITORY)\}`)
	otherSystem = lazy.Regexp(`(?i)^(?:windows|macos)`)
	needsMore   = lazy.Regexp(`\bnightly\b|\bmiri\b|\bdocker[ -](?:compose|run)\b|\bkind-action\b|\bsystemctl start\b`)
)

func workflowSteps(content string) []step {
	var w workflow
	// A field of an odd type leaves the others readable.
	_ = yaml.Unmarshal([]byte(content), &w)
	if !runsOnChanges(w.On) || w.Jobs.Kind != yaml.MappingNode {
		return nil
	}
	var steps []step
	for pair := range slices.Chunk(w.Jobs.Content, 2) {
		var job workflowJob
		_ = pair[1].Decode(&job)
		if job.MayFail != true && !shipping().MatchString(pair[0].Value) {
			steps = append(steps, job.steps(w)...)
		}
	}
	return steps
}

// runsOnChanges reports whether a workflow's triggers include a new commit,
// and not only a tag, a schedule or a button.
func runsOnChanges(on any) bool {
	switch on := on.(type) {
	case string:
		return slices.Contains([]string{"push", "pull_request", "merge_group", "workflow_call"}, on)
	case []any:
		return slices.ContainsFunc(on, runsOnChanges)
	case map[string]any:
		for event, value := range on {
			filters, _ := value.(map[string]any)
			if runsOnChanges(event) && (filters["tags"] == nil || filters["branches"] != nil) {
				return true
			}
		}
	}
	return false
}

func (j workflowJob) steps(w workflow) []step {
	system, _ := j.RunsOn.(string)
	special := len(j.Services) > 0 || otherSystem().MatchString(system)
	var steps []step
	for _, s := range j.Steps {
		// What a step starts or installs is there for the steps that follow it.
		special = special || s.If == "" && needsMore().MatchString(words(s.Uses, s.With["toolchain"], s.Run))
		if script := cmp.Or(s.Run, s.actionCommand()); script != "" && s.MayFail != true {
			dir := cmp.Or(s.Dir, s.With["working-directory"], when(s.Run != "", cmp.Or(j.Defaults.Run.Dir, w.Defaults.Run.Dir)))
			script = envValue().ReplaceAllStringFunc(script, func(use string) string {
				name := envValue().FindStringSubmatch(use)[1]
				return cmp.Or(j.Env[name], w.Env[name], use)
			})
			steps = append(steps, j.expand(step{dir, script, special || strings.Contains(s.If, "== 'nightly'")})...)
		}
	}
	return steps
}

// maxVariants bounds the values of a matrix that a step is read with.
const maxVariants = 16

var matrixValue = lazy.Regexp(`\$\{\{\s*matrix\.([\w-]+)\s*\}\}`)

// expand returns the step with the first value of each key of the matrix that it
// uses, and again for each other value of one key.
func (j workflowJob) expand(s step) []step {
	var firsts []string
	others := [][]string{nil}
	for _, m := range matrixValue().FindAllStringSubmatch(s.dir+s.script, maxVariants) {
		if values := j.values(m[1]); len(values) > 0 && !slices.Contains(firsts, m[0]) {
			firsts = append(firsts, m[0], values[0])
			for _, value := range values[1:] {
				others = append(others, []string{m[0], value})
			}
		}
	}
	var variants []step
	for _, other := range others {
		values := strings.NewReplacer(slices.Concat(other, firsts)...)
		variants = append(variants, step{values.Replace(s.dir), values.Replace(s.script), s.special})
	}
	return immutable.Map(variants, func(v step) step {
		dir := path.Clean(checkoutDir().ReplaceAllString(asVariables(v.dir), "."))
		return step{dir, asVariables(v.script), v.special || needsMore().MatchString(v.script)}
	})
}

// values returns the strings that a key of the matrix takes on an ordinary machine.
func (j workflowJob) values(key string) []string {
	listed, _ := j.Strategy.Matrix[key].([]any)
	values := immutable.Map(listed, scriptText)
	rows, _ := j.Strategy.Matrix["include"].([]any)
	for _, row := range rows {
		fields, _ := row.(map[string]any)
		isSpecial := func(value any) bool {
			return needsMore().MatchString(scriptText(value)) || otherSystem().MatchString(scriptText(value))
		}
		if !slices.ContainsFunc(slices.Collect(maps.Values(fields)), isSpecial) {
			values = append(values, scriptText(fields[key]))
		}
	}
	values = union(values)
	if words(values...) == "" {
		return nil
	}
	return values[:min(len(values), maxVariants)]
}

// asVariables turns the expressions of GitHub and CircleCI into variables, which a shell parser can read.
func asVariables(text string) string {
	return expression().ReplaceAllStringFunc(text, func(found string) string {
		return "${" + cmp.Or(strings.ToUpper(strings.ReplaceAll(slug(found), "-", "_")), "VALUE") + "}"
	})
}

// actions are the well-known actions that check code, with the command that each runs.
var actions = map[string]string{
	"golangci/golangci-lint-action": "golangci-lint run", "reviewdog/action-golangci-lint": "golangci-lint run",
	"dominikh/staticcheck-action": "staticcheck ./...", "golang/govulncheck-action": "govulncheck ./...",
	"pre-commit/action": "pre-commit run --all-files", "j178/prek-action": "pre-commit run --all-files",
	"astral-sh/ruff-action": "ruff check", "chartboost/ruff-action": "ruff check", "psf/black": "black --check .",
	"jakebailey/pyright-action": "pyright", "crate-ci/typos": "typos", "codespell-project/actions-codespell": "codespell",
	"actions-rs/clippy-check": "cargo clippy", "actions-rust-lang/rustfmt": "cargo fmt --all --check",
	"embarkstudios/cargo-deny-action": "cargo deny check", "obi1kenobi/cargo-semver-checks-action": "cargo semver-checks",
	"ludeeus/action-shellcheck": "shellcheck", "hadolint/hadolint-action": "hadolint", "davidanson/markdownlint-cli2-action": "markdownlint-cli2",
	"super-linter/super-linter": "super-linter", "github/super-linter": "super-linter",
}

func (s workflowStep) actionCommand() string {
	name, _, _ := strings.Cut(strings.ToLower(s.Uses), "@")
	switch args := s.With["args"]; {
	case name == "actions-rs/cargo":
		return words("cargo", s.With["command"], args)
	case name == "actions-rs/clippy-check":
		return words(actions[name], args)
	case strings.HasSuffix(name, "/ruff-action") && args != "":
		return words("ruff", args)
	}
	return actions[name]
}

// scriptSteps finds the scripts in the files of GitLab, CircleCI and Travis,
// which keep them under the same few keys at different depths.
func scriptSteps(value any, within step) []step {
	var steps []step
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			steps = append(steps, scriptSteps(item, within)...)
		}
	case map[string]any:
		if value["allow_failure"] == true || value["when"] == "manual" {
			return nil
		}
		images, _ := value["docker"].([]any)
		within.special = within.special || value["services"] != nil || len(images) > 1
		// A job's own directory in CircleCI is where it checks out, and a step's is below that.
		if dir, ok := value["working_directory"].(string); ok && value["command"] != nil {
			within.dir = path.Clean(dir)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if script := scriptText(value[key]); script != "" && slices.Contains([]string{"script", "run", "command"}, key) {
				steps = append(steps, step{within.dir, asVariables(script), within.special})
			} else if !shipping().MatchString(key) {
				steps = append(steps, scriptSteps(value[key], within)...)
			}
		}
	}
	return steps
}

// scriptText joins a list of commands, which run in one shell.
func scriptText(value any) string {
	if list, ok := value.([]any); ok {
		return joinPresent(immutable.Map(list, scriptText), "\n")
	}
	text, _ := value.(string)
	return text
}
