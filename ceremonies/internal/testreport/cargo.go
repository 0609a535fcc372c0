package testreport

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

var (
	// cargoBinary captures a target's source file, from its package, and its name.
	cargoBinary = lazy.Regexp(`^ +Running (?:(?:unittests )?(\S.*) \(|` + "`(?:.* )?" + `)?\S*?([^/\s]+)-[0-9a-f]{16}\b`)
	cargoDocs   = lazy.Regexp(`^ +Doc-tests (\S+)$`)
	// cargoResult lacks the result where the test's own output came between.
	cargoResult  = lazy.Regexp(`^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (.*)$`)
	cargoOutcome = lazy.Regexp(`^(ok|FAILED|ignored)(?:$|, | <)`)
	cargoOutput  = lazy.Regexp(`^---- (.+) std(?:out|err) ----$`)
	cargoPanic   = lazy.Regexp(`^thread '(.+?)'.* panicked at `)
	docTest      = lazy.Regexp(`^(.+?) - (.*?) ?\(line \d+\)$`)
	cargoError   = lazy.Regexp(`^error(?:\[E\d+\])?: `)
	cargoSource  = lazy.Regexp(`^ *--> (.+\.rs):\d+`)
	cargoUnbuilt = lazy.Regexp("^error: could not compile `([^`]+)`(?: \\(\\w+ \"([^\"]+)\")?")

	cargoStatuses = map[string]job.TestStatus{"ok": job.TestPassed, "FAILED": job.TestFailed, "ignored": job.TestSkipped}
)

const docSuite = " (doc)"

// cargoReader reads what cargo test prints.
type cargoReader struct {
	found    *collector
	tree     fs.FS
	packages func() []string
	// binary is the one that runs, if any does.
	binary *cargoTarget
	// firstError is the compiler's first since a target last failed to build, and errorFile where it is.
	firstError, errorFile string
}

// cargoTarget is a binary of tests, or a crate's doc tests.
type cargoTarget struct {
	name, source string
	started      bool
	// tests are the names as the harness prints them.
	tests    []string
	statuses map[string]job.TestStatus
	messages map[string]string
	// waiting is the test whose result is due, and speaking the one whose output is being read.
	waiting, speaking string
	// inFailures means that the results are over, and what follows is the tests' own output.
	inFailures bool
	// listed are the failures in the closing list, whose results other output may have garbled.
	listed []string
}

func newCargoReader(found *collector, tree fs.FS) *cargoReader {
	return &cargoReader{found: found, tree: tree, packages: sync.OnceValue(func() []string { return dirsWith(tree, "Cargo.toml") })}
}

func (r *cargoReader) read(line string) {
	b := r.binary
	switch {
	case b != nil && b.inFailures && !strings.HasPrefix(line, "test result: "):
		b.readFailure(line)
	case strings.HasPrefix(line, " ") && r.begin(line):
	case b == nil || !b.started:
		if b != nil && strings.HasPrefix(line, "running ") {
			b.started = true
		}
		r.readBuild(line)
	case strings.HasPrefix(line, "test result: "):
		if strings.HasPrefix(line, "test result: FAILED") {
			for _, test := range b.listed {
				b.set(test, job.TestFailed)
			}
		}
		r.flush()
		// Doc tests may come in two runs.
		r.open(b.name, b.source)
	case line == "failures:" || line == "successes:":
		b.inFailures = true
	default:
		b.readResult(line)
	}
}

func (r *cargoReader) begin(line string) bool {
	if match := cargoBinary().FindStringSubmatch(line); match != nil && !strings.Contains(line, "rustc ") && !strings.Contains(line, "rustdoc ") {
		r.end()
		r.open(match[2], match[1])
		return true
	}
	match := cargoDocs().FindStringSubmatch(line)
	if match != nil {
		r.end()
		r.open(match[1], "")
	}
	return match != nil
}

func (r *cargoReader) open(name, source string) {
	r.binary = &cargoTarget{name: name, source: source, statuses: map[string]job.TestStatus{}, messages: map[string]string{}}
}

// end is for a binary that has printed no summary. If it began its tests, it crashed.
func (r *cargoReader) end() {
	if b := r.binary; b != nil && b.started {
		if b.waiting != "" {
			b.set(b.waiting, job.TestFailed)
		} else {
			r.found.add(job.TestResult{Runner: job.Cargo, Suite: b.name, Status: job.TestFailed, Message: "the test binary crashed"})
		}
		r.found.partial = true
		r.flush()
	}
}

func (r *cargoReader) readBuild(line string) {
	if !strings.HasPrefix(line, "error") && r.firstError == "" {
		return
	}
	if match := cargoUnbuilt().FindStringSubmatch(line); match != nil {
		suite := strings.ReplaceAll(cmp.Or(match[2], match[1]), "-", "_")
		r.found.add(job.TestResult{Runner: job.Cargo, Suite: suite, Status: job.TestBroken, File: r.locate(r.errorFile, suite, nil, ""), Message: r.firstError})
		r.firstError, r.errorFile = "", ""
	} else if r.firstError == "" && cargoError().MatchString(line) {
		r.firstError = line
	} else if match := cargoSource().FindStringSubmatch(line); match != nil && r.errorFile == "" {
		r.errorFile = match[1]
	}
}

func (b *cargoTarget) readResult(line string) {
	if match := cargoResult().FindStringSubmatch(line); match != nil {
		b.waiting, line = match[1], match[2]
	}
	if match := cargoOutcome().FindStringSubmatch(line); match != nil && b.waiting != "" {
		b.set(b.waiting, cargoStatuses[match[1]])
		b.waiting = ""
	} else if strings.HasSuffix(line, "ok") && b.waiting != "" {
		// The test may have printed no newline. A later result corrects this one.
		b.set(b.waiting, job.TestPassed)
	}
}

func (b *cargoTarget) readFailure(line string) {
	if match := cargoOutput().FindStringSubmatch(line); match != nil {
		b.speaking = match[1]
	} else if line == "failures:" {
		b.speaking, b.listed = "", nil
	} else if test, ok := strings.CutPrefix(line, "    "); ok && b.speaking == "" {
		b.listed = append(b.listed, test)
	} else if cargoPanic().MatchString(line) && !strings.HasPrefix(b.messages[b.speaking], "panic: ") {
		b.messages[b.speaking] = "panic: "
	} else if b.speaking != "" && len(b.messages[b.speaking]) < maxRawMessage && !strings.HasPrefix(line, "note: run with") {
		b.messages[b.speaking] += line + "\n"
	}
}

func (b *cargoTarget) set(test string, status job.TestStatus) {
	if b.statuses[test] == "" {
		b.tests = append(b.tests, test)
	}
	b.statuses[test] = status
}

func (r *cargoReader) flush() {
	b := r.binary
	r.binary = nil
	for _, test := range b.tests {
		result := r.place(b, test)
		result.Runner, result.Status, result.Message = job.Cargo, b.statuses[test], b.messages[test]
		if result.Status == job.TestFailed && strings.Contains(result.Message, "Couldn't compile the test.") {
			result.Status = job.TestBroken
		}
		r.found.add(result)
	}
}

// place names a doc test after its item. Its line would change with the code above it.
func (r *cargoReader) place(b *cargoTarget, test string) job.TestResult {
	if match := docTest().FindStringSubmatch(test); match != nil {
		file := path.Clean(match[1])
		return job.TestResult{Suite: file + docSuite, Name: cmp.Or(match[2], b.name), File: r.locate(file, b.name, nil, "")}
	}
	modules := strings.Split(test, "::")
	modules, name := modules[:len(modules)-1], modules[len(modules)-1]
	return job.TestResult{Suite: strings.Join(append([]string{b.name}, modules...), "::"), Name: name, File: r.locate(b.source, b.name, modules, name)}
}

// locate returns the file of a module in a target. Cargo does not say which package the target is in.
func (r *cargoReader) locate(source, target string, modules []string, function string) string {
	dirs := immutable.Filter(r.packages(), func(dir string) bool { return isFile(r.tree, path.Join(dir, source)) })
	fileIn := func(dir string) string { return moduleFile(r.tree, path.Join(dir, source), modules) }
	for _, fits := range []func(dir string) bool{
		func(dir string) bool {
			manifest := strings.ReplaceAll(readSource(r.tree, path.Join(dir, "Cargo.toml")), "-", "_")
			return strings.Contains(manifest, "\nname = \""+target+"\"")
		},
		func(dir string) bool { return strings.Contains(readSource(r.tree, fileIn(dir)), function) },
	} {
		if len(dirs) > 1 && slices.ContainsFunc(dirs, fits) {
			dirs = immutable.Filter(dirs, fits)
		}
	}
	if len(dirs) != 1 {
		return ""
	}
	return fileIn(dirs[0])
}

// moduleFile follows modules down from a crate's root, as far as they have files.
func moduleFile(tree fs.FS, file string, modules []string) string {
	dir := path.Dir(file)
	for _, module := range modules {
		dir = path.Join(dir, strings.TrimPrefix(module, "r#"))
		if isFile(tree, dir+".rs") {
			file = dir + ".rs"
		} else if isFile(tree, dir+"/mod.rs") {
			file = dir + "/mod.rs"
		}
	}
	return file
}

// selectCargo writes filters, each of which matches the tests with it in their names.
func (r *Run) selectCargo() error {
	var filters []string
	for _, test := range r.chosen(job.Cargo) {
		filter := test.Name
		if file, isDoc := strings.CutSuffix(test.Suite, docSuite); isDoc {
			filter = path.Base(file)
		} else if _, modules, ok := strings.Cut(test.Suite, "::"); ok {
			filter = modules + "::" + test.Name
		}
		if strings.HasPrefix(filter, "-") {
			return nil
		}
		filters = append(filters, filter)
	}
	return r.writeOptions("cargo-filters", immutable.Distinct(filters))
}
