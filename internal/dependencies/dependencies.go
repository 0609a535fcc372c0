// Package dependencies reads the packages that a project's manifests declare.
package dependencies

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/internal/glob"
)

// Dependency is one package that a manifest asks for.
type Dependency struct {
	Name string
	// Version is the constraint or the source as written, if there is one.
	Version string
	// Group is empty for what the product always needs, and otherwise such as "dev" or "indirect".
	Group string
}

func (d Dependency) String() string {
	text := strings.TrimSpace(d.Name + " " + d.Version)
	if d.Group != "" {
		text += " (" + d.Group + ")"
	}
	return text
}

type parser func(content []byte) ([]Dependency, error)

// foreign matches the files that describe someone else's code, or a test's input.
var foreign = []string{"**/{vendor,node_modules,third_party,testdata,fixtures}/**"}

func parserFor(file string) parser {
	switch name := path.Base(file); {
	case glob.Match(foreign, file):
		return nil
	case name == "go.mod":
		return parseGoMod
	case name == "package.json", name == "composer.json":
		return parseJSON
	case name == "Cargo.toml":
		return parseCargo
	case name == "pyproject.toml", name == "Pipfile":
		return parsePythonProject
	case glob.Match([]string{"*requirements*.{txt,in}", "**/requirements/*.{txt,in}"}, file):
		return parseRequirements
	case name == "Gemfile", path.Ext(name) == ".gemspec":
		return parseGems
	case name == "pom.xml":
		return parseMaven
	case name == "build.gradle", name == "build.gradle.kts":
		return parseGradle
	case path.Ext(name) == ".csproj", path.Ext(name) == ".fsproj":
		return parseNuGet
	default:
		return nil
	}
}

// IsManifest reports whether Added can read a file, by its path in the project.
func IsManifest(file string) bool { return parserFor(file) != nil }

// Added returns the packages that a manifest has gained, by group and then by
// name. A new version or group of an old package is not one. A version of the file
// that does not exist is empty, and one that is not valid is an error.
func Added(file string, before, after []byte) ([]Dependency, error) {
	old, err := parse(file, before)
	if err != nil {
		return nil, err
	}
	now, err := parse(file, after)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, dependency := range old {
		known[dependency.key()] = true
	}
	slices.SortFunc(now, func(a, b Dependency) int {
		return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name), strings.Compare(a.Version, b.Version))
	})
	var added []Dependency
	for _, dependency := range now {
		if dependency.Name != "" && !known[dependency.key()] {
			known[dependency.key()] = true
			added = append(added, dependency)
		}
	}
	return added, nil
}

func parse(file string, content []byte) ([]Dependency, error) {
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff")))
	read := parserFor(file)
	if read == nil || len(content) == 0 {
		return nil, nil
	}
	return read(content)
}

// key is the same for two spellings of one name.
func (d Dependency) key() string { return strings.ToLower(d.Name) }
