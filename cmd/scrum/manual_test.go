package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The manual's examples run in the scripts of testdata/script/manual, with two more commands:
//
//	example CODE LINE   have sh run a line that the manual shows, and expect that exit code
//	walk PAGE           run every `console` block of a page, and expect the lines that it shows
func init() {
	commands["example"] = plain(2, func(ts *testscript.TestScript, args []string) {
		cmdExits(ts, []string{args[0], "sh", "-c", args[1]})
	})
	commands["walk"] = plain(1, cmdWalk)
}

var (
	fenced         = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	exampleLine    = regexp.MustCompile(`(?m)^((?:scrum|git|mkdir) .*?)(?: +# .*)?$`)
	exampleCommand = regexp.MustCompile(`(?m)^example \d '(.*)'$`)
)

// blocks returns the fenced code of one language in the files that match.
func blocks(tb testing.TB, language string, patterns ...string) (found []string) {
	for _, text := range contents(tb, patterns...) {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] == language {
				found = append(found, block[2])
			}
		}
	}
	if len(found) == 0 {
		tb.Fatalf("no %s in %s", language, patterns)
	}
	return found
}

func contents(tb testing.TB, patterns ...string) (texts []string) {
	for _, pattern := range patterns {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				tb.Fatal(err)
			}
			// The reference is made from the help, whose examples have a test of their own.
			if filepath.Base(name) != "commands.md" {
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}

var manual = []string{"../../README.md", "../../docs/*.md"}

func TestManualAndItsScriptsHaveTheSameExamples(t *testing.T) {
	t.Parallel()
	var shown, run []string
	for _, line := range exampleLine.FindAllStringSubmatch(strings.Join(blocks(t, "sh", manual...), ""), -1) {
		shown = append(shown, line[1])
	}
	for _, command := range exampleCommand.FindAllStringSubmatch(strings.Join(contents(t, "testdata/script/manual/*"), ""), -1) {
		run = append(run, strings.ReplaceAll(command[1], "''", "'"))
	}
	for _, line := range shown {
		if !slices.Contains(run, line) {
			t.Errorf("no script in testdata/script/manual runs: %s", line)
		}
	}
	for _, line := range run {
		if !slices.Contains(shown, line) {
			t.Errorf("the manual no longer shows: %s", line)
		}
	}
}

func TestManualsConfigurationsLoad(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	for _, block := range blocks(t, "yaml", manual...) {
		if err := os.WriteFile(s.path("repo", ".scrum", "config.yaml"), []byte(block), 0o644); err != nil {
			t.Fatal(err)
		}
		if out, err := s.command("scrum", "config", "show").CombinedOutput(); err != nil {
			t.Errorf("%s\nis refused: %s", block, out)
		}
	}
}

var markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)

func TestManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob("../../*.md")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(top, pages...) {
		for _, link := range markdownLink.FindAllStringSubmatch(strings.Join(contents(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(target), link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

var heading, punctuation = regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)

func anchors(page string) (names []string) {
	text, _ := os.ReadFile(page)
	for _, found := range heading.FindAllStringSubmatch(string(text), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

// cmdWalk takes a line that starts with "$ " for a command, and the others for
// some of its output, in order. There, "…" stands for any text.
func cmdWalk(ts *testscript.TestScript, args []string) {
	steps := strings.Split("\n"+strings.Join(blocks(stageOf(ts).tb, "console", "../../docs/"+args[0]), ""), "\n$ ")
	for _, step := range steps[1:] {
		command, shown, _ := strings.Cut(step, "\n")
		if folder, ok := strings.CutPrefix(command, "cd "); ok {
			ts.Check(ts.Chdir(folder))
			continue
		}
		ts.Check(ts.Exec("sh", "-c", "exec 2>&1; "+command))
		rest := ts.ReadFile("stdout")
		for line := range strings.Lines(shown) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*")
			at := regexp.MustCompile("(?m)^" + pattern + "$").FindStringIndex(rest)
			if at == nil {
				ts.Fatalf("%s does not go on with: %s", command, line)
			}
			rest = rest[at[1]:]
		}
	}
}
