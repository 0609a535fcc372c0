package check

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/secrets"
	"github.com/scrum-cli/scrum/internal/advice"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
)

// refuseSecrets keeps a change that holds a secret from the reviewers, whose prompts quote it.
func (c *checker) refuseSecrets(ctx context.Context, known *secrets.Set) error {
	leaks, err := known.Committed(ctx, c.repo, c.change.Base, c.change.Commit, c.settings.Config.Secrets.Allow)
	if err != nil || len(leaks) == 0 {
		return err
	}
	places := known.Redact(text.ListSome(immutable.Map(leaks, c.describeLeak), maxNamedFiles))
	return advice.Errorf("no reviewer was called, because the change holds what looks like a secret (%s)", places).
		WithFix("have git ignore the file, take the secret out of the change and its commits, or list it under secrets.allow if it is none")
}

// describeLeak does not name the snapshot's commit, which the user has never seen.
func (c *checker) describeLeak(leak secrets.Leak) string {
	if c.change.Uncommitted && leak.Commit == c.change.Commit && leak.Path != "" {
		return leak.Name + " in the uncommitted " + leak.Path
	}
	return leak.String()
}
