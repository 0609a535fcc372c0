package proof

import (
	"context"
	"errors"

	"github.com/scrum-cli/scrum/gitops"
)

// releaseLaterTests lets the story change the tests that came after Since. In a file
// that is older, the guard restores the tests that it had then.
func (t *trial) releaseLaterTests(ctx context.Context) error {
	if t.Since == "" {
		return nil
	}
	for i := range t.changed {
		f := &t.changed[i]
		if !f.test || f.Added() {
			continue
		}
		switch older, err := t.Repo.Entry(ctx, t.Since, f.Path); {
		case errors.Is(err, gitops.ErrNotFound):
			f.declared = true
		case err != nil:
			return err
		case f.inSource:
			code, _ := splitRust(read(t.after, f.Path))
			_, tests := splitRust(read(t.Repo.Files(ctx, t.Since), f.Path))
			f.revert = joinRust(f.Path, code, tests)
		default:
			f.revert = put(f.Path, older)
		}
	}
	return nil
}

// ChangedTests lists the test files, with their helpers, that differ between two commits.
func (p Prover) ChangedTests(ctx context.Context, from, to gitops.Hash) ([]string, error) {
	changes, err := p.Repo.Changes(ctx, from, to)
	var paths []string
	for _, change := range changes {
		if p.isTest(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}
