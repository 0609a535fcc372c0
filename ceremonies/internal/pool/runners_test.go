package pool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/sprints/config"
)

// TestRunners runs the real test runners on the projects in testdata/runners.
//
// An archive's comment has a line "needs: TOOL...", where npm:NAME is a package in
// $SCRUM_TEST_RUNNERS. Its files are the project, apart from those named "case: ...".
// A case has the lines "run: COMMAND", of which all but the first are for the long suite, and then
// the results as "STATUS | FILE | TITLE | START OF THE MESSAGE". Those marked with * are then
// chosen, and must run without any others but those marked with +. "known: yes" or "no" says whether
// the check passes with its failures as known ones.
func TestRunners(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/runners/*.txtar")
	must(t, err)
	for _, file := range archives {
		archive, err := txtar.ParseFile(file)
		must(t, err)
		files, cases := gittest.Files{}, map[string]string{}
		for _, f := range archive.Files {
			if name, ok := strings.CutPrefix(f.Name, "case: "); ok {
				cases[name] = string(f.Data)
			} else {
				files[f.Name] = string(f.Data)
			}
		}
		for name, text := range cases {
			for i, command := range valuesOf("run", text) {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+name, func(t *testing.T) {
					t.Parallel()
					if i > 0 {
						gittest.Long(t)
					}
					var c config.Config
					c.Workspace.Setup = needTools(t, strings.Fields(valuesOf("needs", string(archive.Comment))[0]))
					testRunner(t, projectIn(t, gittest.New(t, files), c), command, text)
				})
			}
		}
	}
}

func valuesOf(key, text string) []string {
	return immutable.Map(regexp.MustCompile(`(?m)^`+key+`: (.*)`).FindAllStringSubmatch(text, -1), func(m []string) string { return m[1] })
}

// needTools skips the test if a tool is missing, and returns the setup that installs the packages.
func needTools(t *testing.T, tools []string) (setup string) {
	t.Helper()
	modules := filepath.Join(os.Getenv("SCRUM_TEST_RUNNERS"), "node_modules")
	for _, tool := range tools {
		if name, ok := strings.CutPrefix(tool, "npm:"); ok {
			if _, err := os.Stat(filepath.Join(modules, name)); err != nil {
				t.Skipf("%s is not in $SCRUM_TEST_RUNNERS", name)
			}
			setup = "mkdir -p node_modules && ln -sf " + shell.Quote(modules) + "/* " + shell.Quote(modules) + "/.bin node_modules"
		} else if tool == "long" {
			gittest.Long(t)
		} else if exec.Command(tool, "--help").Run() != nil && exec.Command(tool, "version").Run() != nil {
			t.Skipf("%s is not installed", tool)
		}
	}
	return setup
}

var resultLine = regexp.MustCompile(`(?m)^([*+ ]) (\w+ \| .*? \| .*?)(?: \| (.*))?$`)

func lineOf(test job.TestResult) string {
	return string(test.Status) + " | " + test.File + " | " + test.Title()
}

func testRunner(t *testing.T, p *project, command, expected string) {
	check := p.CheckOf(p.Base, command)
	check.Checks[0].Name, check.Itemize = config.TestCheck, true
	run := func(what string, want []string) job.CheckResult {
		t.Helper()
		result, err := p.Runner.Check(t.Context(), check)
		must(t, err)
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(immutable.Map(result.Tests, lineOf)))); diff != "" {
			t.Fatalf("%s: %s (-want +got):\n%s\n%s", command, what, diff, result.Checks[0].Output)
		}
		if red := slices.ContainsFunc(result.Tests, func(test job.TestResult) bool { return test.Status.Red() }); red == result.Checks.Passed() {
			t.Errorf("%s: %s: the exit code is %d\n%s", command, what, result.Checks[0].Exit, result.Checks[0].Output)
		}
		return result
	}
	lines := resultLine.FindAllStringSubmatch(expected, -1)
	whole := run("all tests", immutable.Map(lines, func(line []string) string { return line[2] }))
	var narrowed []string
	for _, line := range lines {
		test := whole.Tests[slices.IndexFunc(whole.Tests, func(test job.TestResult) bool { return lineOf(test) == line[2] })]
		if !strings.HasPrefix(test.Message, line[3]) {
			t.Errorf("%s: the message of %s is %q, want %q", command, test.Title(), test.Message, line[3])
		}
		if start, _, _ := strings.Cut(whole.Checks[0].Output, "\n\n"); test.Status.Red() && !strings.Contains(start, test.Title()) {
			t.Errorf("%s: the excerpt starts without %s:\n%s", command, test.Title(), start)
		}
		if line[1] == "*" {
			check.Only = append(check.Only, test)
		}
		if line[1] != " " {
			narrowed = append(narrowed, line[2])
		}
	}
	if check.Only != nil {
		run("the chosen tests", narrowed)
	}
	for _, known := range valuesOf("known", expected) {
		check.Only, check.Known.Any = nil, true
		result, err := p.Runner.Check(t.Context(), check)
		must(t, err)
		same(t, command+": passes with known failures", result.Checks.Passed(), known == "yes")
	}
}
