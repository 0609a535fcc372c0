package github

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/internal/credentials"
)

// token is a secret, with its source for error messages.
type token struct {
	secret string
	source string
}

// findToken looks where gh does, in gh's order.
func findToken(ctx context.Context, repo Repo) (token, error) {
	for _, name := range variablesFor(repo.host()) {
		if secret := strings.TrimSpace(os.Getenv(name)); secret != "" {
			return token{secret: secret, source: name}, nil
		}
	}
	if secret := storedToken(ctx, repo.host()); secret != "" {
		return token{secret: secret, source: "gh's login"}, nil
	}
	variables := "GH_TOKEN"
	switch host := repo.host(); {
	case isTenant(host):
		variables = "GH_TOKEN and GH_HOST=" + host
	case host != publicHost:
		variables = "GH_ENTERPRISE_TOKEN and GH_HOST=" + host
	}
	return token{}, cmp.Or(ctx.Err(), fmt.Errorf("there is no GitHub token for %s: run `gh auth login --hostname %[1]s`, or set %s", repo.host(), variables))
}

// variablesFor returns the variables whose tokens belong to the host. A remote or a
// URL can name any host, so one other than github.com gets a token only where
// GH_HOST or GitHub Actions names it.
func variablesFor(host string) []string {
	named, runner := hostIn("GH_HOST"), hostIn("GITHUB_SERVER_URL")
	var names []string
	if host != publicHost && !isTenant(host) && host == cmp.Or(named, runner) {
		names = credentials.GitHubEnterprise
	}
	cloud := cmp.Or(runner, publicHost)
	if isTenant(named) {
		cloud = named
	}
	if host == cloud {
		return slices.Concat(names, credentials.GitHub)
	}
	return names
}

// isTenant reports whether the host is GitHub Enterprise Cloud with data residency.
func isTenant(host string) bool { return strings.HasSuffix(host, ".ghe.com") }

// hostIn reads a variable that holds a host, with or without a scheme.
func hostIn(variable string) string {
	value := strings.ToLower(strings.TrimSpace(os.Getenv(variable)))
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(value, "https://"), "http://"), "/")
}

// storedToken asks gh for its login on the host, and returns "" if it has none.
func storedToken(ctx context.Context, host string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("GH_PATH"), "gh"), "auth", "token", "--hostname", host)
	cmd.WaitDelay = time.Second
	// With these set, gh would hand them back for any host.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(credentials.Variables(), name)
	})
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
