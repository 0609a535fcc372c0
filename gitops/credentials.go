package gitops

import (
	"os"
	"slices"

	"github.com/scrum-cli/scrum/internal/credentials"
)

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
// A credential helper may read them, and a hook must not: hooks are
// often the project's own code.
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
		return environWithout(slices.Concat(locationVariables, credentials.Variables()))
	}
	return Environ()
}

func hasCredentials() bool {
	return slices.ContainsFunc(credentials.Variables(), func(name string) bool { return os.Getenv(name) != "" })
}
