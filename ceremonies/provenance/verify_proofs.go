package provenance

import (
	"context"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

// checkProofs measures each story's proofs again, and reports its table as it finds it.
func (r rerunner) checkProofs(ctx context.Context) (Check, error) {
	var faults, outdated []string
	proved, named := 0, 0
	measured := r.manifest
	measured.Merges = slices.Clone(measured.Merges)
	for _, story := range r.manifest.Delivered() {
		landings := r.manifest.MergesOf(story.ID)
		// Its proof would reproduce, with tests that the tag no longer has.
		if len(story.TestsChangedBy) > 0 {
			outdated = append(outdated, templates.Line(string(story.ID)))
			landings = nil
		}
		for i, landing := range landings {
			// Only a first landing needs a proof, and the caveats name those that had none.
			failedFirst := i == 0 && landing.Proof.FailedWithoutCode()
			if !failedFirst && len(landing.Proof.NamedTests()) == 0 {
				continue
			}
			again, found, err := r.remeasure(ctx, story, landing, failedFirst)
			if err != nil {
				return Check{}, err
			}
			if failedFirst {
				proved++
			}
			named += len(landing.Proof.Criteria)
			faults = append(faults, immutable.Map(found, func(fault string) string { return landing.Name() + ": " + fault })...)
			at := slices.IndexFunc(measured.Merges, func(merge manifest.Merge) bool { return merge.Commit == landing.Commit })
			measured.Merges[at].Proof = &again
		}
		r.report.Criteria = append(r.report.Criteria, measured.Table(story)...)
	}
	var except string
	if len(outdated) > 0 {
		except = "; unproved, since later stories changed their tests: " + text.List(outdated)
	}
	switch {
	case proved > 0:
		return passedUnless(faults, "the tests of %s fail again without the code, and pass with it%s", text.Count(proved, "story"), except), nil
	case named > 0:
		return passedUnless(faults, "the named tests pass again, and none is on record as failing without the code%s", except), nil
	default:
		return skipped("no story has such a proof on record" + except), nil
	}
}

// remeasure proves a landing again, and lists where that falls short of its record.
func (r rerunner) remeasure(ctx context.Context, story manifest.Story, landing manifest.Merge, failedFirst bool) (again pipeline.Proof, faults []string, err error) {
	how := "with its code"
	if failedFirst {
		how += ", and without"
	}
	r.note.Printf("Running the tests of %s %s.", templates.Line(string(story.ID)), how)
	failure, err := r.failure(ctx, landing.Work, landing.Checks.ProvedFixes(landing.Proof))
	if err == nil && failure == "" {
		again, err = r.prove(ctx, story, landing, failedFirst)
	}
	switch {
	case err != nil:
		return again, nil, err
	case failure != "":
		faults = append(faults, failure+", the commit that was judged")
	case failedFirst && !again.Strength.Shown():
		faults = append(faults, "its proof does not reproduce: "+again.Strength.Describe())
	}
	explained := len(faults) > 0
	again.Declared = landing.Proof.Declared
	again.Criteria = immutable.Map(landing.Proof.Criteria, func(recorded pipeline.CriterionTest) pipeline.CriterionTest {
		now := again.Measured(recorded.NamedTest)
		if !explained && !now.Upholds(recorded) {
			faults = append(faults, fmt.Sprintf("the test %q of %s is on record as %s, and is now %s", recorded.Test, recorded.Criterion, recorded.Outcomes(), now.Outcomes()))
		}
		return now
	})
	return again, faults, nil
}

func (r rerunner) prove(ctx context.Context, story manifest.Story, landing manifest.Merge, withoutCode bool) (pipeline.Proof, error) {
	prover := proof.Prover{Repo: r.repo, Config: r.config, Record: r.manifest.RecordPaths(), Check: func(ctx context.Context, tree gitops.Hash, check job.Check) (job.CheckResult, error) {
		return r.run(ctx, tree, landing.Work, check)
	}}
	if !withoutCode {
		// With no change to judge, only the names are looked up.
		return prover.Prove(ctx, proof.Story{Base: landing.Work, Commit: landing.Work, Checked: landing.Checks, Criteria: landing.Proof.NamedTests()})
	}
	return prover.FailFirst(ctx, proof.Story{
		Base: landing.LaneBase, Commit: landing.Work, Kind: story.Kind, FirstLanding: true, BaseRed: story.FixesBase,
		Files: story.Files, Declared: story.Declared, Named: story.Named, Checked: landing.Checks, Criteria: landing.Proof.NamedTests(),
	})
}
