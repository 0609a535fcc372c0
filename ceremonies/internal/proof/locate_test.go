package proof_test

import (
	"fmt"
	"testing"

	"github.com/scrum-cli/scrum/ceremonies/internal/proof"
	"github.com/scrum-cli/scrum/ceremonies/job"
	"github.com/scrum-cli/scrum/gitops"
	"github.com/scrum-cli/scrum/internal/gittest"
	"github.com/scrum-cli/scrum/sprints/config"
)

func TestLocator(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"go.mod": "module m\n", "old/a_test.go": "package old\n\n\nfunc TestSum(t *testing.T) {}\n"})
	story := proof.Story{Base: gitops.Hash(repo.Git("rev-parse", "HEAD"))}
	story.Commit = repo.Commit("Add tests", gittest.Files{
		"a_test.go":        "package m\n\nfunc TestSum(t *testing.T) {}\n",
		"tests/test_a.py":  "class TestA:\n    def test_it(self, n):\n        pass\n",
		"tests/a.test.js":  "describe('sum', () => {\n  it('adds', () => {})\n  it('never adds', () => {})\n})\n",
		"tests/b.test.js":  "it('adds', () => {})\n",
		"tests/a_check.sh": "true\n",
	})
	places := map[job.TestResult]string{
		{Suite: "m", Name: "TestSum/negative"}:                        "a_test.go:3",
		{Suite: "m/old", Name: "TestSum"}:                             "old/a_test.go:4",
		{Suite: "tests.test_a.TestA", Name: "test_it[2]"}:             "tests/test_a.py:2",
		{Name: "sum > never adds"}:                                    "tests/a.test.js:3",
		{Suite: "b", Name: "adds", File: "tests/b.test.js"}:           "tests/b.test.js:1",
		{Suite: "b", Name: "computed 12345", File: "tests/b.test.js"}: "tests/b.test.js:0",
		{Name: "tests/a_check.sh"}:                                    "tests/a_check.sh:0",
		{Name: "nowhere"}:                                             ":0",
	}
	for test := range places {
		story.Results = append(story.Results, test)
	}
	prover := proof.Prover{Repo: repo.Repository, Config: config.Config{Tests: []string{"*_test.go", "tests"}}}
	locate, err := prover.Locator(t.Context(), story)
	if err != nil {
		t.Fatal(err)
	}
	for test, want := range places {
		if path, line := locate(test.Title()); fmt.Sprintf("%s:%d", path, line) != want {
			t.Errorf("%s is at %s:%d, want %s", test.Title(), path, line, want)
		}
	}
}
