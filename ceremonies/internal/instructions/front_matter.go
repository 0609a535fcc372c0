package instructions

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// frontMatter is the YAML at the top of a rule or a skill.
type frontMatter struct {
	Description string `yaml:"description"`
	UsersOnly   bool   `yaml:"disable-model-invocation"`
	// Paths is a list, or a string with commas.
	Paths yaml.Node `yaml:"paths"`
}

// frontMatterOf reads each key by itself, since people write such files with values
// that are not valid YAML. An invalid description is taken as it stands.
func frontMatterOf(content string) (about frontMatter) {
	rest, opened := strings.CutPrefix(content, "---\n")
	block, _, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return about
	}
	for _, entry := range frontMatterEntry.FindAllString(block, -1) {
		if yaml.Unmarshal([]byte(entry), &about) != nil && strings.HasPrefix(entry, "description:") {
			about.Description = strings.TrimPrefix(entry, "description:")
		}
	}
	return about
}

var (
	// frontMatterEntry matches a key with its value, which goes on in lines that are indented or list items.
	frontMatterEntry = regexp.MustCompile(`(?m)^\w.*(\n+[ \t-].*)*`)
	// listedGlob ends at a comma that is not in braces.
	listedGlob = regexp.MustCompile(`(\{[^}]*\}|[^,\s])+`)
)

func (f frontMatter) globs() []string {
	var globs []string
	if f.Paths.Decode(&globs) != nil {
		return listedGlob.FindAllString(f.Paths.Value, -1)
	}
	return globs
}
