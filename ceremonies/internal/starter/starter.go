// Package starter holds the files that `scrum config init` writes.
package starter

import (
	_ "embed"
	"strconv"
	"strings"
	"text/template"

	"github.com/scrum-cli/scrum/sprints/config"
)

// Skill is the /scrum command for Claude Code.
//
//go:embed SKILL.md
var Skill string

//go:embed config.yaml.tmpl
var configText string

// Findings are what was detected.
type Findings struct {
	config.Config
	Installed []config.CLI
	// UserAgent is the agent that the user-wide file chooses.
	UserAgent string
	// ForProject is false for the user-wide file. Project names its kind, if that is known.
	ForProject bool
	Project    string
}

// Config returns a commented configuration that sets only what was found.
func Config(found Findings) (string, error) {
	// Go's escapes are all YAML's too.
	parsed, err := template.New("config").Funcs(template.FuncMap{"quote": strconv.Quote, "list": list}).Parse(configText)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, found)
	return text.String(), err
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
