package shell_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/shell"
)

func TestSubshells(t *testing.T) {
	for script, want := range map[string][]string{
		"(go test ./...) && (cd 'a (b)' && npm test)\n": {"go test ./...", "cd 'a (b)' && npm test"},
		"(a) && (b) && (c; d)":                          {"a", "b", "c; d"},
		"(a)":                                           {"a"},
	} {
		if got := shell.Subshells(script); !slices.Equal(got, want) {
			t.Errorf("Subshells(%q) = %q, want %q", script, got, want)
		}
	}
	for _, script := range []string{"a && b", "cd x && (a)", "(a) || (b)", "(a); (b)", "(a) | (b)", "! (a) && (b)", "(a) >log && (b)", "(a) && (b) &", "(a", ""} {
		if got := shell.Subshells(script); !slices.Equal(got, []string{script}) {
			t.Errorf("Subshells(%q) = %q, want it whole", script, got)
		}
	}
}

func FuzzSubshells(f *testing.F) {
	f.Add("(a) && (cd b && c <<E\n)\nE\n)")
	f.Fuzz(func(t *testing.T, script string) {
		for _, part := range shell.Subshells(script) {
			if !strings.Contains(script, part) {
				t.Errorf("%q is not in %q", part, script)
			}
		}
	})
}
