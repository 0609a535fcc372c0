package testreport

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/lazy"
)

type goEvent struct {
	Action      string
	Package     string
	Test        string
	Output      string
	ImportPath  string
	FailedBuild string
}

func parseEvent(line []byte) (goEvent, bool) {
	var event goEvent
	ok := bytes.HasPrefix(line, []byte(`{"`)) && json.Unmarshal(line, &event) == nil
	return event, ok && event.Action != ""
}

// Plain turns the events of go test -json into the text that go test prints without the flag.
func Plain(output []byte) []byte {
	reader := newGoReader(&collector{}) // Its tests are of no use here.
	for line := range bytes.Lines(output) {
		reader.read(bytes.TrimSuffix(line, []byte("\n")))
	}
	reader.end()
	return reader.plain
}

// goReader reads the events of go test -json.
type goReader struct {
	found *collector
	// packages holds those that have begun and not ended.
	packages map[string]*goPackage
	// builds has the compiler's output, by import path.
	builds map[string][]byte
	// plain is the log as it would be without the flag, which leaves out the tests that pass.
	plain     []byte
	hasEvents bool
}

type goPackage struct {
	// running is the test that began last, if it has not ended.
	running string
	// outputs has what the tests that have not ended printed, and under "" the package itself.
	outputs map[string][]byte
	failed  bool
	// finished means that the tests came to their end, which they do not after a panic.
	finished bool
}

func newGoReader(found *collector) *goReader {
	return &goReader{found: found, packages: map[string]*goPackage{}, builds: map[string][]byte{}}
}

// read reports whether the line was an event.
func (r *goReader) read(line []byte) bool {
	event, ok := parseEvent(line)
	r.hasEvents = r.hasEvents || ok
	switch {
	case !ok:
		r.plain = append(append(r.plain, line...), '\n')
	case event.Package == "":
		r.plain = append(r.plain, event.Output...)
		if !strings.HasPrefix(event.Output, "# ") {
			r.builds[event.ImportPath] = append(r.builds[event.ImportPath], event.Output...)
		}
	default:
		r.event(event)
	}
	return ok
}

var goStatuses = map[string]job.TestStatus{"pass": job.TestPassed, "fail": job.TestFailed, "skip": job.TestSkipped}

func (r *goReader) event(event goEvent) {
	pkg := r.packages[event.Package]
	if pkg == nil {
		pkg = &goPackage{outputs: map[string][]byte{}}
		r.packages[event.Package] = pkg
	}
	if !strings.HasPrefix(event.Output, "=== ") {
		pkg.outputs[event.Test] = append(pkg.outputs[event.Test], event.Output...)
	}
	pkg.finished = pkg.finished || event.Test == "" && event.Output == "FAIL\n"
	status, ended := goStatuses[event.Action]
	switch {
	case event.Action == "run":
		pkg.running = event.Test
	case ended && event.Test != "":
		r.testEnded(pkg, event, status)
	case ended:
		r.packageEnded(pkg, event)
	}
}

func (r *goReader) testEnded(pkg *goPackage, event goEvent, status job.TestStatus) {
	output := pkg.outputs[event.Test]
	delete(pkg.outputs, event.Test)
	pkg.running = ""
	if status == job.TestFailed {
		pkg.failed = true
		r.plain = append(r.plain, output...)
	}
	r.add(event.Package, event.Test, status, output)
}

func (r *goReader) packageEnded(pkg *goPackage, event goEvent) {
	switch {
	case event.FailedBuild != "":
		r.add(event.Package, "", job.TestBroken, r.builds[event.FailedBuild])
	case event.Action != "fail":
	case !pkg.failed || pkg.running != "" && !pkg.finished:
		// The process died: in a test if one was running, or else around them.
		r.add(event.Package, pkg.running, job.TestFailed, pkg.outputs[pkg.running])
		r.found.crashed = true
	case !pkg.finished:
		r.found.crashed = true
	}
	r.flush(event.Package)
}

// flush prints what is left of a package's output, with its own last.
func (r *goReader) flush(name string) {
	outputs := r.packages[name].outputs
	for _, test := range slices.Backward(slices.Sorted(maps.Keys(outputs))) {
		r.plain = append(r.plain, outputs[test]...)
	}
	delete(r.packages, name)
}

func (r *goReader) end() {
	for _, name := range slices.Sorted(maps.Keys(r.packages)) {
		r.flush(name)
	}
}

func (r *goReader) add(pkg, test string, status job.TestStatus, output []byte) {
	result := job.TestResult{Runner: job.GoTest, Suite: pkg, Name: test, Status: status}
	if status.Red() {
		result.Message = goMessage(string(output))
	}
	r.found.add(result)
	if function := goFunction(clip(test)); status == job.TestFailed && function != "" && len(r.found.goFailed) < maxTests && !slices.Contains(r.found.goFailed, function) {
		r.found.goFailed = append(r.found.goFailed, function)
	}
}

var (
	goPanic   = lazy.Regexp(`(?m)^(?:panic|fatal error): .*`)
	goVerdict = lazy.Regexp(`(?m)^\s*(?:--- FAIL: .*|FAIL\b.*|PASS)$`)
)

func goMessage(output string) string {
	if crash := goPanic().FindString(output); crash != "" {
		return crash
	}
	return goVerdict().ReplaceAllString(output, "")
}

// goFunction returns a test's name without its subtests.
func goFunction(test string) string {
	function, _, _ := strings.Cut(test, "/")
	return function
}

var (
	goModule       = lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`)
	goTestFunction = lazy.Regexp(`(?m)^func ((?:Test|Example|Fuzz|Benchmark)[^\s(]*)\(`)
)

// goModules has the directories of a tree's modules, by their paths.
type goModules map[string]string

func findGoModules(tree fs.FS) goModules {
	modules := goModules{}
	for _, dir := range slices.Backward(dirsWith(tree, "go.mod")) {
		if match := goModule().FindStringSubmatch(readSource(tree, path.Join(dir, "go.mod"))); match != nil {
			modules[match[1]] = dir
		}
	}
	return modules
}

// locate returns the directories of a package's module and of the package itself, or "".
func (m goModules) locate(pkg string) (moduleDir, dir string) {
	for module := pkg; module != "." && module != "/"; module = path.Dir(module) {
		if moduleDir, ok := m[module]; ok {
			return moduleDir, path.Join(moduleDir, strings.TrimPrefix(pkg, module))
		}
	}
	return "", ""
}

// goTestFiles returns the file of each test function in a directory.
func goTestFiles(tree fs.FS, dir string) map[string]string {
	files := map[string]string{}
	entries, _ := fs.ReadDir(tree, dir) // one that cannot be read has no tests
	for _, entry := range entries {
		if file := path.Join(dir, entry.Name()); strings.HasSuffix(file, "_test.go") {
			for _, match := range goTestFunction().FindAllStringSubmatch(readSource(tree, file), -1) {
				// Files for different systems may declare the same test.
				if _, declared := files[match[1]]; declared {
					files[match[1]] = ""
				} else {
					files[match[1]] = file
				}
			}
		}
	}
	return files
}

// locateGoTests finds each test's file, which go test does not tell.
func locateGoTests(tree fs.FS, tests []job.TestResult) {
	var modules goModules
	packages := map[string]map[string]string{}
	for i, test := range tests {
		if test.Runner != job.GoTest {
			continue
		}
		if modules == nil {
			modules = findGoModules(tree)
		}
		if packages[test.Suite] == nil {
			_, dir := modules.locate(test.Suite)
			packages[test.Suite] = goTestFiles(tree, dir)
		}
		tests[i].File = packages[test.Suite][goFunction(test.Name)]
	}
}

// selectGo has whole functions run, since a subtest may need those before it.
// The project's own -run or -skip comes later, and so outranks these.
func (r *Run) selectGo() error {
	var flags, functions, packages []string
	for _, test := range r.chosen(job.GoTest) {
		functions, packages = append(functions, goFunction(test.Name)), append(packages, test.Suite)
	}
	if len(r.Only) > 0 {
		flags = append(flags, "-run="+anyOf(functions))
	}
	if len(r.SkipGo) > 0 {
		flags = append(flags, "-skip="+anyOf(r.SkipGo))
	}
	if err := r.writeOptions("go-flags", flags); err != nil || len(packages) == 0 {
		return err
	}
	return r.selectGoPackages(immutable.Distinct(packages))
}

// selectGoPackages has the packages take the place of ./... in their module, if they all have tests in one.
func (r *Run) selectGoPackages(packages []string) error {
	tree := os.DirFS(r.Root)
	modules := findGoModules(tree)
	first, _ := modules.locate(packages[0])
	for _, pkg := range packages {
		if moduleDir, dir := modules.locate(pkg); moduleDir != first || len(goTestFiles(tree, dir)) == 0 {
			return nil
		}
	}
	if err := r.writeOptions("go-packages", packages); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(r.Root, first), r.path("go-module"))
}
