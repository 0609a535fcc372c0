package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/scrum-cli/scrum/internal/sprinttest"
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/config"
	"github.com/scrum-cli/scrum/sprints/format"
	"github.com/scrum-cli/scrum/sprints/manifest"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/sprints/roles"
	"github.com/scrum-cli/scrum/sprints/verdicts"
)

// soundManifest has one story, whose reviews are the verifier's, the critic's and then the panel's.
func soundManifest() manifest.Manifest {
	id := sprints.Hash(strings.Repeat("a", 40))
	check := config.Check{Name: config.TestCheck, Command: "make test"}
	reviews := []pipeline.Review{{Role: roles.Verifier, Verdict: verdicts.Pass}, {Role: roles.Critic, Verdict: verdicts.Clean}}
	for _, role := range roles.Panel() {
		reviews = append(reviews, pipeline.Review{Role: role, Verdict: verdicts.Pass, Confidence: verdicts.Certain / 2})
	}
	return manifest.Manifest{
		Format: format.Manifest, Sprint: "sprint-1", Base: id, Parent: id, Product: id, Rules: sprints.DefaultRules(),
		Tag: "scrum/sprint-1-close", Layout: config.DefaultLayout(),
		Settings: manifest.CheckSettings{Checks: config.Checks{check}},
		Stories:  []manifest.Story{{ID: "US-1", Kind: backlog.Feature, Criteria: []backlog.Criterion{{ID: "AC-1.1", Text: "a < b"}}}},
		Merges: []manifest.Merge{{
			Kind: manifest.Landing, Story: "US-1", Commit: id, Work: id, LaneBase: id, Review: config.FullReview, Checks: pipeline.CheckResults{{Check: check}},
			Proof: &pipeline.Proof{Strength: pipeline.ProofAssertion}, Reviews: reviews, Panel: new(pipeline.Defaults()[pipeline.Full].Panel.Count(reviews[2:])),
		}},
		Audit: manifest.Audit{
			Product: id, Line: verdicts.Pass, Verdict: verdicts.Pass, Rulings: []verdicts.Ruling{{Criterion: "AC-1.1", Verdict: verdicts.Delivered}},
		},
	}
}

// manifestChanges maps a phrase to a change of soundManifest that must bring it up.
type manifestChanges map[string]func(m *manifest.Manifest, landing *manifest.Merge)

func (changes manifestChanges) run(t *testing.T, findings func(manifest.Manifest) []string) {
	t.Helper()
	if found := findings(soundManifest()); len(found) > 0 {
		t.Fatalf("a sound manifest has %q", found)
	}
	for want, change := range changes {
		m := soundManifest()
		change(&m, &m.Merges[0])
		if found := findings(m); !strings.Contains(strings.Join(found, "\n"), want) {
			t.Errorf("found %q, want %q", found, want)
		}
	}
}

func TestManifestVerdictFaults(t *testing.T) {
	object := func(landing *manifest.Merge, votes int) {
		for i := range votes {
			landing.Reviews[2+i].Verdict = verdicts.Fail
		}
		landing.Panel = new(pipeline.Defaults()[pipeline.Full].Panel.Count(landing.Reviews[2:]))
	}
	manifestChanges{
		`the check "test" failed`: func(_ *manifest.Manifest, l *manifest.Merge) { l.Checks[0].Exit = 1 },
		"the tests did not run":   func(_ *manifest.Manifest, l *manifest.Merge) { l.Checks = nil },
		"has no proof":            func(_ *manifest.Manifest, l *manifest.Merge) { l.Proof = nil },
		"proof was refused":       func(_ *manifest.Manifest, l *manifest.Merge) { l.Proof.Refusal = "hollow" },
		"owes a test":             func(_ *manifest.Manifest, l *manifest.Merge) { l.Proof.Strength = pipeline.ProofNotOwed },
		"verifier did not judge":  func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews = l.Reviews[1:] },
		"verifier did not pass": func(_ *manifest.Manifest, l *manifest.Merge) {
			l.Reviews[0].Rulings = []verdicts.Ruling{{Criterion: "AC-1.1", Verdict: verdicts.Fail}}
		},
		"critic did not pass":     func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews[1].Worst = verdicts.High },
		"only 4 of the panel":     func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews[3] = l.Reviews[2] },
		"on record as lean":       func(_ *manifest.Manifest, l *manifest.Merge) { l.Review = config.LeanReview },
		"on record as full":       func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews[4].By = roles.LeanPanel },
		"neither full nor lean":   func(_ *manifest.Manifest, l *manifest.Merge) { l.Review = "none" },
		"out of range":            func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews[2].Confidence = -1 },
		"not the count on record": func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews[2].Verdict = verdicts.Fail },
		"votes come to FAIL":      func(_ *manifest.Manifest, l *manifest.Merge) { object(l, 4); l.Accepted = true },
		"user did not accept":     func(_ *manifest.Manifest, l *manifest.Merge) { object(l, 2); l.Accepted = true },
		"about another commit": func(m *manifest.Manifest, l *manifest.Merge) {
			m.Rules, l.Reviews[0].Carried = sprints.FirstRules(), l.Work
		},
		"was not removed":      func(m *manifest.Manifest, _ *manifest.Merge) { m.Stories[0].Dropped = true },
		"is not on the branch": func(m *manifest.Manifest, _ *manifest.Merge) { m.Merges = nil },
		"no dropped work to remove": func(m *manifest.Manifest, l *manifest.Merge) {
			m.Stories[0].Dropped, l.Kind = true, manifest.Removal
		},
	}.run(t, manifest.Manifest.VerdictFaults)
}

func TestManifestAuditFaults(t *testing.T) {
	manifestChanges{
		"no ruling on AC-1.1":    func(m *manifest.Manifest, _ *manifest.Merge) { m.Audit.Rulings = nil },
		"AC-1.1: PARTIAL":        func(m *manifest.Manifest, _ *manifest.Merge) { m.Audit.Rulings[0].Verdict = verdicts.Partial },
		"its verdict is FAIL":    func(m *manifest.Manifest, _ *manifest.Merge) { m.Audit.Verdict = verdicts.Fail },
		"make it INCONCLUSIVE":   func(m *manifest.Manifest, _ *manifest.Merge) { m.Audit.Creep = []verdicts.Remark{{Text: "more"}} },
		"US-1 has no criterion":  func(m *manifest.Manifest, _ *manifest.Merge) { m.Stories[0].Criteria = nil },
		"no story was delivered": func(m *manifest.Manifest, _ *manifest.Merge) { m.Stories[0].Dropped = true },
	}.run(t, manifest.Manifest.AuditFaults)
}

func TestManifestCaveats(t *testing.T) {
	manifestChanges{
		"no test that was seen": func(_ *manifest.Manifest, l *manifest.Merge) { l.Proof.Strength = pipeline.ProofUnproved },
		"had a lean review":     func(_ *manifest.Manifest, l *manifest.Merge) { l.Review = config.LeanReview },
		"rules of its own": func(m *manifest.Manifest, _ *manifest.Merge) {
			m.Rules.Pipelines[pipeline.Full].Steps[4].Verdicts = roles.Panel()[:3]
		},
		"carried over from":   func(_ *manifest.Manifest, l *manifest.Merge) { l.Reviews[0].Carried = l.Work },
		"only on a retry":     func(_ *manifest.Manifest, l *manifest.Merge) { l.Checks[0].Flaky = true },
		"passed other checks": func(_ *manifest.Manifest, l *manifest.Merge) { l.Checks[0].Command = "true" },
		"AMBIGUOUS on AC-1.1": func(m *manifest.Manifest, _ *manifest.Merge) { m.Audit.Rulings[0].Verdict = verdicts.Ambiguous },
	}.run(t, manifest.Manifest.Caveats)
}

func TestParse(t *testing.T) {
	manifestChanges{
		"format 2 is newer":      func(m *manifest.Manifest, _ *manifest.Merge) { m.Format = 2 },
		"states no format":       func(m *manifest.Manifest, _ *manifest.Merge) { m.Format = 0 },
		`"HEAD" where the full`:  func(m *manifest.Manifest, _ *manifest.Merge) { m.Base = "HEAD" },
		`"--all" where the full`: func(_ *manifest.Manifest, l *manifest.Merge) { l.LaneBase = "--all" },
		`"main" where the full`:  func(_ *manifest.Manifest, l *manifest.Merge) { l.Incoming = "main" },
		"used twice":             func(m *manifest.Manifest, _ *manifest.Merge) { m.Stories = slices.Repeat(m.Stories, 2) },
		"over 500 stories":       func(m *manifest.Manifest, _ *manifest.Merge) { m.Stories = slices.Repeat(m.Stories, 501) },
		"which is not listed":    func(_ *manifest.Manifest, l *manifest.Merge) { l.Story = "US-9" },
		`of the kind "adoption"`: func(_ *manifest.Manifest, l *manifest.Merge) { l.Kind = manifest.Adoption },
	}.run(t, func(m manifest.Manifest) []string {
		encoded, err := m.Encode()
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := manifest.Parse(encoded)
		if err != nil {
			return []string{err.Error()}
		}
		if diff := cmp.Diff(m, parsed); diff != "" {
			t.Errorf("the manifest changed on its way (-encoded +parsed):\n%s", diff)
		}
		return nil
	})
}

func TestParseRefusesWeakRules(t *testing.T) {
	full := func(change func(*pipeline.Pipeline)) func(*manifest.Manifest, *manifest.Merge) {
		return func(m *manifest.Manifest, _ *manifest.Merge) {
			p := m.Rules.Pipelines[pipeline.Full]
			change(&p)
			m.Rules.Pipelines[pipeline.Full] = p
		}
	}
	manifestChanges{
		`lacks the step "panel"`: full(func(p *pipeline.Pipeline) { p.Steps = p.Steps[:4] }),
		"thresholds":             full(func(p *pipeline.Pipeline) { p.Panel.Pass, p.Panel.Fail = 1, 1 }),
		"fewer than 3 voters":    full(func(p *pipeline.Pipeline) { p.Steps[4].Verdicts = roles.Panel()[:1] }),
		"more than one verdict":  full(func(p *pipeline.Pipeline) { p.Steps[4].Verdicts[0] = roles.Verifier }),
		"only a lean panel":      full(func(p *pipeline.Pipeline) { p.Calls = pipeline.Defaults()[pipeline.Lean].Calls }),
		"where the checks run":   full(func(p *pipeline.Pipeline) { p.Steps[0].Remote = true }),
		"not taken again":        full(func(p *pipeline.Pipeline) { p.Steps[3].Carry = pipeline.CarryResolved }),
		`"land" is reserved`: full(func(p *pipeline.Pipeline) {
			p.Steps = slices.Insert(p.Steps, 0, pipeline.StepRule{Step: pipeline.StepLand})
		}),
	}.run(t, func(m manifest.Manifest) []string {
		encoded, err := m.Encode()
		if err == nil {
			_, err = manifest.Parse(encoded)
		}
		if err != nil {
			return []string{err.Error()}
		}
		return nil
	})
}

func TestManifestOfAnyClosedSprintHasNoFault(t *testing.T) {
	closed := 0
	sprinttest.ForSprints(t, 60, sprinttest.WithinReservation, func(t *testing.T, s sprinttest.Sprint) {
		if !s.Last().Closed() || s.Last().Purpose != sprints.ForSprint {
			return
		}
		closed++
		m := manifest.Of(s.Last(), nil)
		for i, merge := range m.Merges {
			if merge.Proof != nil && merge.Proof.Strength == pipeline.ProofNotOwed {
				// The player draws strengths at random, where the prover goes by the story's kind.
				m.Merges[i].Proof = &pipeline.Proof{Strength: pipeline.ProofWhole}
			}
		}
		if faults := slices.Concat(m.VerdictFaults(), m.AuditFaults()); len(faults) > 0 {
			t.Errorf("the rules closed the sprint, and its manifest has the faults %q", faults)
		}
	})
	if closed == 0 {
		t.Error("no sprint closed")
	}
}
