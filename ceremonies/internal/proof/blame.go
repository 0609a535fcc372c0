package proof

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Blame says whose tests failed a run: those that the story added or changed, and others.
// Where the runner names no test, it goes by the files that the output complains of.
func (p Prover) Blame(ctx context.Context, story Story, failed job.CheckResult) (own, others bool, err error) {
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return false, false, err
	}
	red := outcome{CheckResult: failed}.red()
	if len(red) == 0 {
		failure, _ := failed.Checks.Failure()
		own = testingCheck.MatchString(failure.Name) && complainsOf(failure.Output, t.changed.where(file.isCase).paths())
		return own, !own, nil
	}
	origins := t.findOrigins(failed.Tests, nil)
	for _, test := range red {
		origin := origins.of(test)
		isOwn := origin == brandNew || origin == edited
		own, others = own || isOwn, others || !isOwn
	}
	return own, others, nil
}

func complainsOf(output string, files []string) bool {
	names := immutable.Map(files, path.Base)
	for line := range strings.Lines(output) {
		_, complains := pipeline.Complaint(line)
		if complains && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(line, name) }) {
			return true
		}
	}
	return false
}

// NoticesBrokenTests reports whether the checks fail on a commit once those of its files are valid in no language.
func (p Prover) NoticesBrokenTests(ctx context.Context, commit gitops.Hash, tests []string) (bool, error) {
	t := &trial{Prover: p, Story: Story{Base: commit, Commit: commit}}
	broken, err := t.runTests(ctx, t.experiment("broken-tests", commit, corrupt(tests[:min(len(tests), maxCorrupted)])))
	return !broken.passed() && !broken.timedOut, err
}
