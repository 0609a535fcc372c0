package testreport

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/shell"
	"github.com/scrum-cli/scrum/internal/text"
)

// pytestFlag has pytest's short summary list what passed, besides what failed.
// It goes last, where it outranks a -r of the project's.
const pytestFlag = "-rpfE"

var (
	environmentManagers = []string{"uv", "poetry", "pdm", "pipenv", "hatch"}

	pytestHeading = regexp.MustCompile(`^_+ (?:ERROR at \w+ of )?(\S{2}.*) _+$`)
	// pytestSubtest matches a failed subtest's label, which stands in the place of the word FAILED.
	pytestSubtest = regexp.MustCompile(`^SUBFAILED[(\[].*?[)\]] (\S+::)`)
	pytestResult  = regexp.MustCompile(`^(PASSED|FAILED|ERROR) (.+?)::((?:\w+::)*)([^\[]+?(?:\[.*?\])?)(?: - (.*))?$`)
)

// endsInLonePytest reports whether a flag added at the script's end reaches
// pytest. A script that does more than cd before that may hide a second pytest,
// whose summary would lack the passes.
func endsInLonePytest(script shell.Script, end int) bool {
	commands := slices.DeleteFunc(slices.Clone(script.Commands), func(c shell.Command) bool { return slices.Index(c.Args, "cd") == 0 })
	return len(commands) == 1 && slices.Contains(commands[0].Ends, end) && runsPytest(commands[0].Args)
}

func runsPytest(args []string) bool {
	at := slices.IndexFunc(args, func(arg string) bool { return path.Base(arg) == "pytest" })
	if at < 0 || slices.Contains(args, "--") {
		return false
	}
	asModule := at == 2 && strings.HasPrefix(path.Base(args[0]), "python") && args[1] == "-m"
	managed := at >= 2 && slices.Contains(environmentManagers, args[0]) && args[1] == "run"
	return at == 0 || asModule || managed
}

// FlagRejected reports whether a command failed only for the flag that Command
// gave it, as pytest does with its terminal plugin off.
func FlagRejected(output string) bool {
	return strings.Contains(output, "unrecognized arguments: "+pytestFlag)
}

// pytestReader reads pytest's short summary. That cuts a failure's message to
// fit the line, so load errors are also taken from the tracebacks above it.
type pytestReader struct {
	found *collector
	// heading names the test whose traceback is being read.
	heading   string
	unbuilt   map[string]bool
	inSummary bool
	// failedInPart has the tests of which a subtest failed.
	failedInPart map[job.TestResult]bool
}

func newPytestReader(found *collector) *pytestReader {
	return &pytestReader{found: found, unbuilt: map[string]bool{}, failedInPart: map[job.TestResult]bool{}}
}

func (r *pytestReader) read(line string) {
	line = text.StripANSI(line)
	if strings.HasPrefix(line, "===") {
		r.inSummary = strings.Contains(line, " short test summary info ")
	} else if r.inSummary {
		r.result(line)
	} else if match := pytestHeading.FindStringSubmatch(line); match != nil {
		r.heading = clip(match[1])
	} else if raised, ok := strings.CutPrefix(line, "E "); ok && raisesBuildError(raised) && len(r.unbuilt) < maxTests {
		r.unbuilt[r.heading] = true
	}
}

func (r *pytestReader) result(line string) {
	match := pytestResult.FindStringSubmatch(pytestSubtest.ReplaceAllString(line, "FAILED $1"))
	if match == nil {
		if uncollected, ok := strings.CutPrefix(line, "ERROR "); ok {
			file, _, _ := strings.Cut(uncollected, " - ")
			r.found.add(file, "", job.TestBroken)
		}
		return
	}
	word, file, classes, name, message := match[1], match[2], match[3], match[4], match[5]
	status := job.TestFailed
	if word == "PASSED" {
		status = job.TestPassed
	} else if raisesBuildError(message) || r.unbuilt[clip(strings.ReplaceAll(classes, "::", ".")+name)] {
		status = job.TestBroken
	}
	test := job.TestResult{Suite: clip(strings.TrimSuffix(file+"::"+classes, "::")), Name: clip(name)}
	// A test whose subtests fail is listed once for each, and may be among the passes too, which come first.
	if r.failedInPart[test] {
		return
	}
	if pytestSubtest.MatchString(line) && len(r.failedInPart) < maxTests {
		r.failedInPart[test] = true
		r.found.remove(test.Suite, test.Name)
	}
	r.found.add(test.Suite, test.Name, status)
}

// raisesBuildError goes by the exception's type, since an assertion's text may name any.
func raisesBuildError(message string) bool {
	exception, _, _ := strings.Cut(strings.TrimSpace(message), " ")
	return IsBuildError(exception)
}
