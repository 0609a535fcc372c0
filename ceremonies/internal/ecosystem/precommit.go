package ecosystem

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

type preCommitConfig struct {
	Repos []struct {
		Rev   string
		Hooks []preCommitHook
	}
}

type preCommitHook struct {
	ID, Entry string
	Stages    []string
	Plugins   []string `yaml:"additional_dependencies"`
	// version is that of the hook's repository, which for a linter is the linter's own.
	version string
}

// hookCommands are the hooks that are not named as their command is.
var hookCommands = map[string]string{
	"ruff": "ruff check", "ruff-check": "ruff check", "ruff-format": "ruff format", "black-jupyter": "black",
	"go-fmt": "gofmt", "go-vet": "go vet", "golangci-lint": "golangci-lint run", "golangci-lint-full": "golangci-lint run",
	"fmt": "cargo fmt", "cargo-fmt": "cargo fmt", "clippy": "cargo clippy", "cargo-clippy": "cargo clippy",
}

func (h preCommitHook) command() string { return cmp.Or(h.Entry, hookCommands[h.ID], h.ID) }

func readHooks(t *tree) []preCommitHook {
	var config preCommitConfig
	_ = yaml.Unmarshal([]byte(t.at(".").read(".pre-commit-config.yaml")), &config)
	var hooks []preCommitHook
	for _, repo := range config.Repos {
		for _, hook := range repo.Hooks {
			if !slices.Equal(hook.Stages, []string{"manual"}) {
				hook.version = strings.TrimPrefix(repo.Rev, "v")
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

// preCommitHooks returns what pre-commit runs. It chooses the files itself.
func preCommitHooks(t *tree, args []string) ([]call, bool) {
	var calls []call
	for _, hook := range readHooks(t) {
		calls = append(calls, t.at(".").calls(hook.command()+` "$@"`)...)
	}
	return calls, len(calls) > 0 && hasFlag(args, "run")
}
