package main

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

// cmdRefused runs scrum on bad input, which must get one line and leave nothing behind.
func cmdRefused(ts *testscript.TestScript, args []string) {
	code, sentence := args[0], regexp.MustCompile(args[1])
	before := filesIn(ts)
	cmdExits(ts, slices.Concat([]string{code, "scrum"}, args[2:]))

	// Notes on what was detected may come first.
	_, complaint, _ := strings.Cut("\n"+ts.ReadFile("stderr"), "\nscrum: ")
	if strings.Count(complaint, "\n") != 1 || !sentence.MatchString(strings.TrimSpace(complaint)) || ts.ReadFile("stdout") != "" {
		ts.Fatalf("want nothing on stdout, and on stderr one last line that matches %#q", sentence)
	}
	if diff := cmp.Diff(before, filesIn(ts)); diff != "" {
		ts.Fatalf("the refusal left a trace (-before +after):\n%s", diff)
	}
}

// filesIn lists the paths in the script's folder.
func filesIn(ts *testscript.TestScript) (paths []string) {
	ts.Check(filepath.WalkDir(stageOf(ts).dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}
