package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/cmd/internal/cli"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func generate(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := writeAll(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReferenceIsFresh(t *testing.T) {
	const committed = "../../../docs/commands.md"
	fresh := read(t, generate(t), "commands.md")
	if *update {
		if err := os.WriteFile(committed, []byte(fresh), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, committed), fresh); diff != "" {
		t.Errorf("docs/commands.md is stale: run go test ./cmd/internal/docgen -update\n%s", diff)
	}
}

func TestCompletionScriptsAskTheProgram(t *testing.T) {
	dir := generate(t)
	for name, start := range map[string]string{"scrum.bash": "# bash completion", "_scrum": "#compdef scrum", "scrum.fish": "# fish completion"} {
		if script := read(t, dir, "completions", name); !strings.HasPrefix(script, start) || !strings.Contains(script, "__complete") {
			t.Errorf("%s starts with %.80q", name, script)
		}
	}
}

func TestManPagesShowTheHelpAsItIsWritten(t *testing.T) {
	if _, err := exec.LookPath("groff"); err != nil {
		t.Skip("groff is not installed")
	}
	dir, pages := generate(t), describe(cli.Tree()).All()
	groff := exec.Command("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n")
	for _, p := range pages {
		groff.Args = append(groff.Args, filepath.Join(dir, "man1", p.Name()+".1"))
	}
	var warnings strings.Builder
	groff.Stderr = &warnings
	shown, err := groff.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}

	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	all := words(string(shown))
	for _, p := range pages {
		parts := []string{p.Name() + " - " + p.Short, p.Usage, p.Examples}
		for _, paragraph := range p.Description {
			parts = append(parts, paragraph.Text)
		}
		for _, flag := range p.Flags {
			parts = append(parts, flag.Spelling+" "+flag.Usage)
		}
		for _, part := range parts {
			if !strings.Contains(all, words(part)) {
				t.Errorf("%s(1) does not show %q", p.Name(), part)
			}
		}
	}
}
