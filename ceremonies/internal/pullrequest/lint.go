package pullrequest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/sprints/lessons"
)

// linter is a word in a check's name or log, and how that tool is told to skip two paths.
type linter struct{ tool, rule string }

// linters ends with the advice for any other tool.
var linters = []linter{
	{"markdownlint-cli2", `Add %q and %q to "ignores" in .markdownlint-cli2.jsonc.`},
	{"markdownlint", "Add the lines %s and %s to .markdownlintignore."},
	{"prettier", "Add the lines %s and %s to .prettierignore."},
	{"codespell", "Add ./%s,./%s to skip in .codespellrc."},
	{"cspell", `Add %q and %q to "ignorePaths" in cspell.json.`},
	{"typos", "Add %q and %q to extend-exclude under [files] in _typos.toml."},
	{"lychee", "Add ^sprints/sprint- and lessons.md to exclude_path in lychee.toml, which skips %s and %s."},
	{"pre-commit", `Add the line exclude: ^(sprints/sprint-|\.scrum/) to .pre-commit-config.yaml, which skips %s and %s.`},
	{"super-linter", `Set FILTER_REGEX_EXCLUDE to .*(sprints/sprint-|\.scrum/).* in its workflow, which skips %s and %s.`},
	{"", "Have it ignore %s and %s."},
}

// documents matches every sprint's folder.
const documents = "sprints/sprint-*/**"

// location matches a file and a line, as compilers, test runners and linters print them.
var location = regexp.MustCompile(`[\w./@+-]+\.[A-Za-z]\w*[:(]\d+`)

// ignoreRule returns the rule that a check needs if its log faults a sprint's
// documents, and none of the changed files or any other place. Otherwise it returns "".
func ignoreRule(name, log string, changed []string) string {
	faultsMore := slices.ContainsFunc(location.FindAllString(log, -1), func(place string) bool { return !namesDocument(place) }) ||
		slices.ContainsFunc(changed, func(path string) bool { return !namesDocument(path) && strings.Contains(log, path) })
	if faultsMore || !namesDocument(log) {
		return ""
	}
	said := strings.ToLower(name + "\n" + log)
	known := slices.IndexFunc(linters, func(l linter) bool { return strings.Contains(said, l.tool) })
	return fmt.Sprintf(linters[known].rule, documents, lessons.Path)
}

func namesDocument(text string) bool {
	return strings.Contains(text, "sprints/sprint-") || strings.Contains(text, lessons.Path)
}
