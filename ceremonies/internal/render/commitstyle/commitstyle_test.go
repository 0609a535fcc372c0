package commitstyle

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/templates/data"
)

func TestLintSettings(t *testing.T) {
	rules := strings.Repeat("x", 500)
	for name, c := range map[string]struct {
		files map[string]string
		want  []data.File
	}{
		"none": {files: map[string]string{
			"package.json": `{"config": 7}`, "pyproject.toml": `dependencies = ["commitizen"]`, ".pre-commit-config.yaml": "- id: ruff",
		}},
		"keys of package.json": {
			map[string]string{"package.json": `{"commitlint": {"extends": ["a"]}, "config": {"commitizen": {"path": "b"}}}`},
			[]data.File{{Path: "package.json (commitlint)", Text: `{"extends":["a"]}`}, {Path: "package.json (config.commitizen)", Text: `{"path":"b"}`}},
		},
		"shared files by name": {
			map[string]string{".pre-commit-config.yaml": "- id: conventional-pre-commit", "lefthook.yml": "run: npx commitlint", "pyproject.toml": "[tool.commitizen]\n"},
			[]data.File{{Path: ".pre-commit-config.yaml (conventional-pre-commit)"}, {Path: "lefthook.yml (commitlint)"}, {Path: "pyproject.toml ([tool.commitizen])"}},
		},
		"inline up to a limit": {
			map[string]string{".commitlintrc.yml": rules + rules, ".cz.toml": rules, ".gitlint": rules, "cog.toml": rules},
			[]data.File{{Path: ".commitlintrc.yml"}, {Path: ".cz.toml", Text: rules}, {Path: ".gitlint", Text: rules}, {Path: "cog.toml"}},
		},
	} {
		files := fstest.MapFS{}
		for path, content := range c.files {
			files[path] = &fstest.MapFile{Data: []byte(content)}
		}
		if diff := cmp.Diff(c.want, lintSettings(files)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
