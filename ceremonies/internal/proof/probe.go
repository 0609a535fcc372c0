package proof

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof/mutate"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/awake"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

const maxProbedFiles = 200

// Probe breaks the story's code in a few places, one at a time, and records
// whether the tests notice. Running out of time ends it with a Note.
func (p Prover) Probe(ctx context.Context, story Story) (pipeline.Probe, error) {
	if p.Config.Proof.Mutants <= 0 {
		return pipeline.Probe{}, nil
	}
	t, err := p.open(ctx, story)
	if err != nil {
		return pipeline.Probe{}, err
	}
	mutants, skipped, err := t.mutants(ctx)
	if err != nil {
		return pipeline.Probe{}, fmt.Errorf("choose mutants: %w", err)
	}
	probe, err := t.tryInTime(ctx, mutants)
	if len(skipped) > 0 {
		probe.Note = strings.TrimSpace(probe.Note + " The probe skipped " + join(skipped, ", ") + ".")
	}
	return probe, err
}

func (t *trial) tryInTime(ctx context.Context, mutants []mutate.Mutant) (pipeline.Probe, error) {
	if len(mutants) == 0 {
		return pipeline.Probe{Note: "The story changes no line of code that the probe can break."}, nil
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
	borrowed  = regexp.MustCompile(`(^|/)(vendor|node_modules|third_party)/`)
	generated = regexp.MustCompile(`(?m)^\W*(Code generated .* DO NOT EDIT|@generated)`)
)

// mutants also returns the files that were passed over, each with the reason.
func (t *trial) mutants(ctx context.Context) (mutants []mutate.Mutant, skipped []string, err error) {
	changed := t.changed.where(func(f file) bool { return f.isCode() && !f.Deleted() && !borrowed.MatchString(f.Path) })
	probed := changed[:min(len(changed), maxProbedFiles)]
	hunks, err := t.hunks(ctx, probed)
	if err != nil {
		return nil, nil, err
	}
	var sources []mutate.File
	for _, f := range probed {
		source := mutate.File{Path: f.Path, Old: read(t.before, f.Path), New: read(t.after, f.Path)}
		if why := cmp.Or(unfit(f, source), source.Spared()); why != "" {
			skipped = append(skipped, code(f.Path)+" ("+why+")")
			continue
		}
		source.Hunks = above(hunks[f.Path], testsLine(f, source.New))
		sources = append(sources, source)
	}
	for _, f := range changed[len(probed):] {
		skipped = append(skipped, fmt.Sprintf("%s (past the first %d files)", code(f.Path), maxProbedFiles))
	}
	return mutate.Choose(sources), skipped, nil
}

func unfit(f file, source mutate.File) string {
	switch {
	case source.New == nil || source.Old == nil && !f.Added():
		return "too large, or not a plain file"
	case generated.Match(source.New):
		return "generated"
	default:
		return ""
	}
}

// above cuts the hunks off before a line.
func above(hunks []gitops.Hunk, line int) []gitops.Hunk {
	hunks = slices.DeleteFunc(hunks, func(h gitops.Hunk) bool { return h.NewStart >= line })
	for i, h := range hunks {
		hunks[i].New = h.New[:min(len(h.New), line-h.NewStart)]
	}
	return hunks
}
