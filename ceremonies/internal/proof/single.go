package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/immutable"
)

// written is the text of the story's tests. Runners seldom say which file a
// test is in, so a test counts as the story's if its name is in there.
type written struct {
	// text is the whole of the changed test files.
	text string
	// added and removed are the lines that the story changed in them.
	added, removed string
}

func (t *trial) written(ctx context.Context) (written, error) {
	var text, added, removed strings.Builder
	tests := t.changed.where(func(f file) bool { return f.test })
	hunks, err := t.hunks(ctx, tests)
	for _, f := range tests {
		if f.isCase() {
			text.Write(read(t.after, f.Path))
		}
		for _, hunk := range hunks[f.Path] {
			added.WriteString(strings.Join(hunk.New, ""))
			removed.WriteString(strings.Join(hunk.Old, ""))
		}
	}
	return written{text.String(), added.String(), removed.String()}, err
}

// hunks returns the changes to the files, by path.
func (t *trial) hunks(ctx context.Context, of files) (map[string][]gitops.Hunk, error) {
	byPath := map[string][]gitops.Hunk{}
	for batch := range slices.Chunk(of.paths(), 200) {
		hunks, err := t.Repo.Hunks(ctx, t.Base, t.Commit, batch...)
		if err != nil {
			return nil, err
		}
		for _, hunk := range hunks {
			byPath[hunk.Path] = append(byPath[hunk.Path], hunk)
		}
	}
	return byPath, nil
}

// comparison is what the story's code did to single tests.
type comparison struct {
	// asserted ran and failed without the code, and loaded could not even run.
	asserted, loaded []string
	// anyway are new tests that pass without it.
	anyway []string
}

func (c comparison) green() []string { return slices.Concat(c.asserted, c.loaded) }

func (w written) compare(without, with []job.TestResult) comparison {
	before, redSuites := map[string]job.TestStatus{}, map[string]bool{}
	for _, test := range without {
		if name := test.Title(); test.Status.Red() || before[name] == "" {
			before[name] = test.Status
		}
		redSuites[test.Suite] = redSuites[test.Suite] || test.Status.Red() && test.Name == ""
	}
	var result comparison
	var unrun []job.TestResult
	for _, test := range with {
		switch was := before[test.Title()]; {
		case was == "" || was == job.TestBroken:
			unrun = append(unrun, test)
		case test.Status != job.TestPassed:
		case was == job.TestFailed:
			result.asserted = append(result.asserted, test.Title())
		case was == job.TestPassed && w.isNew(test):
			result.anyway = append(result.anyway, test.Title())
		}
	}
	for _, test := range w.own(unrun, redSuites) {
		if test.Status == job.TestPassed {
			result.loaded = append(result.loaded, test.Title())
		}
	}
	return comparison{distinct(result.asserted), distinct(result.loaded), distinct(result.anyway)}
}

// dropUntried leaves out of with the new tests that have no result without the code.
func (w written) dropUntried(without, with []job.TestResult) []job.TestResult {
	tried := immutable.Map(without, job.TestResult.Title)
	return slices.DeleteFunc(slices.Clone(with), func(test job.TestResult) bool { return w.isNew(test) && !slices.Contains(tried, test.Title()) })
}

func distinct(titles []string) []string {
	slices.Sort(titles)
	return slices.Compact(titles)
}

// own narrows tests that could not run to the story's, since one that does not
// compile takes its neighbours down with it. They are the new ones, or else
// those in a changed file, or else those whose names may be computed.
func (w written) own(tests []job.TestResult, redSuites map[string]bool) []job.TestResult {
	for _, keep := range []func(job.TestResult) bool{
		w.isNew,
		func(test job.TestResult) bool { return names(w.text, test) },
		func(test job.TestResult) bool { return !redSuites[test.Suite] },
	} {
		if kept := immutable.Filter(tests, keep); len(kept) > 0 {
			return kept
		}
	}
	return nil
}

func (w written) isNew(test job.TestResult) bool {
	return names(w.added, test) && !names(w.removed, test)
}

// names reports whether source text declares a test: as a function, without
// the subtest or the parameters that the runner adds, or in quotes.
func names(text string, test job.TestResult) bool {
	function := test.Name
	if end := strings.IndexAny(function, "/[("); end >= 0 {
		function = function[:end]
	}
	return function != "" && strings.Contains(text, " "+function+"(") ||
		slices.ContainsFunc([]string{`"`, "'", "`"}, func(quote string) bool {
			return test.Name != "" && strings.Contains(text, quote+test.Name+quote)
		})
}
