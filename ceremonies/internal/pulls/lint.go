package pulls

import (
	"regexp"
	"strings"
)

// ignoreRules say, for a word in a check's name or log, how that tool is told to skip the documents.
var ignoreRules = []struct{ tool, rule string }{
	{"markdownlint-cli2", `Add "sprints/sprint-*/**" to "ignores" in .markdownlint-cli2.jsonc.`},
	{"markdownlint", "Add the line sprints/sprint-*/ to .markdownlintignore."},
	{"prettier", "Add the line sprints/sprint-*/ to .prettierignore."},
	{"codespell", "Add sprints/sprint-* to skip in .codespellrc."},
	{"cspell", `Add "sprints/sprint-*/**" to "ignorePaths" in cspell.json.`},
	{"typos", `Add "sprints/sprint-*/" to extend-exclude under [files] in _typos.toml.`},
	{"pre-commit", "Add the line exclude: ^sprints/sprint- to .pre-commit-config.yaml."},
	{"super-linter", "Set FILTER_REGEX_EXCLUDE to .*sprints/sprint-.* in its workflow."},
	{"lychee", "Pass it --exclude-path sprints."},
}

// location matches a file and a line, as compilers, test runners and linters print them.
var location = regexp.MustCompile(`[\w./@+-]+\.[A-Za-z]\w*[:(]\d+`)

// ignoreRule returns the rule that a check needs if it fails on nothing but the
// sprint's documents, and otherwise "".
func ignoreRule(name, log, folder string) string {
	if !strings.Contains(log, folder+"/") {
		return ""
	}
	for _, place := range location.FindAllString(log, -1) {
		if !strings.Contains(place, "sprints/sprint-") {
			return ""
		}
	}
	said := strings.ToLower(name + "\n" + log)
	for _, known := range ignoreRules {
		if strings.Contains(said, known.tool) {
			return known.rule
		}
	}
	return "Have it ignore sprints/sprint-*/."
}
