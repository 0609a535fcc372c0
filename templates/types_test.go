package templates

import (
	"strings"
	"testing"

	"github.com/jba/templatecheck"
)

// Templates name fields and methods where the compiler does not look, and a
// rendering takes only some of their branches.
func TestTemplatesFitTheirData(t *testing.T) {
	t.Parallel()
	set, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Names() {
		var data any = Prompt{}
		switch {
		case name == "prompts/parts/proof.md", name == "documents/figures.md", name == "documents/trends.md", name == "documents/findings.md":
			continue // They are checked with what each of their callers passes.
		case name == "prompts/nudge.md":
			data = Nudge{}
		case strings.HasPrefix(name, "documents/"):
			data = Page{}
		}
		if err := templatecheck.CheckText(set.root.Lookup(name), data); err != nil {
			t.Error(err)
		}
	}
}
