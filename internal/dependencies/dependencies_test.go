package dependencies_test

import (
	"slices"
	"testing"

	"github.com/scrum-cli/scrum/internal/dependencies"
	"github.com/scrum-cli/scrum/internal/immutable"
)

var changes = []struct {
	file, before, after string
	want                []string
}{
	{
		"go.mod", "module m\n\nrequire a.io/old v1.0.0\n",
		"module m\ngo 1.26\nrequire(\n\ta.io/old v1.2.0\n\tb.io/deep v0.1.0 // indirect\n\t// c.io/gone v1\n)\nrequire \"d.io/new\" v2.0.0\r\nexclude (\n\te.io/bad v1.0.0\n)\n",
		[]string{"d.io/new v2.0.0", "b.io/deep v0.1.0 (indirect)"},
	},
	{
		"web/package.json", `{"devDependencies": {"vue": "^3"}}`,
		"\ufeff" + `{"dependencies": {"vue": "^3.5", "@a/b": "1"}, "devDependencies": {"vitest": "^2"}, "peerDependencies": {"@a/b": "*"}, "scripts": {"x": "y"}}`,
		[]string{"@a/b 1", "vitest ^2 (dev)"},
	},
	{"composer.json", "", `{"require": {"a/b": "^1"}, "require-dev": []}`, []string{"a/b ^1"}},
	{
		"Cargo.toml", "[dependencies]\nserde = '1'\n",
		"[dependencies]\nserde = {version = '1', features = ['derive']}\nre = {package = 'regex', version = '1.10'}\n[dev-dependencies.insta]\ngit = 'https://a.test/i'\n[target.'cfg(unix)'.dependencies]\nlibc = '0.2'\n",
		[]string{"libc 0.2", "regex 1.10", "insta https://a.test/i (dev)"},
	},
	{
		"pyproject.toml", "[project]\ndependencies = ['Typing_Extensions']\n",
		"[project]\ndependencies = ['typing-extensions>=4', 'httpx[http2] >=0.27; python_version > \"3.8\"']\n[dependency-groups]\nqa = [{include-group = 'a'}, 'pytest']\n" +
			"[tool.poetry.dependencies]\npython = '^3.12'\n[tool.poetry.group.docs.dependencies]\nSphinx = '^7'\n",
		[]string{"httpx >=0.27", "sphinx ^7 (docs)", "pytest (qa)"},
	},
	{"Pipfile", "", "[packages]\nflask = '*'\n", []string{"flask *"}},
	{
		"requirements/dev.txt", "six\n", "-r base.txt\n# numpy\nsix==1.16\nrich==13.0 \\\n  --hash=sha256:ab\n-e git+https://a.test/x.git#egg=x\n-e .\nattrs  # why\n",
		[]string{"attrs", "git+https://a.test/x.git#egg=x", "rich ==13.0"},
	},
	{"Gemfile", "gem 'rails'\n", "gem 'rails', '~> 8'\n# gem 'no'\n  gem \"pg\", \"1.5\"\n", []string{"pg 1.5"}},
	{
		"pom.xml", "",
		"<!-- <dependency><artifactId>no</artifactId></dependency> -->\n<dependency><exclusions><groupId>x</groupId></exclusions>\n<groupId>g</groupId><artifactId>a</artifactId><scope>test</scope></dependency>" +
			"<dependency><groupId>h</groupId><artifactId>b</artifactId><version>2</version></dependency>",
		[]string{"h:b 2", "g:a (test)"},
	},
	{"app/build.gradle.kts", "", "dependencies {\n  implementation(\"g:a:1.0\")\n  testImplementation(libs.junit)\n  api(project(\":core\"))\n}\n", []string{"g:a 1.0", "libs.junit"}},
	{"A/A.csproj", "", `<PackageReference Include="Serilog" Version="4.0" /><PackageReference Update="Old" />`, []string{"Serilog 4.0"}},
	{"package.json", `{"dependencies": {"a": "1"}}`, "", nil},
	{"vendor/x/go.mod", "", "require a.io/b v1.0.0\n", nil},
	{"notes.txt", "", "requests\n", nil},
}

func TestAdded(t *testing.T) {
	t.Parallel()
	for _, c := range changes {
		added, err := dependencies.Added(c.file, []byte(c.before), []byte(c.after))
		if got := immutable.Map(added, dependencies.Dependency.String); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s gains %q (%v), want %q", c.file, got, err, c.want)
		}
	}
}

func TestInvalidManifestIsAnError(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"package.json", "Cargo.toml", "pyproject.toml"} {
		if added, err := dependencies.Added(file, nil, []byte("[{")); err == nil {
			t.Errorf("%s gains %v, want an error", file, added)
		}
	}
}

func FuzzAdded(f *testing.F) {
	for _, c := range changes {
		f.Add(c.file, []byte(c.after))
	}
	f.Fuzz(func(t *testing.T, file string, content []byte) {
		if added, _ := dependencies.Added(file, content, content); len(added) > 0 {
			t.Errorf("an unchanged %s gains %v", file, added)
		}
		first, _ := dependencies.Added(file, nil, content)
		if again, _ := dependencies.Added(file, nil, content); !slices.Equal(first, again) {
			t.Errorf("%s gains %v, and then %v", file, first, again)
		}
	})
}
