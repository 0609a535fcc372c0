package testreport

import (
	"path/filepath"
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
	tapUnescape  = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

const (
	tapIndent   = 4
	tapMaxDepth = 16
)

// tapReader holds each test point back until its diagnostics have been read.
type tapReader struct {
	found *collector
	// roots are the spellings of the worktree's path. Node names a test file
	// by its full path, which differs from one run to the next.
	roots []string
	// subtests are the names of the open subtests, by depth.
	subtests [tapMaxDepth]string
	point    *job.TestResult
	// blockEnd is the line that closes the open YAML block, if there is one.
	blockEnd string
	// unbuilt means that a comment since the last point told of a load error.
	unbuilt bool
	// points counts the test points at the top level, and planned those that the plans announce.
	points, planned int
}

func newTAPReader(found *collector, dir string) *tapReader {
	r := &tapReader{found: found, roots: []string{dir}}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		r.roots = append(r.roots, resolved)
	}
	return r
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
	r.flush()
	if name, ok := strings.CutPrefix(text, "# Subtest: "); ok {
		r.subtests[depth] = r.name(name)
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
	r.point = &job.TestResult{Suite: strings.Join(r.subtests[:depth], " > "), Name: r.name(description), Status: status}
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
	case strings.HasPrefix(text, "code: ") && IsBuildError(text), strings.HasPrefix(text, "exitCode: ") && r.unbuilt:
		r.point.Status = job.TestBroken
	}
}

func (r *tapReader) end() {
	r.flush()
	r.found.partial = r.found.partial || r.points > 0 && r.points != r.planned
}

func (r *tapReader) flush() {
	if r.point != nil {
		r.found.add(r.point.Suite, r.point.Name, r.point.Status)
		r.point, r.unbuilt = nil, false
	}
}

func (r *tapReader) name(description string) string {
	name := tapUnescape.Replace(strings.TrimSpace(description))
	for _, root := range r.roots {
		name = strings.TrimPrefix(name, root+"/")
	}
	return clip(name)
}
