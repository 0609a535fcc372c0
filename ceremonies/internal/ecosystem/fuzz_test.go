package ecosystem_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
	"github.com/scrum-cli/scrum/internal/shell"
)

// FuzzFind gives every manifest and CI file the same content, at the top and below it.
func FuzzFind(f *testing.F) {
	for _, seed := range []string{
		jest,
		`{"workspaces": ["*"], "scripts": {"test": "turbo test && npm run lint", "lint": "run-s l*"}, "tasks": {"test": "deno task test"}}`,
		workflow("make test", "just test", "poe a", "pdm run a", "tox -e a", "nox -s tests", "cargo test -F a --manifest-path sub/Cargo.toml", "uv run mypy 'a b'", "npx c8 pnpm -r test"),
		"go 1.22\nuse ./sub\nreplace a => ../a\n",
		"A = $(A)\ntest: test lint\n\t$(MAKE) -C sub $(A)\nlint:\n\tpre-commit run\n",
		"[workspace]\nmembers = ['*']\n[features]\na = ['a']\n[tool.ruff]\n[dependency-groups]\ntest = ['mock']\n",
		"[testenv]\ndeps = mock\ncommands = tox\ntestpaths = sub\n",
		"def tests(session):\n    session.run('nox', '-s', 'tests')\n",
		"a := 'b'\n@test *x: test\n  {{a}} {{ x }}\n",
		"[tool.poe.tasks]\na = ['a', {ref = 'a'}]\n[tool.pdm.scripts]\na.composite = ['a']\n",
	} {
		f.Add(seed, seed)
	}
	names := strings.Fields("go.mod go.work Cargo.toml package.json pnpm-workspace.yaml deno.json composer.json Gemfile mix.exs Makefile justfile " +
		"pyproject.toml requirements.txt setup.py tox.ini noxfile.py a.csproj a_test.go test_a.py a.test.js tests/a.rs")
	checkName := regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
	f.Fuzz(func(t *testing.T, manifest, pipeline string) {
		tree := files{ci: pipeline, ".gitlab-ci.yml": pipeline, ".pre-commit-config.yaml": pipeline}
		for _, name := range names {
			tree[name], tree["sub/"+name] = manifest, manifest
		}
		fsys := mapFS(tree)
		project, _ := ecosystem.Find(fsys)
		commands, seen := []string{project.Setup}, map[string]bool{}
		for _, check := range append(project.Checks, project.Optional...) {
			if !checkName.MatchString(check.Name) || seen[check.Name] {
				t.Errorf("invalid or repeated name %q", check.Name)
			}
			commands, seen[check.Name] = append(commands, check.Command), true
		}
		for _, command := range commands {
			if _, err := shell.Parse(command); err != nil {
				t.Errorf("parse %q: %v", command, err)
			}
		}
		ecosystem.OnlyInCI(fsys, commands)
		for _, dir := range ecosystem.Siblings(fsys) {
			if !strings.HasPrefix(dir, "../") {
				t.Errorf("sibling %q is inside the tree", dir)
			}
		}
	})
}
