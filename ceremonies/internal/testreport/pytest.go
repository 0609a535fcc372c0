package testreport

import (
	"regexp"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

// pytestFlag has pytest's short summary list what passed, besides what failed.
// It goes last, where it outranks a -r of the project's.
const pytestFlag = "-rpfE"

var (
	// A command that does anything else may hide a second pytest, whose summary would lack the passes.
	lonePytest = regexp.MustCompile(`^(cd [\w./-]+ && )?(\w+=[^\s;&|]* +)*((uv|poetry|pdm|pipenv|hatch) run( +[\w=.-]+)* +)?` +
		`([\w./-]*python[\d.]* +-m +|[\w./-]*/)?pytest( [^;&|<>#\\\n]*)?$`)
	endOfFlags = regexp.MustCompile(`\s--(\s|$)`)

	colour        = regexp.MustCompile("\x1b\\[[0-9;]*m")
	pytestHeading = regexp.MustCompile(`^_+ (?:ERROR at \w+ of )?(\S{2}.*) _+$`)
	pytestResult  = regexp.MustCompile(`^(PASSED|FAILED|ERROR) (.+?)::((?:\w+::)*)([^\[]+?(?:\[.*?\])?)(?: - (.*))?$`)
)

func isPytest(command string) bool {
	return lonePytest.MatchString(command) && !endOfFlags.MatchString(command)
}

// Rejected reports whether a command failed only for the flag that Command
// gave it, as pytest does with its terminal plugin off.
func Rejected(output string) bool {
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
}

func (r *pytestReader) read(line string) {
	line = colour.ReplaceAllString(line, "")
	if strings.HasPrefix(line, "===") {
		r.inSummary = strings.Contains(line, " short test summary info ")
	} else if r.inSummary {
		r.result(line)
	} else if match := pytestHeading.FindStringSubmatch(line); match != nil {
		r.heading = clip(match[1])
	} else if raised, ok := strings.CutPrefix(line, "E "); ok && raisesUnbuilt(raised) && len(r.unbuilt) < maxTests {
		r.unbuilt[r.heading] = true
	}
}

func (r *pytestReader) result(line string) {
	match := pytestResult.FindStringSubmatch(line)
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
	} else if raisesUnbuilt(message) || r.unbuilt[clip(strings.ReplaceAll(classes, "::", ".")+name)] {
		status = job.TestBroken
	}
	r.found.add(strings.TrimSuffix(file+"::"+classes, "::"), name, status)
}

// raisesUnbuilt goes by the exception's type, since an assertion's text may name any.
func raisesUnbuilt(message string) bool {
	exception, _, _ := strings.Cut(strings.TrimSpace(message), " ")
	return Unbuilt(exception)
}
