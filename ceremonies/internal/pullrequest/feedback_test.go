package pullrequest

import (
	"strings"
	"testing"
)

func TestIgnoreRule(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, check, log, want string }{
		{"named in the log", "docs", "markdownlint-cli2 v0.17\nsprints/sprint-3/plan.md:9:81 MD013", ".markdownlint-cli2.jsonc"},
		{"named by the check", "Prettier", "[warn] sprints/sprint-3/manifest.json", ".prettierignore"},
		{"by a full path", "spelling", "codespell\n/home/runner/work/app/app/sprints/sprint-3/retro.md:4: wurd ==> word", ".codespellrc"},
		{"with an older sprint's", "lint", "sprints/sprint-2/plan.md:1 too long\nsprints/sprint-3/plan.md:1 too long", "ignore sprints/sprint-*/"},
		{"the lessons too", "lint", "sprints/sprint-3/plan.md:1 too long\n.scrum/lessons.md:3 too long", ".scrum/lessons.md"},
		{"the lessons alone", "markdownlint", ".scrum/lessons.md:3:81 MD013", ".scrum/lessons.md"},
		{"the code too", "markdownlint", "sprints/sprint-3/plan.md:9 MD013\nREADME.md:4 MD013", ""},
		{"the code too, with no line", "prettier", "[warn] sprints/sprint-3/plan.md\n[warn] src/app.ts", ""},
		{"a test that fails after the files are listed", "test", "A sprints/sprint-3/plan.md\n--- FAIL: TestCSV\n  csv_test.go:12: got 1", ""},
		{"no document", "markdownlint", "exit 1", ""},
	} {
		if got := ignoreRule(c.check, c.log, []string{"src/app.ts", "sprints/sprint-3/plan.md"}); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: %q, want %q", c.name, got, c.want)
		}
	}
}
