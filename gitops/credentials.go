package gitops

import (
	"os"
	"slices"
)

// credentialVariables hold the GitHub token, and the key of a fleet's server. A
// credential helper may read them, and a hook must not: hooks are often the
// project's own code. So git runs either without hooks or without these variables.
var credentialVariables = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "SCRUM_FLEET_API_KEY"}

// networkCommands may have to log in: the first four to a remote, and the
// others to fetch an object that a partial clone lacks.
var networkCommands = []string{
	"fetch", "push", "ls-remote", "lfs",
	"blame", "cat-file", "diff", "diff-tree", "grep", "log", "ls-tree", "merge-tree", "pack-objects", "rev-list",
}

// noConfiguredHooks turns off the hooks that a newer git finds in its
// configuration, which noHooks does not reach.
var noConfiguredHooks = []string{
	"hook.reference-transaction.enabled=false", "hook.post-checkout.enabled=false", "hook.post-index-change.enabled=false",
}

// separateHooksFromCredentials returns the command with its hooks off, or else without the credentials.
func (c command) separateHooksFromCredentials() command {
	if slices.Contains(c.config, noHooks) || slices.Contains(networkCommands, c.args[0]) {
		c.config = slices.Concat(c.config, []string{noHooks}, noConfiguredHooks)
	} else {
		c.withoutCredentials = true
	}
	return c
}

func (c command) environ() []string {
	if c.withoutCredentials {
		return environWithout(slices.Concat(locationVariables, credentialVariables))
	}
	return Environ()
}

func hasCredentials() bool {
	return slices.ContainsFunc(credentialVariables, func(name string) bool { return os.Getenv(name) != "" })
}
