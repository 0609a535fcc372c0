package opencode

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/scrum-cli/scrum/agents/call"
	"github.com/scrum-cli/scrum/sprints/config"
)

// passed returns the permissions that the CLI is given for a project's settings.
func passed(settings string, env ...string) (string, error) {
	rules, err := denyRules(fstest.MapFS{"opencode.json": {Data: []byte(settings)}})
	if err != nil {
		return "", err
	}
	r, err := restrict(config.Agent{}, call.Request{Deny: rules, Env: env}, nil)
	// Subagents are always denied.
	const always = `"task *":{"*":"deny"}`
	return strings.NewReplacer(always+",", "", ","+always, "", always, "").Replace(r.Env.Get(permissionVariable)), err
}

func TestOnlyDenialsAndTheirExceptionsArePassedOn(t *testing.T) {
	for settings, want := range map[string]string{
		`{"permission": {"bash": "allow", "edit": "ask"}}`:                              `{}`,
		`{"permission": {"bash": {"*": "allow", "git *": "deny", "git log": "allow"}}}`: `{"bash *":{"git *":"deny","git log":"allow"}}`,
		`{"permission": {"*": "deny", "read": "allow"}}`:                                `{"* *":{"*":"deny"},"read *":{"*":"allow"}}`,
		`{"tools": {"write": false, "bash": true}, /* older */}`:                        `{"edit *":{"*":"deny"}}`,
	} {
		if got, err := passed(settings); err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", settings, got, err, want)
		}
	}
}

func TestTheUsersOwnVariableStays(t *testing.T) {
	got, err := passed(`{"permission": {"bash": {"rm *": "deny"}}}`, permissionVariable+`={"bash": "deny"}`)
	if want := `{"bash":{"*":"deny"},"bash *":{"rm *":"deny"}}`; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestBrokenSettingsAreAnError(t *testing.T) {
	for _, settings := range []string{`{"permission": `, `{"permission": {"bash": 1}}`} {
		if _, err := passed(settings); err == nil || !strings.Contains(err.Error(), "invalid opencode.json") {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func FuzzPermissionsAreJSON(f *testing.F) {
	f.Add(`{"permission": {"bash": {"a\"b": "deny"}, "*": "deny"}}`, `{"read": "deny"}`)
	f.Fuzz(func(t *testing.T, settings, variable string) {
		if got, err := passed(settings, permissionVariable+"="+variable); err == nil && !json.Valid([]byte(got)) {
			t.Errorf("got %s", got)
		}
	})
}
