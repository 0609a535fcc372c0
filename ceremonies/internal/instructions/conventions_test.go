package instructions_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/ceremonies/internal/instructions"
)

type files map[string]string

// prompt returns a line for each file that a prompt has. A text of "-> target" makes a link.
func prompt(tb testing.TB, project files, work ...string) (lines []string) {
	tb.Helper()
	tree := fstest.MapFS{}
	for name, content := range project {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink && name != fuzzed {
			tree[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	conventions, err := instructions.ReadConventions(tree, slices.Sorted(maps.Keys(project)))
	if err != nil {
		tb.Fatal(err)
	}
	for _, file := range conventions.For(work) {
		lines = append(lines, file.Path+": "+file.Text)
	}
	return lines
}

func TestConventions(t *testing.T) {
	scoped := files{
		"web/CLAUDE.md": "Web.", "api/AGENTS.md": "API.", "api/.claude/rules/a.md": "API rule.", "vendor/x/AGENTS.md": "Theirs.",
		".claude/rules/go.md": "---\npaths:\n- \"**/*.go\"\n---\nGo.",
		".claude/rules/ts.md": "\uFEFF---\r\npaths: src/**/*.{ts,tsx}, lib/**\r\n---\r\nTS.\r\n",
	}
	for name, test := range map[string]struct {
		project    files
		work, want []string
	}{
		"none": {project: files{"README.md": "Hello.", "CLAUDE.md/a": "", "AGENTS.md": " \n", ".claude": "a file"}},
		"the whole project's": {
			project: files{"AGENTS.md": "Top.", "CLAUDE.md": "-> AGENTS.md", ".claude/CLAUDE.md": "Own.", ".claude/rules/deep/a.md": "Rule.", ".claude/rules/b.txt": "No."},
			want:    []string{"AGENTS.md: Top.", ".claude/CLAUDE.md: Own.", ".claude/rules/deep/a.md: Rule."},
		},
		"imports": {
			project: files{
				"AGENTS.md": "Top.", "CLAUDE.md": "@AGENTS.md @docs/a.md @../b.md @/b.md `@b.md` @logo.png @docs", "b.md": "No.", "logo.png": "PNG\x00\x01\x02",
				"docs/a.md": "@../CLAUDE.md @c.json", "docs/c.json": "{}",
			},
			want: []string{
				"AGENTS.md: Top.", "CLAUDE.md: `@AGENTS.md` `@docs/a.md` @../b.md @/b.md `@b.md` `@logo.png` @docs",
				"docs/a.md: `@../CLAUDE.md` `@c.json`", "docs/c.json: {}",
			},
		},
		"for other paths": {project: scoped, work: []string{"README.md"}, want: []string{
			".claude/rules/go.md: [Read this file before you work on **/*.go.]",
			".claude/rules/ts.md: [Read this file before you work on src/**/*.{ts,tsx}, lib/**.]",
			"api/AGENTS.md: [Read this file before you work on api/**.]",
			"api/.claude/rules/a.md: [Read this file before you work on api/**.]",
			"web/CLAUDE.md: [Read this file before you work on web/**.]",
		}},
		"for these paths": {project: scoped, work: []string{"api/*.go", "src/a/b.tsx"}, want: []string{
			".claude/rules/go.md: ---\npaths:\n- \"**/*.go\"\n---\nGo.",
			".claude/rules/ts.md: ---\npaths: src/**/*.{ts,tsx}, lib/**\n---\nTS.",
			"api/AGENTS.md: API.", "api/.claude/rules/a.md: API rule.",
			"web/CLAUDE.md: [Read this file before you work on web/**.]",
		}},
		"a rule whose paths are invalid holds everywhere": {
			project: files{".claude/rules/a.md": "---\npaths: *.go\n---\nGo."},
			want:    []string{".claude/rules/a.md: ---\npaths: *.go\n---\nGo."},
		},
		"skills": {
			project: files{
				".claude/skills":         "-> ../skills",
				"skills/folded/SKILL.md": "---\nname: a\ndescription: >\n  Cut a\n  release.\n---\nSteps.",
				"skills/loose/SKILL.md":  "---\ndescription: Use when: testing\n---\nSteps.",
				"skills/plain/SKILL.md":  "Steps.",
				"skills/users/SKILL.md":  "---\ndescription: Deploy: now\ndisable-model-invocation: true\n---\nSteps.",
				"skills/README.md":       "No skill.",
			},
			want: []string{
				".claude/skills/folded/SKILL.md: [A skill. Read this file if it fits your task: Cut a release.]",
				".claude/skills/loose/SKILL.md: [A skill. Read this file if it fits your task: Use when: testing]",
				".claude/skills/plain/SKILL.md: [A skill. Read this file if it fits your task: plain]",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, prompt(t, test.project, test.work...)); diff != "" {
				t.Errorf("conventions (-want +got):\n%s", diff)
			}
		})
	}
}

const maxPrompt = 80 << 10

func TestConventionsAreBounded(t *testing.T) {
	project := files{}
	for i := range 10 {
		project[fmt.Sprintf(".claude/rules/%d.md", i)] = strings.Repeat(fmt.Sprintln("Rule", i), 5000)
	}
	for i := range 500 {
		project[fmt.Sprintf("packages/%d/AGENTS.md", i)] = "Own."
	}
	got := strings.Join(prompt(t, project), "\n")
	for _, want := range []string{"[Read the rest in .claude/rules/0.md.]", ".claude/rules/9.md: [Read this file before you begin.]", " more. Look for"} {
		if !strings.Contains(got, want) || len(got) > maxPrompt {
			t.Errorf("%d bytes, which should have %q", len(got), want)
		}
	}
}

const fuzzed = ".claude/rules/fuzzed.md"

// Whatever a rule says, the prompt quotes it or names it.
func FuzzConventions(f *testing.F) {
	f.Add("---\npaths: [a, \"b/**\"]\ndescription: a: b\n---\n@../../CLAUDE.md @fuzzed.md")
	f.Add("---\npaths: &a [*a]\n---")
	f.Fuzz(func(t *testing.T, content string) {
		got := strings.Join(prompt(t, files{fuzzed: content + "\nRule.", "CLAUDE.md": "Top."}, "a"), "\n")
		if !strings.Contains(got, fuzzed) && !strings.ContainsRune(content, 0) {
			t.Errorf("the rule is missing from %q", got)
		}
	})
}
