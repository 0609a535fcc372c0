package pipeline

import (
	"cmp"
	"slices"

	"github.com/scrum-cli/scrum/internal/immutable"
	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// Table has a row for each test of each of a story's criteria, and one for each
// criterion without a test. Prompts, documents, commands and the page all draw it.
type Table []Row

// Row is a line of a Table. Test, Before and After are empty for a criterion without a test.
type Row struct {
	CriterionTest
	Result Standing `json:"result"`
	// Remark says why the row is unproved, where its outcomes do not.
	Remark string `json:"remark,omitempty"`
}

// Describe returns the result with its remark.
func (r Row) Describe() string {
	if r.Remark == "" {
		return string(r.Result)
	}
	return string(r.Result) + ": " + r.Remark
}

// ProvedCommit is the proof of one of a story's commits.
type ProvedCommit struct {
	// Proof may be nil.
	Proof *Proof
	// ByUser means that the user handed the commit in.
	ByUser bool
}

// NewTable returns the table of a story with these commits, oldest first. Those in changedBy are
// the later stories that changed its tests. It is nil for a story that delivers no code.
func NewTable(story backlog.Spec, commits []ProvedCommit, changedBy []backlog.StoryID) Table {
	if !story.Output.IsCode() {
		return nil
	}
	var table Table
	for _, criterion := range story.Criteria {
		tests := testsAfter(commits, criterion.ID)
		if len(tests) == 0 {
			row := Row{CriterionTest: CriterionTest{NamedTest: NamedTest{Criterion: criterion.ID}}, Result: Unproved}
			if story.AboutDocs(criterion) {
				row.Remark = "it is about docs"
			}
			table = append(table, row)
		}
		for _, test := range tests {
			row := Row{CriterionTest: test, Result: test.Standing()}
			if len(changedBy) > 0 {
				row.Result, row.Remark = Unproved, text.List(changedBy)+" changed the story's tests"
			}
			table = append(table, row)
		}
	}
	return table
}

// testsAfter returns a criterion's tests as the last of the commits left them. Only a story's
// first commit is tried without its code, so a test keeps what was first seen of it there.
func testsAfter(commits []ProvedCommit, id backlog.CriterionID) []CriterionTest {
	var tests []CriterionTest
	before := map[string]TestOutcome{}
	for _, commit := range commits {
		if commit.Proof == nil {
			continue
		}
		for _, test := range commit.Proof.Criteria {
			if before[test.Test] == "" || test.Proves() {
				before[test.Test] = test.Before
			}
		}
		named := immutable.Filter(commit.Proof.Criteria, func(test CriterionTest) bool { return test.Criterion == id })
		// The user need name no test, and the guards saw the earlier ones pass unless they had leave to change.
		if len(named) > 0 || !commit.ByUser || len(commit.Proof.Declared) > 0 {
			tests = named
		}
	}
	return immutable.Map(tests, func(test CriterionTest) CriterionTest {
		test.Before = cmp.Or(before[test.Test], OutcomeNotTried)
		return test
	})
}

// Of returns the rows of one criterion.
func (t Table) Of(id backlog.CriterionID) Table {
	return immutable.Filter(t, func(row Row) bool { return row.Criterion == id })
}

// NamesTests reports whether any criterion has a test.
func (t Table) NamesTests() bool {
	return slices.ContainsFunc(t, func(row Row) bool { return row.Test != "" })
}
