package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/scrum-cli/scrum/internal/corpus"
	"github.com/scrum-cli/scrum/internal/gittest"
)

// The script's project has a copy of each of the release's templates, behind a
// line that names it. The script has one more command:
//
//	rendered FILE  every copy's line must be in the file
func TestCorpusTemplatesAllRender(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	c := corpus.Load(t)
	repo := t.TempDir()
	c.Unpack(t, c.Entry(t, "templates"), repo)
	mark := func(name string) string { return "Rendered from " + name + ".\n\n" }
	copies := gittest.Files{}
	for name := range strings.FieldsSeq(gittest.Git(t, repo, "ls-files", ".scrum/templates")) {
		text, err := os.ReadFile(filepath.Join(repo, name))
		if err != nil {
			t.Fatal(err)
		}
		copies[name] = mark(name) + string(text)
	}
	if len(copies) != 75 {
		t.Fatalf("the corpus has %d of the release's 75 templates", len(copies))
	}

	withRendered := maps.Clone(commands)
	withRendered["rendered"] = plain(1, func(ts *testscript.TestScript, args []string) {
		var missing []string
		for name := range copies {
			if !strings.Contains(ts.ReadFile(args[0]), strings.TrimSpace(mark(name))) {
				missing = append(missing, name)
			}
		}
		if len(missing) > 0 {
			ts.Fatalf("never rendered: %s", missing)
		}
	})
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/released-templates.txtar"},
		Cmds:  withRendered,
		Setup: func(env *testscript.Env) error {
			gittest.Write(t, filepath.Join(env.WorkDir, "repo"), copies)
			return setUp(env)
		},
	})
}
