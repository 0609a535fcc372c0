package report_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/agents/report"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// chatter is that many KiB of paragraphs.
func chatter(kib int) string {
	return strings.Repeat("\n"+strings.Repeat("Still thinking. ", 64)[:1021]+"\n\n", kib)
}

func TestShortenLosesNothingThatIsRead(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		role           roles.Role
		entry, closing string
	}{
		{roles.TechLead, "RESULT_tech-lead=DESIGN_READY files=a", ""},
		{roles.Implementer, "- DECLARE: tests/a.sh — it is obsolete", "RESULT_implementer-US-1=BLOCKED"},
		{roles.Verifier, "| AC-1.1 | FAIL | it crashed |", "RESULT_verifier=PASS"},
		{roles.Verifier, "- DOCS: MISSING — no word of the flag", "RESULT_verifier=PASS"},
		{roles.Verifier, "- NOTE: the log is noisy", "RESULT_verifier=PASS"},
		{roles.Critic, "## High\n- a.go:1 leaks a file\n## Notes", "RESULT_critic=CLEAN"},
		{roles.StyleVerifier, "Confidence: 0.3", "RESULT_style-verifier=PASS"},
		{roles.LeanPanel, "- VOTE: style FAIL confidence=0.9 — untidy", "RESULT_lean-panel=DONE"},
		{roles.LeanPanel, "```\n- VOTE: style FAIL confidence=0.9 — untidy\n```", "RESULT_lean-panel=DONE"},
	} {
		t.Run(string(test.role), func(t *testing.T) {
			t.Parallel()
			for _, place := range []struct{ before, after, most int }{
				{before: 0, after: 200, most: sprints.MaxStoryReport},
				{before: 200, after: 0, most: sprints.MaxStoryReport},
				{before: 120, after: 80, most: 2 * sprints.MaxStoryReport},
				{before: 50, after: 150, most: sprints.MaxReport},
			} {
				text := "First.\n\n" + chatter(place.before) + test.entry + "\n" + chatter(place.after) + test.closing
				short := report.Shorten(text, test.role, "US-1", "[cut]")
				if len(short) > place.most || !strings.HasPrefix(short, "First.\n") || !strings.Contains(short, test.entry) ||
					!strings.HasSuffix(short, test.closing) || (short != text) != strings.Contains(short, "\n[cut]\n") {
					t.Errorf("with %q after %d KiB, %d of %d bytes are left: %.200q", test.entry, place.before, len(short), len(text), short)
				}
			}
		})
	}
}

func TestShortenKeepsShortAndSprintWideReports(t *testing.T) {
	t.Parallel()
	for role, text := range map[roles.Role]string{
		roles.Implementer: chatter(sprints.MaxStoryReport >> 10), roles.ProductOwner: chatter(900), roles.Auditor: chatter(900),
	} {
		if short := report.Shorten(text, role, "", "[cut]"); short != text {
			t.Errorf("the %s's report was cut from %d bytes to %d", role, len(text), len(short))
		}
	}
}
