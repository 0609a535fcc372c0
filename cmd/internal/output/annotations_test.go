package output

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/cmd/internal/view"
)

var workflowCommand = regexp.MustCompile(`\A::warning title=t,file=([^:,\r\n]+)::([^\r\n]*)\z`)

// A runner has to read back just what was meant, from one line.
func FuzzAnnotation(f *testing.F) {
	f.Add("a,line=1::b%0A.go", "one\n::error::two\r\x1b[2J 100%25")
	f.Fuzz(func(t *testing.T, path, message string) {
		if path == "" {
			return
		}
		command := annotation{level: levelWarning, title: "t", message: message, path: path}.String()
		parts := workflowCommand.FindStringSubmatch(command)
		if parts == nil || strings.ContainsFunc(command, view.IsControl) {
			t.Fatalf("%q is not one plain command", command)
		}
		for i, want := range []string{path, message} {
			if read, err := url.PathUnescape(parts[i+1]); err != nil || read != view.Visible(want) {
				t.Errorf("%q reads as %q (%v), want %q", command, read, err, view.Visible(want))
			}
		}
	})
}
