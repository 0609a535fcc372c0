package github_test

import (
	"os"
	"testing"

	"github.com/scrum-cli/scrum/gitops/github"
	"github.com/scrum-cli/scrum/internal/gittest"
)

func TestParseRemote(t *testing.T) {
	bin := t.TempDir()
	gittest.Write(t, bin, gittest.Files{"ssh": "#!/bin/sh\ncase $3 in work) echo hostname github.com;; *) echo \"hostname $3\";; esac\n"})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for remote, site := range map[string]string{
		"https://github.com/o/r.js":                "https://github.com",
		"https://me:pw@WWW.GitHub.com:443/o/r.js/": "https://github.com",
		"git@github.com:o/r.js.git":                "https://github.com",
		"github.com:/o/r.js.git":                   "https://github.com",
		"ssh://git@ssh.github.com:443/o/r.js.git":  "https://github.com",
		"git://github.com/o/r.js.git":              "https://github.com",
		"git@work:o/r.js.git":                      "https://github.com",
		"ssh://git@hub.example.com:2222/o/r.js":    "https://hub.example.com",
		"https://hub.example.com:8443/o/r.js.git":  "https://hub.example.com:8443",
		"http://127.0.0.1:8080/o/r.js.git":         "http://127.0.0.1:8080",
		"http://[::1]:8080/o/r.js.git":             "http://[::1]:8080",
	} {
		wantEqual(t, remote, got(github.ParseRemote(t.Context(), remote)), github.Repo{Site: site, Owner: "o", Name: "r.js"})
	}
	for remote, want := range map[string]string{
		"http://me:pw@hub.example.com/o/r":   "use an https address",
		"http://127.0.0.1.example.com/o/r":   "use an https address",
		"https://me:pw@example.com/a/b/c":    "not a repository on GitHub",
		"https://me:pw@example.com:port/o/r": "not a URL",
		"https://github.com/o/..":            "not a repository on GitHub",
		"/srv/r.git":                         "not a repository on GitHub",
		"file:///srv/r.git":                  "not a repository on GitHub",
		"":                                   "not a repository on GitHub",
	} {
		_, err := github.ParseRemote(t.Context(), remote)
		wantMessage(t, err, want)
		wantNoText(t, err.Error(), "pw")
	}
}

func TestParsePullAndIssue(t *testing.T) {
	home := github.Repo{Site: "https://github.com", Owner: "o", Name: "r"}
	for arg, atHome := range map[string]bool{
		"12": true, "#12": true, "https://github.com/O/R/pull/12/files?w=1#diff-a": true,
		"https://github.com/o/other/pull/12": false, "https://hub.example.com/o/r/pull/12": false,
	} {
		repo, number, err := github.ParsePull(arg, home)
		wantEqual(t, arg, []any{repo.Is(home), number, err}, []any{atHome, 12, nil})
	}
	for _, arg := range []string{"", "0", "-1", "+1", "twelve", "99999999999", "https://github.com/o/r/issues/12", "https://github.com/o/r"} {
		_, _, err := github.ParsePull(arg, home)
		wantMessage(t, err, "is not a pull request", "/pull/12")
	}
	repo, number, err := github.ParseIssue("https://github.com/o/r/issues/7", github.Repo{})
	wantEqual(t, "issue", []any{repo, number, err}, []any{home, 7, nil})
}
