package backlog_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

const titledStory = "\n\n### US-1: Export\n- AC-1.1: It exports.\n"

var longPath = strings.Repeat("/directory", 10) + "/a.go"

var titles = map[string]string{
	"**Title:** SHA-256 checksums":          "SHA-256 checksums",
	"# Backlog\n\n- TITLE: Export as `csv`": "Export as `csv`",
	"# Sprint 3 backlog: CSV export":        "CSV export",
	"# CSV export — sprint backlog":         "CSV export",
	"# Stories in the feed":                 "Stories in the feed",
	"# Sprint 3 — Backlog":                  "",
	"# Read " + longPath + " aloud":         "Read " + longPath + " aloud",
	"## Context":                            "",
	"```\n# A comment\n```":                 "",
	"# " + strings.Repeat("seventy, ", 20):  strings.Repeat("seventy, ", 7) + "seventy…",
}

func TestTitle(t *testing.T) {
	t.Parallel()
	for preamble, want := range titles {
		b, err := backlog.Parse([]byte(preamble + titledStory + "\n# Appendix\n"))
		if err != nil || b.Title != want || len(b.Stories) != 1 {
			t.Errorf("%q has the title %q and %d stories (%v), want %q", preamble, b.Title, len(b.Stories), err, want)
		}
	}
}

func FuzzTitle(f *testing.F) {
	for preamble := range titles {
		f.Add(preamble)
	}
	f.Fuzz(func(t *testing.T, preamble string) {
		b, _ := backlog.Parse([]byte(preamble + titledStory))
		if utf8.RuneCountInString(b.Title) > backlog.MaxTitle && !strings.Contains(preamble, "/") || b.Title != text.OneLine(b.Title) {
			t.Errorf("%q is not one short line", b.Title)
		}
	})
}

func TestAboutDocs(t *testing.T) {
	t.Parallel()
	for criterion, want := range map[string]bool{
		"The README documents the flag, and that it exits 1.": true,
		"README.md has a section on exports.":                 true,
		"`docs/usage.md` shows an example.":                   true,
		"The new flag is documented in the user guide.":       true,
		"The change is listed in CHANGELOG.md.":               true,
		"`site/content/active_help.md` explains the option.":  true,
		"`convert README.md` prints HTML that has a title.":   false,
		"It exits 1, and that is documented in the README.":   false,
		"`gen` writes docs/api.md, which lists every route.":  false,
		"Document uploads over 1 MB fail.":                    false,
		"`src/US-1.sh` prints US-1.":                          false,
	} {
		c := backlog.Criterion{Text: criterion}
		if got := (backlog.Spec{Kind: backlog.Feature}).AboutDocs(c); got != want {
			t.Errorf("%q is about docs: %t, want %t", criterion, got, want)
		}
		if !(backlog.Spec{Kind: backlog.Docs}).AboutDocs(c) {
			t.Errorf("%q of a docs story is not about docs", criterion)
		}
	}
}
