package output

import (
	"cmp"
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/pipeline"
	"github.com/scrum-cli/scrum/templates"
)

// maxTestColumn is the most characters of a test's name in the closing summary.
const maxTestColumn = 48

// Criteria writes criteria with their tests, each line after the indent.
func Criteria(w io.Writer, indent string, rows pipeline.Table) {
	table := NewTable(w)
	fmt.Fprintf(table, "%sCRITERION\tTEST\tBEFORE\tAFTER\tRESULT\n", indent)
	for _, row := range rows {
		// A manifest may be anyone's, so no field of it is trusted.
		for _, cell := range []string{indent + templates.Line(string(row.Criterion)), cmp.Or(templates.Line(row.Test), "none named"), outcome(row.Before), outcome(row.After)} {
			fmt.Fprint(table, cell, "\t")
		}
		fmt.Fprintln(table, templates.Line(row.Describe()))
	}
	_ = table.Flush()
}

func outcome(o pipeline.TestOutcome) string { return cmp.Or(templates.Line(o.Describe()), "-") }

// printCriteria writes the start of the table of a sprint in which any test was named.
func printCriteria(w io.Writer, state sprints.State) {
	var rows pipeline.Table
	for _, story := range state.Stories.Delivered() {
		rows = append(rows, story.Table()...)
	}
	if !rows.NamesTests() {
		return
	}
	shown := rows[:min(len(rows), maxListed)]
	for i := range shown {
		// The tests of one file or class differ at the end of their names.
		if name := []rune(shown[i].Test); len(name) > maxTestColumn {
			shown[i].Test = "…" + string(name[len(name)-maxTestColumn+1:])
		}
	}
	fmt.Fprintln(w)
	Criteria(w, "  ", shown)
	if more := len(rows) - len(shown); more > 0 {
		fmt.Fprintf(w, "  and %d more: see `scrum report %s --html report.html`\n", more, state.ID.Short())
	}
}
