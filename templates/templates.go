// Package templates holds the text of a sprint: the prompts of its roles and
// the documents that it commits. All are Go text templates, and a file of the
// same name under .scrum/templates replaces any of them.
//
// Package [github.com/scrum-cli/scrum/templates/data] lists what a template can read.
//
// # What a template can call
//
// Besides the functions of [text/template]:
//
//	quote TEXT       a fenced block that the text cannot close, of at most 96 KiB
//	line TEXT        one line of at most 300 characters
//	cell TEXT        the same, for a table
//	escape TEXT      one line of at most 600 characters, with its Markdown and HTML shown as text
//	escapeCell TEXT  the same, for a table, of at most 300
//	code TEXT        inline code
//	codeCell TEXT    the same, for a table, of at most 300 characters
//	codeList TEXTS   each as inline code, with commas between
//	list SLICE       the items, with commas between
//	count N NOUN     "1 story", "2 stories"
//	usd AMOUNT       "$1.50"
//	inc N            N + 1
//	failure CHECK    how a check failed, with its output
//	feedback ITEM    what was said on a pull request, and by whom
//	graph SPRINT     the stories' dependencies, in Mermaid
//
// Whatever an agent, a check or a stranger wrote belongs in quote, line or cell,
// so that it cannot pass for the template's own words. What is posted on GitHub belongs
// in quote, escape or escapeCell.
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

// Dir is where a repository keeps its own templates.
const Dir = ".scrum/templates"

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
		return "", fmt.Errorf("unknown template %s: `scrum template` lists them", name)
	}
	return string(text), nil
}

// Set is the built-in templates with a user's overrides.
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
			return nil, overrideError(err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if _, err := Builtin(name); err != nil && !isRules(name) {
			return nil, fmt.Errorf("%s: %w", Dir, err)
		}
	}
	return &Set{root}, nil
}

func overrideError(err error) error {
	return fmt.Errorf("%s/%s: correct it, or delete it to use the built-in one", Dir, strings.TrimPrefix(err.Error(), "template: "))
}

// render joins the named templates, with a blank line between them.
func (s *Set) render(dot any, names ...string) (string, error) {
	var text strings.Builder
	for _, name := range names {
		if err := s.root.ExecuteTemplate(&text, name, dot); err != nil {
			return "", overrideError(err)
		}
		text.WriteString("\n\n")
	}
	return tidy(text.String()), nil
}

// tidy leaves one blank line wherever a template's conditions left several.
// Fenced text is someone else's, and stays as it is.
func tidy(text string) string {
	var out strings.Builder
	fence, blank := "", true
	for line := range strings.Lines(text) {
		empty := strings.TrimSpace(line) == ""
		if fence == "" && empty && blank {
			continue
		}
		if fence == "" && strings.HasPrefix(line, "```") {
			fence = line[:len(line)-len(strings.TrimLeft(line, "`"))]
		} else if strings.TrimSpace(line) == fence {
			fence = ""
		}
		blank = empty
		out.WriteString(line)
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}
