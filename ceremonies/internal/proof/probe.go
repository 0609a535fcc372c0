package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/mutate"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/internal/lazy"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const maxProbedFiles = 200

// Probe breaks the story's code in a few places, one at a time, and records
// whether the tests notice. Running out of time ends it with a Note.
func (p Prover) Probe(ctx context.Context, story Story) (pipeline.Probe, error) {
	if p.Config.Proof.Mutants <= 0 {
		return pipeline.Probe{}, nil
	}
	t, err := p.newTrial(ctx, story)
	if err != nil {
		return pipeline.Probe{}, err
	}
	mutants, skipped := t.mutants()
	probe, err := t.tryInTime(ctx, mutants)
	if len(skipped) > 0 {
		probe.Note = strings.TrimSpace(probe.Note + " The probe skipped " + join(skipped, ", ") + ".")
	}
	return probe, err
}

func (t *trial) tryInTime(ctx context.Context, mutants []mutate.Mutant) (pipeline.Probe, error) {
	if len(mutants) == 0 {
		return pipeline.Probe{Note: "The change has no line of code that the probe can break."}, ctx.Err()
	}

	timed := ctx
	if limit := time.Duration(t.Config.Proof.Time); limit > 0 {
		var cancel context.CancelFunc
		timed, cancel = awake.WithTimeout(ctx, limit)
		defer cancel()
	}
	probe, err := t.try(timed, mutants)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		probe.Note = fmt.Sprintf("The probe stopped after %s, the limit in proof.time.", t.Config.Proof.Time)
		return probe, nil
	}
	return probe, err
}

var (
	vendored  = lazy.Regexp(`(^|/)(vendor|node_modules|third_party)/`)
	generated = lazy.Regexp(`(?m)^\W*(Code generated .* DO NOT EDIT|@generated)`)
)

// mutants also returns the files that were skipped, each with the reason.
func (t *trial) mutants() (mutants []mutate.Mutant, skipped []string) {
	changed := t.changed.where(func(f file) bool { return f.isCode() && !f.Deleted() && !vendored().MatchString(f.Path) })
	probed := changed[:min(len(changed), maxProbedFiles)]
	var sources []mutate.File
	for _, f := range probed {
		source := mutate.File{Path: f.Path, Old: read(t.before, f.Path), New: read(t.after, f.Path)}
		if why := cmp.Or(skipReason(f, source), source.SkipReason()); why != "" {
			skipped = append(skipped, code(f.Path)+" ("+why+")")
			continue
		}
		source.Hunks = above(t.hunks[f.Path], testsLine(f.Path, source.New))
		sources = append(sources, source)
	}
	for _, f := range changed[len(probed):] {
		skipped = append(skipped, fmt.Sprintf("%s (past the first %d files)", code(f.Path), maxProbedFiles))
	}
	return mutate.Choose(sources), skipped
}

func skipReason(f file, source mutate.File) string {
	switch {
	case source.New == nil || source.Old == nil && !f.Added():
		return "too large, or not a plain file"
	case generated().Match(source.New):
		return "generated"
	default:
		return ""
	}
}

// above cuts the hunks off before a line.
func above(hunks []gitops.Hunk, line int) []gitops.Hunk {
	hunks = slices.DeleteFunc(slices.Clone(hunks), func(h gitops.Hunk) bool { return h.NewStart >= line })
	for i, h := range hunks {
		hunks[i].New = h.New[:min(len(h.New), line-h.NewStart)]
	}
	return hunks
}

// triesPerMutant bounds the runs that are lost to mutants that do not compile.
const triesPerMutant = 3

// mutantResult is how the tests ended on a mutant.
type mutantResult int

const (
	survived mutantResult = iota
	// unreached survived on the unmutated code's setup, which may hold a copy of that code.
	unreached
	noticed
	buildFailure
	timedOut
	overgrown
	flaky
	unisolated
)

// mutantRunner runs mutants as the unmutated code was run.
type mutantRunner struct {
	*trial
	// template lacks only a mutant's edit.
	template experiment
	origins  origins
}

func (t *trial) try(ctx context.Context, mutants []mutate.Mutant) (pipeline.Probe, error) {
	runner, whyNot, err := t.newMutantRunner(ctx)
	if err != nil {
		return pipeline.Probe{}, fmt.Errorf("run the tests without a mutant: %w", err)
	} else if whyNot != "" {
		return pipeline.Probe{Skipped: true, Note: "The probe was skipped: " + whyNot + "."}, nil
	}
	var probe pipeline.Probe
	wanted := t.Config.Proof.Mutants
	counts := map[mutantResult]int{}
	for tried, m := range mutants {
		if tried-counts[buildFailure] == wanted || tried/triesPerMutant >= wanted {
			break
		}
		got, err := runner.run(ctx, m)
		if err != nil {
			return probe, fmt.Errorf("try a mutant of %s: %w", m.Path, err)
		}
		counts[got]++
		if got == survived || got == unreached || got == noticed {
			probe.Mutants = append(probe.Mutants, pipeline.Mutant{Path: m.Path, Line: m.Line, Change: m.Change, Noticed: got == noticed})
		}
	}
	if len(probe.Mutants) < wanted {
		probe.Note = uncounted(counts)
	}
	if counts[unreached] > 0 && counts[noticed] == 0 {
		probe.Note = strings.TrimSpace(probe.Note + " The setup needs the network, so it ran on the sound code only. If it copies or builds that code, the tests never met the mutants.")
	}
	return probe, nil
}

// newMutantRunner runs the tests on the unmutated code, confined as a mutant will be.
func (t *trial) newMutantRunner(ctx context.Context) (runner mutantRunner, whyNot string, err error) {
	isolation := job.IsolationRequired
	if t.Config.Proof.MutantsSet {
		isolation = job.IsolationPreferred
	}
	e, original, err := t.confine(ctx, isolation, nil)
	switch isolated := original.NoIsolation == ""; {
	case err != nil:
		return runner, "", err
	case !isolated && isolation == job.IsolationRequired:
		return runner, original.NoIsolation + ", so a mutant could reach services that are running. Set proof.mutants to run mutants all the same", nil
	case !original.passed() && isolated:
		return runner, "the check " + code(original.check) + " fails without a mutant too, when it is cut off from the network and from other services", nil
	case !original.passed():
		return runner, "the check " + code(original.check) + " failed without a mutant too", nil
	}
	e.Label = "mutant"
	return mutantRunner{trial: t, template: e, origins: t.findOrigins(original.Tests, nil)}, "", nil
}

// run attributes a failure to the mutant if it is of a test that the story added, or if it repeats.
func (r mutantRunner) run(ctx context.Context, m mutate.Mutant) (mutantResult, error) {
	e := r.template
	e.edits = []gitops.Edit{{Path: m.Path, Content: m.Content()}}
	first, err := r.runTests(ctx, e)
	if got := resultOf(first); err != nil || got != noticed {
		return got, err
	}
	if !first.transient && slices.ContainsFunc(first.red(), func(test job.TestResult) bool { return r.origins.of(test) == brandNew }) {
		return noticed, nil
	}
	// No other check can get in the way of an isolated one.
	e.Alone = e.Isolation == ""
	second, err := r.runTests(ctx, e)
	if got := resultOf(second); err != nil || got != noticed {
		return got, err
	}
	before := first.failures()
	if !slices.ContainsFunc(second.failures(), func(failure string) bool { return slices.Contains(before, failure) }) {
		return flaky, nil
	}
	return noticed, nil
}

func resultOf(result outcome) mutantResult {
	switch {
	case result.NoIsolation != "":
		return unisolated
	case result.Overgrown:
		return overgrown
	case result.ParentsSetup:
		return unreached
	case result.passed():
		return survived
	case result.timedOut:
		return timedOut
	case result.strength == pipeline.ProofCompile || result.strength == pipeline.ProofUnproved:
		return buildFailure
	default:
		return noticed
	}
}

func uncounted(counts map[mutantResult]int) string {
	var notes []string
	for _, kind := range []struct {
		result mutantResult
		what   string
	}{
		{buildFailure, "did not compile or load"},
		{timedOut, "were stopped at their time limit"},
		{overgrown, "were stopped for writing too much"},
		{flaky, "failed other tests each time"},
		{unisolated, "went to a worker that could not isolate them"},
	} {
		if count := counts[kind.result]; count > 0 {
			notes = append(notes, fmt.Sprintf("Mutants that %s, and are not counted: %d.", kind.what, count))
		}
	}
	return strings.Join(notes, " ")
}
