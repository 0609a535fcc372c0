package backlog_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/scrum-cli/scrum/sprints/backlog"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomStory(rng *rand.Rand, n int, earlier []backlog.Spec) backlog.Spec {
	name := fmt.Sprintf(pick(rng, "%d", "7.%d", "21-%d"), n)
	s := backlog.Spec{
		ID:    backlog.StoryID("US-" + name),
		Title: pick(rng, "Export as CSV", "Receipt: time — price", "Scale to `n` servings", "Grüße, 世界"),
		Kind:  pick(rng, backlog.Feature, backlog.Fix, backlog.Docs, backlog.Chore),
	}
	for _, other := range earlier {
		if rng.IntN(3) == 0 {
			s.DependsOn = append(s.DependsOn, other.ID)
		}
	}
	for i := range 1 + rng.IntN(11) {
		text := pick(rng, "`ls **/*_test.go` exits 0.", "The test for AC-1.1 of US-1 passes.", "Bad input: it exits 1.", "GIVEN a, THEN **b**")
		s.Criteria = append(s.Criteria, backlog.Criterion{ID: backlog.CriterionID(fmt.Sprintf("AC-%s.%d", name, i+1)), Text: text})
	}
	return s
}

func render(rng *rand.Rand, s backlog.Spec, hashes string) string {
	label := func(name string) string {
		return fmt.Sprintf(pick(rng, "**%s:** ", "**%s**: ", "%s: ", "- **%s:** "), name)
	}
	needs := []string{"none (unlike US-1)"}
	for i, id := range s.DependsOn {
		needs = append(needs[:i], fmt.Sprintf(pick(rng, "%s", "`%s`", "%s (not US-99)"), id))
	}
	mark, named := pick(rng, "- ", "* ", "1. ", "- [ ] ", "- ✅ "), rng.IntN(3) > 0
	criteria := pick(rng, "**Acceptance criteria:**", "Acceptance Criteria:", hashes+"# Acceptance criteria") + "\n"
	for _, c := range s.Criteria {
		if criteria += mark; named {
			criteria += fmt.Sprintf(pick(rng, "%s: ", "**%s** — ", "**%s:** ", "%s - "), c.ID)
		}
		criteria += c.Text + pick(rng, "\n", "\n\n")
	}
	parts := []string{
		criteria,
		label(pick(rng, "Dependencies", "Depends on")) + strings.Join(needs, pick(rng, ", ", " and ", "; ")),
		label("Kind") + string(s.Kind),
		pick(rng, "**Estimate:** S", "**Out of scope:**\n- photos", "**Notes:**\n~~~\n### US-98: sample\n- AC-98.1: x\nDependencies: US-97\n~~~"),
	}
	rng.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	heading := fmt.Sprintf(pick(rng, "%s: %s", "%s (P1) — %s", "**%s** – %s", "[%s] %s", "🚀 %s - %s"), s.ID, s.Title)
	return hashes + " " + heading + "\n" + strings.Join(parts, "\n\n") + pick(rng, "\n", "\n\n---\n", "\n---\n")
}

func TestDecoratedBacklogsReadBack(t *testing.T) {
	for seed := range uint64(80) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var want []backlog.Spec
		text, hashes := pick(rng, "", "# Sprint 3\n\nAbout US-1.\n"), pick(rng, "##", "###", "####")
		for n := range 1 + rng.IntN(11) {
			want = append(want, randomStory(rng, n+1, want))
			text += render(rng, want[n], hashes)
		}
		text = fmt.Sprintf(pick(rng, "%s", "\ufeff%s\n## Non-goals\n- US-96", "```markdown\n%s```\nRESULT_product-owner=READY"), text)
		b := parse(t, strings.ReplaceAll(text, "\n", pick(rng, "\n", "\r\n")))
		if diff := cmp.Diff(want, b.Stories, cmpopts.IgnoreFields(backlog.Spec{}, "Text")); diff != "" {
			t.Fatalf("seed %d:\n%s\n%s", seed, text, diff)
		}
		if faults := b.Faults(); faults != nil {
			t.Fatalf("seed %d: %q", seed, faults)
		}
	}
}

func FuzzBacklog(f *testing.F) {
	for name := range expected(f) {
		f.Add([]byte(sample(f, name)))
	}
	for name := range plans {
		f.Add([]byte(sample(f, "plans/"+name)))
	}
	f.Add([]byte("## Phase 1 ✅\n### Task 1 (after Task 2)\nBlocks: Tasks 1-2; not Phase 1\n- [x] a\n### Task 2\n- [ ] b\n## Dependencies\nTask 1 → Task 2\n|Task|Status|\n|-|-|\n|Task 2|done|"))
	f.Add([]byte("```md\n**US-1: a**\n| Deps | US-1..US-2 |\nAcceptance:\n1. b\n## Story A’ (x)\n- AC1 c\n```"))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := backlog.Parse(data)
		if err != nil {
			if _, ok := errors.AsType[*backlog.Error](err); !ok {
				t.Fatalf("%v has no cause", err)
			}
			return
		}
		seen := map[any]bool{backlog.StoryID(""): true, backlog.CriterionID(""): true}
		unique := func(id any) {
			if seen[id] {
				t.Errorf("the id %q is empty or taken", id)
			}
			seen[id] = true
		}
		for _, s := range b.Stories {
			unique(s.ID)
			for _, c := range s.Criteria {
				unique(c.ID)
			}
		}
		for _, s := range b.Stories {
			for _, id := range s.DependsOn {
				if !seen[id] {
					t.Errorf("%s depends on %s, which is not a story", s.ID, id)
				}
			}
		}
		for _, id := range slices.Concat(b.Done, b.Dropped) {
			unique(id)
		}
		b.Faults()
	})
}
