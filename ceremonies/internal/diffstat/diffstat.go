// Package diffstat measures a sprint's own change for its summary: the files,
// and the dependencies that it adds.
package diffstat

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/dependencies"
	"github.com/scrum-cli/scrum/sprints/lessons"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// Measure returns the summary with its Diff. That leaves out the sprint's
// record, and what came in from its base. On an error the rest is still there.
func Measure(ctx context.Context, repo *gitops.Repository, s summary.Summary) (summary.Summary, error) {
	scope := s.Scope
	if scope.Tip == "" {
		return s, nil
	}
	base, err := latestBase(ctx, repo, scope)
	if err != nil {
		return s, fmt.Errorf("find the base of %s: %w", scope.Tip.Short(), err)
	}
	stats, err := repo.Numstat(ctx, base, scope.Tip)
	if err != nil {
		return s, fmt.Errorf("compare %s with %s: %w", base.Short(), scope.Tip.Short(), err)
	}
	before, after := repo.Files(ctx, base), repo.Files(ctx, scope.Tip)
	for _, stat := range stats {
		if strings.HasPrefix(stat.Path, scope.Record+"/") || stat.Path == lessons.Path {
			continue
		}
		s.Diff.Files = append(s.Diff.Files, summary.File(stat))
		if dependencies.IsManifest(stat.Path) {
			s.Diff.Dependencies = append(s.Diff.Dependencies, newDependencies(before, after, stat)...)
		}
	}
	return s, ctx.Err()
}
