package github_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
)

const zeroWidthSpace = "\u200b"

func TestSanitize(t *testing.T) {
	// A bar represents the zero-width space.
	for _, want := range []string{
		"Fi|xes #1, CLO|SED: o/r#2 and res|olve\nGH-3",
		"**clo|ses** https://github.com/o/r/issues/4, _fi|x #5_",
		"@|someone (@|org/team) _@|a &#64;|b &commat;|c",
		"<|!-- scrum:key --> <|!--",
		"/|approve\n  /|lgtm now",
		"me@example.com fixes the prefix #1 @ noon\n/usr/bin/env, see #2",
	} {
		text := strings.ReplaceAll(want, "|", "")
		wantEqual(t, text, strings.ReplaceAll(github.Sanitize(text), zeroWidthSpace, "|"), want)
	}
}

func TestSanitizedTextReadsTheSameAndStaysSanitized(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"fix", "es", "close", " ", ":", "#1", "o/r", "@", "a", "<!--", "<", "\n", "/", "_", "é", "&#64;"}
	for range 3000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		safe := github.Sanitize(text)
		if strings.ReplaceAll(safe, zeroWidthSpace, "") != text || github.Sanitize(safe) != safe || github.ClosesIssues(safe) != nil || strings.Contains(safe, "<!--") {
			t.Fatalf("Sanitize(%q) = %q", text, safe)
		}
	}
}

func TestClosesIssues(t *testing.T) {
	message := "Fix the parser (#9)\n\nFixes #1, closes: o/r#2\nResolved https://github.com/o/r/issues/3\nSee #4; suffixes #5"
	wantEqual(t, "issues", github.ClosesIssues(message), []string{"#1", "o/r#2", "https://github.com/o/r/issues/3"})
}
