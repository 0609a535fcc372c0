package ecosystem

import (
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

type dotnet struct{}

var (
	dotnetProject   = lazy.Regexp(`\.[cf]sproj$`)
	dotnetTestFile  = lazy.Regexp(`Tests?\.[cf]sproj$`)
	dotnetTestSDK   = lazy.Regexp(`(?i)Microsoft\.NET\.Test\.Sdk|xunit|nunit|mstest|tunit`)
	dotnetReference = lazy.Regexp(`<ProjectReference\s+Include="([^"]+)"`)

	dotnetLinters = []linter{{kind: formatGate, tool: "dotnet format", args: "--verify-no-changes", checkFlags: []string{"--verify-no-changes"}}}
)

func (dotnet) conventions() conventions {
	return conventions{
		markers:   []string{"*.sln", "*.slnx", "*.csproj", "*.fsproj"},
		isPart:    isInSolution,
		manifests: []string{"*.{csproj,fsproj,sln,slnx}", "packages.lock.json", "Directory.{Build,Packages}.props", "global.json"},
		tests:     []string{"**/*{Test,Tests}.{cs,fs}", "**/*{.Test,Tests}/**", "test/**", "tests/**"},
		testFile:  dotnetTestFile,
		runners:   []string{"dotnet test"},
		linters:   dotnetLinters,
	}
}

func solutions(t *tree) []string { return t.named("*.{sln,slnx}") }

func isInSolution(t *tree) bool {
	return t.enclosing(func(outer *tree, _ string) bool {
		return slices.ContainsFunc(t.named("*.{csproj,fsproj}"), func(project string) bool { return outer.mentions(project, solutions(outer)...) })
	}) != nil
}

func (dotnet) detect(t *tree) toolchain {
	files := solutions(t)
	if len(files) == 0 {
		files = t.named("*.{csproj,fsproj}")
	}
	if len(files) == 0 {
		return toolchain{}
	}
	// Of several solutions, the largest has the most projects.
	target := quotePath(slices.MaxFunc(files, func(a, b string) int { return len(t.read(a)) - len(t.read(b)) }))
	found := toolchain{
		confidence: declared,
		name:       ".NET",
		setup:      "dotnet restore " + target,
		build:      "dotnet build " + target,
		test:       "dotnet test " + target,
		keep:       []string{"obj"},
		tools:      []string{"dotnet"},
	}
	holdsTests := func(project string) bool {
		return dotnetTestFile().MatchString(project) || dotnetTestSDK().MatchString(t.read(project))
	}
	if slices.ContainsFunc(t.matching(dotnetProject()), holdsTests) || slices.ContainsFunc(files, func(file string) bool { return t.mentions("Tests", file) && !dotnetProject().MatchString(file) }) {
		found.confidence, found.gates = native, t.lint(dotnetLinters, "")
	}
	return found
}

func (dotnet) localPaths(t *tree) []string {
	var paths []string
	for _, project := range t.matching(dotnetProject()) {
		paths = append(paths, immutable.Map(captures(dotnetReference(), t.read(project)), func(file string) string {
			return path.Join(path.Dir(project), path.Dir(strings.ReplaceAll(file, `\`, "/")))
		})...)
	}
	return paths
}
