package ecosystem_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/ecosystem"
)

func TestSiblings(t *testing.T) {
	for _, tc := range []struct {
		files files
		want  string
	}{
		{files{"go.mod": "replace a => ../a/\nreplace (\n\tb v1 => \"../b\"\n\t// c => ../c\n\td => ./d\n\te => x.org/e v1\n\tf => /abs\n)\n"}, "../a ../b"},
		{files{"go.work": "use (\n\t.\n\t../a\n)\n"}, "../a"},
		{files{"api/go.mod": "replace a => ../lib\nreplace b => ../../libs/b\nreplace c => ../..\n"}, ".. ../libs/b"},
		{files{"package.json": `{"main": "../no", "dependencies": {"a": "file:../a", "b": "link:../b", "c": "1"}, "resolutions": {"d": "portal:../d"}}`}, "../a ../b ../d"},
		{files{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": `{"devDependencies": {"x": "../../../x", "y": "file:../y"}}`}, "../x"},
		{files{"Cargo.toml": "[dependencies]\na = {version = '1', path = '../a'}\n# b = {path = \"../b\"}\n[patch.crates-io.c]\npath = \"../c\"\n"}, "../a ../c"},
		{files{"pyproject.toml": "[tool.uv.sources]\na = { path = \"../a\", editable = true }\n"}, "../a"},
		{files{"requirements.txt": "-e ../a[all]\r\n../b\r\n# ../c\r\n"}, "../a ../b"},
		{files{"Gemfile": "gem 'a', path: '../a'\ngem 'b', :path => \"../b\"\n"}, "../a ../b"},
		{files{"composer.json": `{"repositories": [{"type": "path", "url": "../a/*"}, {"type": "vcs", "url": "../b"}]}`}, "../a"},
		{files{"mix.exs": `[{:a, path: "../a"}]`}, "../a"},
		{files{"Package.swift": `.package(path: "../a")`}, "../a"},
		{files{"src/A.csproj": `<ProjectReference Include="..\..\a\A.csproj" />`}, "../a"},
		{files{"examples/go.mod": "replace a => ../../a\n"}, ""},
	} {
		if got := strings.Join(ecosystem.Siblings(mapFS(tc.files)), " "); got != tc.want {
			t.Errorf("Siblings(%v) = %q, want %q", tc.files, got, tc.want)
		}
	}
}
