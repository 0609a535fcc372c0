package proof

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// Blame says whose tests failed a run.
type Blame int

// A story's tests are those that it added or changed.
const (
	BlameUnknown Blame = iota
	BlameStory
	BlameOthers
)

// Blame is BlameStory if any of the failed tests is the story's. Where the runner
// names no test, it goes by the files that the output complains of.
func (p Prover) Blame(ctx context.Context, story Story, failed job.CheckResult) (Blame, error) {
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return BlameUnknown, err
	}
	if red := (outcome{CheckResult: failed}).red(); len(red) > 0 {
		origins := t.findOrigins(failed.Tests, nil)
		if slices.ContainsFunc(red, func(test job.TestResult) bool { return origins.of(test).isOwn() }) {
			return BlameStory, nil
		}
		return BlameOthers, nil
	}
	failure, _ := failed.Checks.Failure()
	switch own := t.changed.where(file.isCase).paths(); {
	case len(own) == 0 || !testingCheck().MatchString(failure.Name):
		return BlameOthers, nil
	case complainsOf(failure.Output, own):
		return BlameStory, nil
	case complainsOf(failure.Output, t.oldTests):
		return BlameOthers, nil
	default:
		return BlameUnknown, nil
	}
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

// NoticesBrokenTests reports whether the test check fails on a commit once those of its files are valid in no language.
func (p Prover) NoticesBrokenTests(ctx context.Context, commit gitops.Hash, tests []string) (bool, error) {
	t := &trial{Prover: p, Story: Story{Base: commit, Commit: commit}}
	e := t.experiment("broken-tests", commit, corrupt(tests[:min(len(tests), maxCorrupted)]))
	broken, err := t.runTests(ctx, e)
	if err == nil && !broken.passed() && broken.check != config.TestCheck {
		// A build that reads the tests says nothing of the check that is to run them.
		test, _ := p.Config.Checks.Named(config.TestCheck)
		t.Config.Checks = config.Checks{test}
		broken, err = t.runTests(ctx, e)
	}
	return !broken.passed() && !broken.timedOut, err
}
