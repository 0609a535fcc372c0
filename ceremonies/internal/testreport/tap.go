package testreport

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
)

var (
	// The number is required: go test prints "ok" before a package's name.
	tapPoint     = regexp.MustCompile(`^(not )?ok \d+(?:$| +(?:- *)?(.*))`)
	tapPlan      = regexp.MustCompile(`^1\.\.(\d+)`)
	tapDirective = regexp.MustCompile(`(?i)(?:^|\s)#\s*(skip|todo)`)
	tapTime      = regexp.MustCompile(` # time=\S+(?: \{)?$`)
	// tapMessage captures the text of a diagnostic, unless that follows on lines of its own.
	tapMessage  = regexp.MustCompile(`^(?:error|message):(?: [|>][-+]?| ['"]?(.*?)['"]?)?$`)
	tapSummary  = regexp.MustCompile(`^(?:Subtest: |(?:tests|pass|fail) +\d)`)
	tapUnescape = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

const (
	tapIndent   = 4
	tapMaxDepth = 16
)

// tapReader holds each test point back until its diagnostics have been read.
type tapReader struct {
	found *collector
	// subtests are the names of the open subtests, by depth.
	subtests [tapMaxDepth]string
	point    *job.TestResult
	// blockEnd is the line that closes the open YAML block, if there is one.
	blockEnd string
	// inMessage means that the lines of a failure's message are being read.
	inMessage bool
	// unbuilt means that a comment since the last point told of a load error.
	unbuilt bool
	// points counts the test points at the top level, and planned those that the plans announce.
	points, planned int
}

func (r *tapReader) read(line string) {
	line = strings.TrimRight(line, " \t\r")
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	depth := min(indent/tapIndent, tapMaxDepth-1)

	if r.blockEnd != "" && (text == "" || indent >= len(r.blockEnd)-len("...")) {
		r.diagnostic(line, text)
		return
	}
	r.blockEnd = ""
	if text == "---" && indent > 0 && r.point != nil {
		r.blockEnd = line[:indent] + "..."
		return
	}
	if comment, ok := strings.CutPrefix(text, "# "); ok && r.point != nil && r.point.Message == "" && !tapSummary.MatchString(comment) {
		r.point.Message = comment
	}
	r.flush()
	if name, ok := strings.CutPrefix(text, "# Subtest: "); ok {
		r.subtests[depth] = tapName(name)
	} else if match := tapPoint.FindStringSubmatch(text); match != nil {
		if depth == 0 {
			r.points++
		}
		r.begin(depth, match[1] == "", match[2])
	} else if plan := tapPlan.FindStringSubmatch(line); plan != nil {
		count, _ := strconv.Atoi(plan[1]) // one that is too large matches no run either
		r.planned += count
	} else if strings.HasPrefix(text, "#") && IsBuildError(text) {
		r.unbuilt = true
	}
}

func (r *tapReader) begin(depth int, ok bool, description string) {
	status := job.TestFailed
	if ok {
		status = job.TestPassed
	}
	if at := tapDirective.FindStringIndex(description); at != nil {
		description, status = description[:at[0]], job.TestSkipped
	}
	r.point = &job.TestResult{Suite: strings.Join(r.subtests[:depth], " > "), Name: tapName(description), Status: status}
}

func (r *tapReader) diagnostic(line, text string) {
	switch {
	case line == r.blockEnd:
		r.blockEnd = ""
		r.flush()
	case r.point == nil:
	case text == "type: 'suite'" && r.point.Status == job.TestPassed, text == "failureType: 'subtestsFailed'":
		// A group says nothing that its tests have not.
		r.point = nil
	case r.point.Status != job.TestFailed:
	case r.inMessage && len(line)-len(text) > len(r.blockEnd)-len("..."):
		if len(r.point.Message) < maxRawMessage {
			r.point.Message += text + "\n"
		}
	case r.point.Message == "" && tapMessage.MatchString(text):
		r.point.Message = tapMessage.FindStringSubmatch(text)[1]
		r.inMessage = r.point.Message == ""
		return
	case strings.HasPrefix(text, "code: ") && IsBuildError(text), strings.HasPrefix(text, "exitCode: ") && r.unbuilt:
		r.point.Status = job.TestBroken
	}
	r.inMessage = r.inMessage && (text == "" || len(line)-len(text) > len(r.blockEnd)-len("..."))
}

func (r *tapReader) end() {
	r.flush()
	r.found.partial = r.found.partial || r.points > 0 && r.points != r.planned
}

func (r *tapReader) flush() {
	if r.point != nil {
		r.found.add(*r.point)
		r.point, r.unbuilt, r.inMessage = nil, false, false
	}
}

func tapName(description string) string {
	return tapUnescape.Replace(strings.TrimSpace(tapTime.ReplaceAllString(description, "")))
}
