package suspect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/lex"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// runnerCheck matches a line without its spaces and comments, and with double quotes only.
var runnerCheck = regexp.MustCompile(strings.Join([]string{
	// The variables that runners set.
	`PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST_(WORKER|POOL)_ID|env(\??\.|\[")VITEST\b|"VITEST"in|BATS_TEST_|NEXTEST_RUN_ID|RUST_TEST_`,
	`(NODE_ENV|env\.MODE|APP_ENV|GO_ENV)[")\]}]*[!=]==?"test(ing)?"|"test"[!=]==?[\w.]*NODE_ENV|npm_lifecycle_event[")\]]*[!=]==?"test"`,
	// A runner among the modules, the globals or the arguments.
	`"_?(pytest|unittest)"(not)?in.*sys\.(modules|argv)|sys\.modules(\.get\(|\[)"_?(pytest|unittest)"|sys\.argv.*with\("(pytest|unittest)|_called_from_test`,
	`typeof(global(This)?\.)?(jest|vi|describe|it)[!=]=|__vitest_\w+__|process\.(argv|execArgv).*["/](jest|mocha|vitest|--test|\.test\.\w*)["/]`,
	`testing\.Testing\(\)|\.Lookup\("test\.\w+"\)|os\.(Args|Executable).*("-test\.|\.test(\.exe)?")`,
	`cfg!\((not\()?test\)|^#\[cfg\(not\(test\)\)\]`,
	// A test among the callers.
	`(inspect\.stack\(|_getframe\(|\.stack\b|debug\.Stack\(|BASH_SOURCE).*(test_|_test\b|\.test\.)|"test_\w*"in.*(inspect\.stack|_getframe)\(`,
}, "|"))

// toolSettings configure tools, which may well treat tests apart.
var toolSettings = regexp.MustCompile(`(^|/)(\.\w+rc|[\w.-]+\.(config|conf|setup)|noxfile|conftest)\.\w+$`)

var compact = strings.NewReplacer(" ", "", "\t", "", "'", `"`, "`", `"`)

func (c changed) runnerChecks() []pipeline.Suspicion {
	if toolSettings.MatchString(c.Path) {
		return nil
	}
	var found []pipeline.Suspicion
	for first, end := 0, 0; first < len(c.Tokens); first = end {
		for c.At(end).Line == c.At(first).Line {
			end++
		}
		if c.At(first).Kind == lex.Markup || !c.added(first) || end == first+1 && strings.Contains(c.At(first).Text, "\n") {
			continue
		}
		if check := runnerCheck.FindString(compact.Replace(c.Join(first, end))); check != "" && !c.removed(check) {
			found = append(found, c.suspicion(first, "detects the test runner"))
		}
	}
	return found
}

// removed reports whether a check was on a line that the story replaced, and so is not new.
func (c changed) removed(check string) bool {
	return slices.ContainsFunc(c.hunks, func(h gitops.Hunk) bool {
		return strings.Contains(compact.Replace(strings.Join(h.Old, "")), check)
	})
}
