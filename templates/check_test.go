package templates_test

import (
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/templates"
)

func TestCheckAcceptsACopyOfEveryTemplate(t *testing.T) {
	t.Parallel()
	copies := map[string]string{}
	for _, name := range templates.Names() {
		text, err := templates.Builtin(name)
		if err != nil {
			t.Fatal(err)
		}
		copies[name] = text + "\nOur own rule.\n"
	}
	if err := templates.Check(copies); err != nil {
		t.Error(err)
	}
}

func TestCheckReachesEveryTemplate(t *testing.T) {
	t.Parallel()
	for _, name := range templates.Names() {
		err := templates.Check(map[string]string{name: "Hello.\n{{.Misspelt}}"})
		if err == nil || !strings.HasPrefix(err.Error(), templates.Dir+"/"+name+":2:") {
			t.Errorf("a mistake in line 2 of %s gives %v", name, err)
		}
	}
}

func TestCheckNamesTheMistakeAndTheFix(t *testing.T) {
	t.Parallel()
	const critic, fix = "prompts/critic.md", "correct it, or delete it"
	for _, tc := range []struct{ name, text, cause, fix string }{
		{critic, "{{if .Story}}", "critic.md:1: unexpected EOF", fix},
		{critic, "{{shout .Story.ID}}", `function "shout" not defined`, fix},
		{critic, "{{.Story.Titel}}", "Titel", fix},
		{critic, "{{list .Story}}", "list", fix},
		{critic, "{{list .Story.Title}}", "string is not a list", fix},
		{critic, `{{template "prompts/parts/gone.md" .}}`, "prompts/parts/gone.md", fix},
		{critic, `{{template "prompts/critic.md" .}}`, "depth", fix},
		{"prompts/sprint-auditor.md", "{{.Story.ID}}", "sprint-auditor.md:1:", fix},
		{"prompts/critik.md", "Be kind.", "unknown template prompts/critik.md", "`scrum template` lists them"},
	} {
		err := templates.Check(map[string]string{tc.name: tc.text})
		if err == nil {
			t.Errorf("%s passes as %s", tc.text, tc.name)
			continue
		}
		if got := err.Error(); !strings.HasPrefix(got, templates.Dir) || !strings.Contains(got, tc.cause) || !strings.Contains(got, tc.fix) || strings.Contains(got, "\n") {
			t.Errorf("%s gives %q, want one line with %q and %q", tc.text, got, tc.cause, tc.fix)
		}
	}
}
