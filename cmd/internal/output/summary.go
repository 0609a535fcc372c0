package output

import (
	"fmt"
	"io"

	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/summary"
)

// maxListed bounds the files of the diffstat, and the items of each section.
const maxListed = 15

// printWork writes what a reader needs to decide on the sprint's work.
func printWork(w io.Writer, id sprints.ID, work summary.Summary) {
	printStat(w, work.Diff.Stat(maxListed))
	printSections(w, id, work, "")
}

func printSections(w io.Writer, id sprints.ID, work summary.Summary, indent string) {
	for _, section := range work.Sections(maxListed) {
		fmt.Fprintf(w, "\n%s%s\n", indent, section.Title)
		for _, item := range section.Items {
			fmt.Fprintf(w, "%s  - %s\n", indent, item)
		}
		if section.More > 0 {
			fmt.Fprintf(w, "%s  and %d more: see `scrum report %s --html report.html`\n", indent, section.More, id.Short())
		}
	}
}

func printStat(w io.Writer, stat summary.Stat) {
	if stat.Total == "" {
		return
	}
	fmt.Fprintf(w, "\nWhat changed: %s\n", stat.Total)
	table := NewTable(w)
	for _, file := range stat.Files {
		fmt.Fprintf(table, "  %s\t%s\n", file.Name(), file.Lines())
	}
	_ = table.Flush()
	if stat.Rest != "" {
		fmt.Fprintf(w, "  and %s\n", stat.Rest)
	}
}
