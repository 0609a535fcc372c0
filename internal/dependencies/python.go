package dependencies

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/scrum-cli/scrum/internal/lazy"
)

var (
	requirement = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*((?:[=<>!~@(][^;]*)?)(?:;|$)`)
	// remoteRequirement is a package that only its address names.
	remoteRequirement = lazy.Regexp(`^(?:(?:-e|--editable)\s+)?([a-z+]+://\S+)`)
	// requirementTail is a comment, pip's options or a line's continuation.
	requirementTail = lazy.Regexp(`(?:^|\s)#.*|\s--hash.*|\\$`)
	separators      = lazy.Regexp(`[-_.]+`)
)

// pythonName spells a name as the package index compares them.
func pythonName(name string) string {
	return strings.ToLower(separators().ReplaceAllString(name, "-"))
}

// readRequirement returns nothing for a line that names no package.
func readRequirement(line, group string) []Dependency {
	line = strings.TrimSpace(requirementTail().ReplaceAllString(strings.TrimSpace(line), ""))
	if m := remoteRequirement().FindStringSubmatch(line); m != nil {
		return []Dependency{{Name: m[1], Group: group}}
	}
	if m := requirement().FindStringSubmatch(line); m != nil {
		return []Dependency{{Name: pythonName(m[1]), Version: strings.TrimSpace(m[2]), Group: group}}
	}
	return nil
}

func parseRequirements(content []byte) ([]Dependency, error) {
	var found []Dependency
	for line := range strings.Lines(string(content)) {
		found = append(found, readRequirement(line, "")...)
	}
	return found, nil
}

// parsePythonProject reads the standard tables, and those of uv, PDM, Poetry and Pipenv.
func parsePythonProject(content []byte) ([]Dependency, error) {
	var manifest table
	err := toml.Unmarshal(content, &manifest)
	found := slices.Concat(
		manifest.table("project").requirements("dependencies", ""),
		manifest.table("build-system").requirements("requires", "build"),
		manifest.table("tool", "uv").requirements("dev-dependencies", "dev"),
		manifest.table("project", "optional-dependencies").requirementGroups(),
		manifest.table("dependency-groups").requirementGroups(),
		manifest.table("tool", "pdm", "dev-dependencies").requirementGroups(),
		manifest.table("tool", "poetry", "dependencies").pythonPackages(""),
		manifest.table("tool", "poetry", "dev-dependencies").pythonPackages("dev"),
		manifest.table("packages").pythonPackages(""),
		manifest.table("dev-packages").pythonPackages("dev"),
	)
	groups := manifest.table("tool", "poetry", "group")
	for group := range groups {
		found = append(found, groups.table(group, "dependencies").pythonPackages(group)...)
	}
	return found, err
}

func (t table) requirements(key, group string) []Dependency {
	var found []Dependency
	list, _ := t[key].([]any)
	for _, item := range list {
		if line, ok := item.(string); ok {
			found = append(found, readRequirement(line, group)...)
		}
	}
	return found
}

func (t table) requirementGroups() []Dependency {
	var found []Dependency
	for group := range t {
		found = append(found, t.requirements(group, group)...)
	}
	return found
}

func (t table) pythonPackages(group string) []Dependency {
	found := t.packages(group)
	for i := range found {
		found[i].Name = pythonName(found[i].Name)
	}
	return slices.DeleteFunc(found, func(d Dependency) bool { return d.Name == "python" })
}
