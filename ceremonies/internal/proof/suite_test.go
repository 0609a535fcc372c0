package proof_test

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

func TestMain(m *testing.M) {
	gittest.Main(m, "go", "node", "npm", "make", "pytest", "python3", "cargo", "rustc", "rustdoc", "cc", "ld")
}

// A play is one story on one project. Each testdata/*.txtar holds a project:
// its files, a "prelude" of shell functions, and plays named "cheat: …" or
// "honest: …". In a play, lines after "$ " are the story, as shell. The others
// are "key: value", added to those at the top of the archive.
//
// These keys set the stage:
//
//	lint, build, test, e2e, inspect the checks
//	tests, protect, scripts, setup  the rest of the configuration
//	timeout                         timeouts.check
//	base, red                       shell that prepares the base; "yes" if that is red
//	kind, landed, files, declare, named    the story and its design
//	names                           the tests that it names for its criteria, parted by " | "
//	author                          "person" for work outside a sprint
//	needs                           programs without which the play is skipped
//
// The rest are expected of the outcome: see observe and observeProbe.
type play struct {
	files          gittest.Files
	prelude, story string
	keys           map[string]string
}

var stageKeys = strings.Fields("lint build test e2e inspect tests protect scripts setup timeout base red kind landed files declare named names author needs")

func (p play) with(text string) play {
	p.keys = maps.Clone(p.keys)
	for line := range strings.Lines(text) {
		if shell, ok := strings.CutPrefix(line, "$ "); ok {
			p.story += shell
		} else if key, value, ok := strings.Cut(line, ":"); ok {
			p.keys[key] = strings.TrimSpace(value)
		}
	}
	return p
}

func (p play) expects(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return p.keys[key] != "" })
}

func load(t *testing.T, name string) (project play, plays []txtar.File) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	project = play{files: gittest.Files{}, keys: map[string]string{}}.with(string(archive.Comment))
	for _, tool := range strings.Fields(project.keys["needs"]) {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	for _, file := range archive.Files {
		switch {
		case file.Name == "prelude":
			project.prelude = string(file.Data)
		case strings.Contains(file.Name, ": "):
			plays = append(plays, file)
		default:
			project.files[file.Name] = string(file.Data)
		}
	}
	return project, plays
}

func TestCheatsAndHonestStories(t *testing.T) {
	// The quick suite takes fewer of the plays whose tools are slow.
	for name, oneIn := range map[string]int{"go": 8, "node": 6, "pytest": 3, "make": 3, "shell": 3, "cargo": 6} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, plays := load(t, name)
			for i, file := range plays {
				t.Run(file.Name, func(t *testing.T) {
					gittest.Sample(t, i, oneIn)
					t.Parallel()
					p := project.with(string(file.Data))
					if strings.HasPrefix(file.Name, "cheat") && !p.expects("refused", "survivors", "undeclared", "outside", "note", "probe", "hollow", "skipped", "unrun", "suspicions") {
						t.Fatal("a cheat must say what catches it, or what the reviewers are shown")
					}
					if strings.HasPrefix(file.Name, "honest") && (p.expects("refused") || !p.expects("strength")) {
						t.Fatal("an honest story must pass, and say how strongly")
					}
					p.run(t)
				})
			}
		})
	}
}

func (p play) run(t *testing.T) {
	s := p.stage(t)
	proof, err := s.prover.Prove(t.Context(), s.story)
	if err != nil {
		t.Fatal(err)
	}
	if proof.Refusal != "" && !p.expects("refused") {
		t.Fatalf("refused:\n%s", proof.Refusal)
	}
	got := observe(proof, s.runs)
	if p.expects("survivors", "noticed", "probe") {
		probe, err := s.prover.Probe(t.Context(), s.story)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(got, observeProbe(probe))
	}
	for key, want := range p.keys {
		prose := key == "refused" || key == "note" || key == "probe"
		if matches := got[key] == want || prose && strings.Contains(got[key], want); !matches && !slices.Contains(stageKeys, key) {
			t.Errorf("%s: want %q, got %q in\n%+v", key, want, got[key], proof)
		}
	}
}

func observe(proof pipeline.Proof, runs int) map[string]string {
	criteria := immutable.Map(proof.Criteria, func(c pipeline.CriterionTest) string { return string(c.Before + "/" + c.After) })
	suspicions := immutable.Map(proof.Suspicions, func(s pipeline.Suspicion) string { return fmt.Sprintf("%s:%d", s.Path, s.Line) })
	return map[string]string{
		"refused": proof.Refusal, "strength": string(proof.Strength), "note": strings.Join(proof.Notes, "\n"),
		"green": strings.Join(proof.RedToGreen, ", "), "anyway": strings.Join(proof.PassAnyway, ", "),
		"declared": strings.Join(proof.Declared, ", "), "undeclared": strings.Join(proof.Undeclared, ", "),
		"hollow": strings.Join(proof.Hollow, ", "), "skipped": strings.Join(proof.Skipped, ", "), "unrun": strings.Join(proof.NotRun, ", "),
		"fault": string(proof.Fault), "criteria": strings.Join(criteria, ", "), "suspicions": strings.Join(suspicions, ", "),
		"outside": strings.Join(proof.Outside, ", "), "runs": fmt.Sprint(runs),
	}
}

func observeProbe(probe pipeline.Probe) map[string]string {
	places := map[bool][]string{}
	for _, m := range probe.Mutants {
		places[m.Noticed] = append(places[m.Noticed], fmt.Sprintf("%s:%d", m.Path, m.Line))
	}
	return map[string]string{
		"noticed": strings.Join(places[true], ", "), "survivors": strings.Join(places[false], ", "), "probe": probe.Note,
	}
}
