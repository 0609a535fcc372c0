package ecosystem_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/immutable"
)

func TestOnlyInCI(t *testing.T) {
	const (
		scripts = `{"scripts": {"test": "mocha", "test-ci": "nyc -r lcov mocha", "lint": "eslint .", "check:cycles": "madge src"}}`
		actions = `
on: {pull_request: }
defaults: {run: {working-directory: web}}
jobs:
  lint:
    steps:
      - uses: actions/checkout@v4
      - uses: golangci/golangci-lint-action@v8
      - run: npm test
      - {run: go vet ./..., continue-on-error: true}
  release:
    steps: [{run: make verify}]
`
	)
	for _, tc := range []struct {
		name      string
		files     files
		run, want []string
	}{
		{"no CI", files{}, nil, nil},
		{"plumbing", files{ci: workflow("npm ci", "echo test", "pip install pytest flake8", "git checkout test", "ruff --version", "npm publish")}, nil, nil},
		{
			"package scripts", files{"package.json": scripts, ci: workflow("npm run test-ci", "npm run lint\nnpm run check:cycles", "yarn lint")},
			[]string{"CI=true npm test"}, []string{"npm run lint", "npm run check:cycles"},
		},
		{
			"make", files{"Makefile": "GO := go\nci: vet\n\t$(GO) test ./...\nvet:\n\t$(GO) vet ./...\n", ci: workflow("make ci")},
			[]string{"go test -count=1 ./...", "go vet ./..."}, nil,
		},
		{
			"flags that matter", files{ci: workflow("go test -v ./...", "go test -race ./...", "go test -tags ${{ matrix.tag }} ./...")},
			[]string{"go test ./..."}, []string{"go test -race ./..."},
		},
		{"values that are not known", files{ci: workflow("mypy ${{ inputs.dir }}")}, nil, []string{"mypy …"}},
		{
			"variants", files{"Cargo.toml": "[workspace]", "a/Cargo.toml": "", ci: workflow(
				"cargo check", "cargo test --target wasm32-wasip1", "cargo test -F a --features b", "cargo test --features c", "cd a && cargo test",
			)},
			[]string{"cargo test --workspace"}, []string{"cargo test -F a --features b"},
		},
		{"other work", files{ci: workflow("tox -e docs", "yarn test:perf", "cargo miri setup", "perl -pi -e 1 tests/a.js")}, nil, nil},
		{
			"part of a target", files{"Makefile": "ci:\n\tgo vet ./...\n\tgo test -race ./...\n\tcodespell -q\n", ci: workflow("make ci")},
			[]string{"go test ./...", "go vet ./..."}, []string{"go test -race and codespell in make ci"},
		},
		{
			"just", files{"justfile": "tool := 'mypy'\n\n@ci *args: types\n  pytest {{ args }}\n\ntypes:\n    {{tool}} src\n", ci: workflow("just ci")},
			[]string{"pytest"}, []string{"mypy in just ci"},
		},
		{
			"poe, and two keys of a matrix", files{
				"pyproject.toml": "[tool.poe.tasks]\ntest = 'pytest'\ntypes = 'mypy'\nall.sequence = ['test', {ref = 'types'}, {cmd = 'flake8'}]\n",
				ci:               "on: push\njobs: {a: {strategy: {matrix: {py: ['3'], task: [test, all]}}, steps: [{run: 'uv run -p ${{ matrix.py }} poe ${{ matrix.task }}'}]}}",
			},
			[]string{"pytest"}, []string{"mypy and flake8 in uv run -p 3 poe all"},
		},
		{
			"pdm", files{"pyproject.toml": "[tool.pdm.scripts]\nall.composite = ['pytest', 'types']\ntypes = 'mypy'\n", ci: workflow("pdm run all")},
			[]string{"pytest"}, []string{"mypy in pdm run all"},
		},
		{"actions and directories", files{ci: actions, "web/package.json": scripts}, []string{"npm test"}, []string{"golangci-lint run", "(cd web && npm test)"}},
		{"subshells", files{ci: actions, "web/package.json": scripts}, []string{"(cd web && npm test) && golangci-lint run"}, nil},
		{"only on a tag", files{ci: "on: {push: {tags: ['v*']}}\njobs: {a: {steps: [{run: pytest}]}}"}, nil, nil},
		{"GitLab", files{".gitlab-ci.yml": "a:\n  script: [pip install ., pytest, mypy src]\nb: {script: flake8, allow_failure: true}\n"}, []string{"uv run python -m pytest"}, []string{"mypy src"}},
		{"CircleCI", files{".circleci/config.yml": "jobs: {a: {steps: [checkout, {run: cargo test}, {run: {name: x, command: cargo clippy}}]}}"}, nil, []string{"cargo test", "cargo clippy"}},
		{"parameters", files{".circleci/config.yml": "steps: [{run: 'if [ << parameters.go >> ]; then go vet; fi'}]"}, nil, []string{"go vet"}},
		{"paths and flags", files{ci: workflow("codespell docs/a.md", "cog --check a.md")}, nil, []string{"codespell docs/a.md", "cog --check a.md"}},
		{"a script of plumbing", files{"check.sh": "#!/bin/sh\ndiff a b", ci: workflow("./check.sh", "cargo xtask ci")}, nil, []string{"./check.sh", "cargo xtask ci"}},
		{"Travis", files{".travis.yml": "\ufeffinstall: [make test-deps]\r\nscript: bundle exec rspec\r\n"}, nil, []string{"bundle exec rspec"}},
	} {
		if diff := cmp.Diff(tc.want, immutable.OrNil(ecosystem.OnlyInCI(mapFS(tc.files), tc.run))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.name, diff)
		}
	}
}

func TestOnlyInCIIsBounded(t *testing.T) {
	var commands []string
	for i := range 50 {
		commands = append(commands, fmt.Sprintf("npm run check:%d", i))
	}
	got := ecosystem.OnlyInCI(mapFS(files{ci: workflow(commands...)}), nil)
	if len(got) != 12 {
		t.Errorf("want 12 commands: %q", got)
	}
}

func TestCIFiles(t *testing.T) {
	got := ecosystem.CIFiles(mapFS(files{ci: "", ".github/workflows/README.md": "", ".github/dependabot.yml": "", ".travis.yml": ""}))
	if want := []string{ci, ".travis.yml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyInCILeavesOutSubstitutions(t *testing.T) {
	travis := fstest.MapFS{".travis.yml": {Data: []byte("script:\n- ./run-tests -j$(test-jobs)\n")}}
	if got := ecosystem.OnlyInCI(travis, nil); len(got) != 1 || !strings.HasPrefix(got[0], "./run-tests") {
		t.Errorf("got %q, want the tests alone", got)
	}
}
