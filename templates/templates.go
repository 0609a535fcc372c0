package templates

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"text/template"
)

// Folder is where a repository keeps its own templates.
const Folder = ".scrum/templates"

//go:embed prompts documents
var builtin embed.FS

// Names lists the templates, as in "prompts/critic.md".
func Names() []string {
	var names []string
	for _, pattern := range []string{"prompts/*.md", "prompts/*/*.md", "documents/*.md"} {
		matches, _ := fs.Glob(builtin, pattern)
		names = append(names, matches...)
	}
	return names
}

// Builtin returns the text of a template as it ships.
func Builtin(name string) (string, error) {
	text, err := builtin.ReadFile(name)
	if err != nil {
		return "", fmt.Errorf("there is no template %s: `scrum template` lists them", name)
	}
	return string(text), nil
}

// Set is the built-in templates with a user's laid over them.
type Set struct {
	root *template.Template
}

// New parses the templates. Overrides are texts by name.
func New(overrides map[string]string) (*Set, error) {
	root := template.New("").Funcs(functions)
	for _, name := range Names() {
		text, overridden := overrides[name]
		if !overridden {
			text, _ = Builtin(name)
		}
		if _, err := root.New(name).Parse(text); err != nil {
			return nil, faulty(err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if _, err := Builtin(name); err != nil && !isRules(name) {
			return nil, fmt.Errorf("%s: %w", Folder, err)
		}
	}
	return &Set{root}, nil
}

func faulty(err error) error {
	return fmt.Errorf("%s/%s: correct it, or delete it to use the built-in one", Folder, strings.TrimPrefix(err.Error(), "template: "))
}
