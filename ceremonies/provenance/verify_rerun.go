package provenance

import (
	"context"
	"fmt"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/internal/flake"
	"github.com/scrum-cli/scrum/ceremonies/internal/product"
	"github.com/scrum-cli/scrum/ceremonies/internal/progress"
	"github.com/scrum-cli/scrum/ceremonies/internal/runner"
	"github.com/scrum-cli/scrum/ceremonies/internal/setupwait"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/templates"
)

// rerunner runs a tag's commands, in a worktree that belongs to no sprint.
type rerunner struct {
	*verifier
	config config.Config
	runner job.Runner
	note   progress.Note
	// green holds the product trees that have passed here.
	green map[gitops.Hash]bool
}

// rerun leaves no worktree or log behind, also when ctx ends.
func (v *verifier) rerun(ctx context.Context) error {
	cannot := func(check Check) error {
		return v.runSteps(ctx, step{name: "rerun", check: func(context.Context) (Check, error) { return check, nil }})
	}
	if !v.report.Holds {
		return cannot(skipped("nothing is run from a tag that does not hold"))
	}
	if v.manifest.Settings.Remote {
		return sprints.Refuse("CI stood in for the checks of %s, so --rerun has no commands to run: leave the flag out", v.report.Tag)
	}
	defaults, err := config.Parse(nil)
	if err != nil {
		return err
	}
	r := rerunner{verifier: v, note: v.Note, config: v.manifest.Settings.Over(defaults), green: map[gitops.Hash]bool{}}
	r.config.Sandbox, r.config.Workspace.Writable = v.userConfig.Sandbox, v.userConfig.Workspace.Writable
	r.config.Workspace.Root = v.userConfig.Workspace.Root
	if err := config.Validate(r.config); err != nil {
		return cannot(failed("the manifest's settings cannot be used: %v", err))
	}
	if _, tested := r.config.Checks.Named(config.TestCheck); !tested {
		return cannot(failed("the manifest's settings have no check named %s", config.TestCheck))
	}

	return runner.Fresh(ctx, v.repo, r.config, func(jobs runner.Runner) error {
		r.runner = jobs
		r.announce()
		// Where the checks cannot pass at all, a test that fails proves nothing.
		return v.runSteps(ctx, step{"rerun", r.checkTagged, true}, step{"fail-first", r.checkProofs, false})
	})
}

func (r rerunner) announce() {
	var text strings.Builder
	if workspace := r.config.Workspace; len(workspace.Copy) > 0 {
		fmt.Fprintf(&text, "\n  with copies of your untracked %s", strings.Join(workspace.Copy, ", "))
	}
	if setup := r.config.Workspace.Setup; setup != "" {
		fmt.Fprintf(&text, "\n  %s: %s", config.SetupCheck, setup)
	}
	for _, check := range r.config.Checks {
		fmt.Fprintf(&text, "\n  %s: %s", check.Name, check.Command)
	}
	r.note.Printf("Running the commands that %s names, with your rights:%s", r.report.Tag, text.String())
}

// run runs checks on a product tree, which is shown with the parent's history.
func (r rerunner) run(ctx context.Context, treeish, parent gitops.Hash, check job.Check) (job.CheckResult, error) {
	tree, err := product.Tree(ctx, r.repo, treeish, r.manifest.RecordPaths())
	if err != nil {
		return job.CheckResult{}, err
	}
	if check.Commit, err = product.Commit(ctx, r.repo, tree, parent); err != nil {
		return job.CheckResult{}, err
	}
	check.Known.Titles = r.manifest.Settings.KnownFailures
	return setupwait.CheckWithNotes(ctx, r.note, r.runner.Check, check)
}

// failure says how the checks fail on a commit, or "". It shows their output, whose log will not be kept.
// The known failures that are fixed count.
func (r rerunner) failure(ctx context.Context, commit gitops.Hash, fixed []string) (string, error) {
	tree, err := product.Tree(ctx, r.repo, commit, r.manifest.RecordPaths())
	if err != nil || r.green[tree] {
		return "", err
	}
	check := job.Check{Label: "checks", Checks: r.config.Checks, Retries: r.config.CheckRetries, Itemize: true, Known: job.KnownFailures{Fixed: fixed}}
	result, err := flake.Run(check, func(check job.Check) (job.CheckResult, error) { return r.run(ctx, tree, commit, check) })
	failure, red := result.Checks.Failure()
	if err != nil || !red {
		r.green[tree] = err == nil
		return "", err
	}
	failure.Log = ""
	r.note.Printf("On %s, %s", commit.Short(), templates.CheckFailure(failure))
	return fmt.Sprintf("the check %q fails on %s", failure.Name, commit.Short()), nil
}

func (r rerunner) checkTagged(ctx context.Context) (Check, error) {
	var fixed []string
	for _, story := range r.manifest.Delivered() {
		for _, merge := range r.manifest.MergesOf(story.ID) {
			fixed = append(fixed, merge.Checks.ProvedFixes(merge.Proof)...)
		}
	}
	if failure, err := r.failure(ctx, r.manifest.LastOnBranch(r.commit.Hash), fixed); err != nil || failure != "" {
		return failed("%s, the tagged commit", failure), err
	}
	return passedUnless(nil, "%s passed again on the tagged product tree", text.Count(len(r.config.Checks), "check")), nil
}
