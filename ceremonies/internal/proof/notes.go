package proof

import (
	"github.com/scrum-cli/scrum/ceremonies/internal/proof/scripts"
	"github.com/scrum-cli/scrum/ceremonies/internal/proof/suspect"
	"github.com/scrum-cli/scrum/internal/glob"
	"github.com/scrum-cli/scrum/sprints/backlog"
	"github.com/scrum-cli/scrum/sprints/pipeline"
)

// noteChanges records what the reviewers should look at, whatever the runs show.
func (t *trial) noteChanges() {
	sensitive := t.changed.where(func(f file) bool { return f.guarded || f.test && !f.Added() && !t.onlyAddsTests(f) })
	t.proof.Declared = sensitive.where(func(f file) bool { return f.declared }).paths()
	t.proof.Undeclared = sensitive.where(func(f file) bool { return !f.declared && !f.hook }).paths()
	if len(t.Files) > 0 {
		t.proof.Outside = t.changed.where(func(f file) bool { return !f.declared && !glob.Match(t.Files, f.Path) }).paths()
	}
	t.proof.Suspicions = t.suspicions()

	t.noteFiles("New test files that could keep other tests from running: %s.", func(f file) bool { return f.hook })
	t.noteFiles("Existing test files were deleted: %s.", func(f file) bool { return f.test && f.Deleted() })
	t.noteFiles("Existing tests inside source files were changed, and no guard covers them: %s.", t.editsUnguardedTests)
	t.noteFiles("The checks run these files, which were taken for product code and not guarded: %s.",
		func(f file) bool { return f.product })
	t.noteFiles("These build files can switch tests off, and are not guarded because they also hold dependencies: %s.",
		func(f file) bool { return !f.guarded && !f.test && scripts.Inseparable(f.Path) })
	if t.BaseRed && len(t.oldTests) == 0 {
		t.noteFiles("The base had no tests, so nothing holds these new check scripts to an earlier form: %s.",
			func(f file) bool { return f.script && !f.guarded })
	}
	if t.Kind == backlog.Docs || t.Kind == backlog.Test {
		t.noteFiles("A change of kind "+string(t.Kind)+" owes no failing test, yet this one changes %s.", t.changesBehaviour)
	}
}

// suspicions compares the story's code with its own tests, or else with the old ones that it may turn green.
func (t *trial) suspicions() []pipeline.Suspicion {
	var code, tests []suspect.File
	for _, f := range t.changed.where(func(f file) bool { return len(t.hunks[f.Path]) > 0 && !f.Deleted() }) {
		switch content := read(t.after, f.Path); {
		case f.isCode():
			code = append(code, suspect.File{Path: f.Path, New: content, Hunks: above(t.hunks[f.Path], testsLine(f.Path, content))})
		case f.isCase():
			tests = append(tests, suspect.File{Path: f.Path, New: []byte(f.testsIn(t.after))})
		}
	}
	if t.BaseRed || len(t.Checked.FixedTests()) > 0 {
		for _, name := range t.oldTests[:min(len(t.oldTests), maxTestsRead)] {
			tests = append(tests, suspect.File{Path: name, New: read(t.after, name)})
		}
	}
	found := suspect.Find(code, tests)
	return found[:min(len(found), pipeline.MaxProofItems)]
}

func (t *trial) noteFiles(format string, which func(file) bool) {
	if found := t.changed.where(which); len(found) > 0 {
		t.note(format, inline(found.paths()))
	}
}
