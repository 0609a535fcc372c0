package testreport

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/internal/text"
)

const maxReport = 64 << 20

// usualReports avoid a leading **, which would walk node_modules after every run.
var usualReports = []string{
	"{,*/,*/*/}target/{surefire,failsafe}-reports/TEST-*.xml",
	"{,*/,*/*/}build/test-results/*/TEST-*.xml",
	"target/nextest/*/junit.xml",
	"{,reports/,test-results/,test-reports/}{junit*,pytest,report,results,test-results}.xml",
}

// clockSlack allows for the kernel stamping files from a coarser clock.
const clockSlack = 20 * time.Millisecond

func readReports(found *collector, globs []string, since time.Time) error {
	root := os.DirFS(found.root)
	var paths []string
	for _, glob := range slices.Concat(globs, usualReports) {
		matches, err := doublestar.Glob(root, glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil {
			return &fs.PathError{Op: "match", Path: glob, Err: err}
		}
		paths = append(paths, matches...)
	}
	slices.Sort(paths)
	for _, name := range slices.Compact(paths) {
		info, err := fs.Stat(root, name)
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(since.Add(-clockSlack)) {
			continue
		}
		report, err := root.Open(name)
		if err != nil {
			return err
		}
		readJUnit(found, report)
		_ = report.Close()
	}
	return nil
}

type junitCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	File    string      `xml:"file,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
	Skipped *struct{}   `xml:"skipped"`
}

type junitFault struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (f *junitFault) String() string {
	if f == nil {
		return ""
	}
	message := cmp.Or(f.Message, strings.TrimSpace(f.Text))
	if f.Type == "" || strings.HasPrefix(message, f.Type) {
		return message
	}
	return f.Type + ": " + message
}

// file returns "" unless the report's path is one from the root, which it need not be.
func (c junitCase) file(root string) string {
	if file := path.Clean(strings.TrimPrefix(c.File, root+"/")); isFile(os.DirFS(root), file) {
		return file
	}
	return ""
}

// readJUnit keeps the cases before the first flaw: a killed runner leaves half a report.
func readJUnit(found *collector, report io.Reader) {
	decoder := xml.NewDecoder(text.NewReader(io.LimitReader(report, maxReport)))
	decoder.CharsetReader = charsetReader
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "testcase" {
			continue
		}
		var c junitCase
		if decoder.DecodeElement(&c, &start) != nil {
			return
		}
		found.add(job.TestResult{Suite: c.Class, Name: c.Name, Status: c.status(), File: c.file(found.root), Message: cmp.Or(c.Failure, c.Error).String()})
	}
}

// charsetReader reads all but Unicode, which is decoded by now, as ISO-8859-1,
// where a byte is its code point. Another charset garbles a test's name but keeps
// its result. The tables of x/text would add 100 KB to the program.
func charsetReader(charset string, report io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(charset), "utf") {
		return report, nil
	}
	latin1, err := io.ReadAll(report)
	var decoded bytes.Buffer
	for _, b := range latin1 {
		decoded.WriteRune(rune(b))
	}
	return &decoded, err
}

func (c junitCase) status() job.TestStatus {
	fault := cmp.Or(c.Failure, c.Error)
	switch {
	case c.Skipped != nil:
		return job.TestSkipped
	case fault == nil:
		return job.TestPassed
	case IsBuildError(fault.Type + ": " + fault.Message):
		return job.TestBroken
	default:
		return job.TestFailed
	}
}
