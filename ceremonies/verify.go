package ceremonies

import (
	"context"

	"github.com/scrum-cli/scrum/ceremonies/internal/record"
	"github.com/scrum-cli/scrum/gitops"
)

type (
	// VerifyOptions say which close tag to check, and whether to run its commands.
	VerifyOptions = record.Options
	// Verification is what came of checking a close tag.
	Verification = record.Verification
)

// Verify checks a close tag against the repository's history, and needs only a
// plain clone. A tag that is missing or does not hold is no error: the
// Verification says why. Cancelling ctx ends a rerun, which leaves nothing behind.
func Verify(ctx context.Context, repo *gitops.Repository, opts VerifyOptions) (Verification, error) {
	if opts.Rerun {
		own, _, err := readConfig(settingsFiles(ctx, repo))
		if err != nil {
			return Verification{}, err
		}
		opts.Sandbox, opts.Writable = own.Sandbox, own.Workspace.Writable
	}
	return record.Verify(ctx, repo, opts)
}
