package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/projectenv"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
)

// lacks says what jobs go without until the user has done something in their checkout.
func lacks(ctx context.Context, repo *gitops.Repository) ([]string, error) {
	hints := slices.Clone(projectenv.Of(ctx, repo).Problems)
	files, err := repo.CryptFiles(ctx)
	if locked := files.Locked; len(locked) > 0 {
		hints = append(hints, fmt.Sprintf("git-crypt is locked, so jobs cannot read or change %s, such as %q: run `git-crypt unlock` if they need to",
			text.Count(len(locked), "file"), locked[0]))
	}
	return hints, err
}

// hinting adds what jobs lack to the output of a check that fails, which may be why it did.
type hinting struct {
	job.Runner
	hints []string
}

func (h hinting) Check(ctx context.Context, check job.Check) (job.CheckResult, error) {
	result, err := h.Runner.Check(ctx, check)
	for i, one := range result.Checks {
		for _, hint := range h.hints {
			if one.Exit != 0 {
				result.Checks[i].Output += "\n[In the user's checkout, " + hint + ".]\n"
			}
		}
	}
	return result, err
}
