package github

import (
	"os"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/internal/gittest"
)

func setEnviron(t *testing.T, entries string) {
	t.Helper()
	for entry := range strings.FieldsSeq(entries) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func TestATokenGoesToItsOwnHostAlone(t *testing.T) {
	// Like the real one, this gh hands out the Enterprise variable for any host.
	bin := t.TempDir()
	gittest.Write(t, bin, gittest.Files{"gh": `#!/bin/sh
test -z "$GH_ENTERPRISE_TOKEN" || exec echo "$GH_ENTERPRISE_TOKEN"
test "$*" = "auth token --hostname known.example.com" && echo stored`})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	const all = "GH_TOKEN=a GITHUB_TOKEN=b GH_ENTERPRISE_TOKEN=c GITHUB_ENTERPRISE_TOKEN=d "
	for _, c := range []struct{ host, environ, want string }{
		{"github.com", all, "a"},
		{"github.com", "GITHUB_TOKEN=b", "b"},
		{"github.com", all + "GH_HOST=hub.example.com", "a"},
		{"github.com", "GH_ENTERPRISE_TOKEN=c GH_HOST=github.com", ""},
		{"github.com", all + "GH_HOST=one.ghe.com", ""},
		{"github.com", all + "GITHUB_SERVER_URL=https://hub.example.com", ""},
		{"one.ghe.com", all + "GH_HOST=one.ghe.com", "a"},
		{"two.ghe.com", all, ""},
		{"hub.example.com", all + "GH_HOST=Hub.Example.com", "c"},
		{"hub.example.com", "GITHUB_ENTERPRISE_TOKEN=d GH_HOST=hub.example.com", "d"},
		{"hub.example.com", "GH_TOKEN=a GH_HOST=hub.example.com", ""},
		{"hub.example.com", "GITHUB_TOKEN=b GITHUB_SERVER_URL=https://hub.example.com", "b"},
		{"other.example.com", all, ""},
		{"other.example.com", all + "GH_HOST=hub.example.com", ""},
		{"known.example.com", all, "stored"},
	} {
		t.Run(c.host, func(t *testing.T) {
			setEnviron(t, c.environ)
			found, err := findToken(t.Context(), Repo{Site: "https://" + c.host})
			if found.secret != c.want || (c.want == "") != (err != nil) {
				t.Errorf("with %s: token = %q, %v; want %q", c.environ, found.secret, err, c.want)
			}
			if err != nil && !strings.Contains(err.Error(), "gh auth login --hostname "+c.host) {
				t.Errorf("error = %v, want the fix", err)
			}
		})
	}
}

func TestAPIAddress(t *testing.T) {
	const actions = "GITHUB_SERVER_URL=https://hub.example.com GITHUB_API_URL=https://api.hub.example.com"
	for _, c := range []struct{ site, environ, want string }{
		{"https://github.com", "", "https://api.github.com/"},
		{"https://one.ghe.com", "", "https://api.one.ghe.com/"},
		{"https://api.example.com:8443", "", "https://api.example.com:8443/api/v3/"},
		{"https://hub.example.com", actions, "https://api.hub.example.com/"},
		{"https://github.com", actions, "https://api.github.com/"},
		{"https://github.com", "GITHUB_API_URL=http://127.0.0.1:9/api/v3/", "http://127.0.0.1:9/api/v3/"},
		{"https://github.com", "GITHUB_API_URL=http://example.com", ""},
		{"http://example.com", "", ""},
	} {
		t.Run(c.site, func(t *testing.T) {
			setEnviron(t, c.environ)
			address, err := apiAddress(Repo{Site: c.site})
			if (c.want == "") != (err != nil) || err == nil && address.String() != c.want {
				t.Errorf("with %s: address = %v, %v; want %q", c.environ, address, err, c.want)
			}
		})
	}
}
