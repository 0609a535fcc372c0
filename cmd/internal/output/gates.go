package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/scrum-cli/scrum/internal/text"
	"github.com/scrum-cli/scrum/sprints/gates"
	"github.com/scrum-cli/scrum/templates"
)

// Readings writes a table of gates, and then the details behind them.
func Readings(w io.Writer, readings []gates.Reading) {
	if len(readings) == 0 {
		return
	}
	table := NewTable(w)
	fmt.Fprintln(table, "\n  GATE\tVALUE\tPASSES AT\tRESULT\tEVIDENCE")
	for _, r := range readings {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", r.Gate, r.Shown(), r.Bound, r.Result, text.Clip(r.Evidence, 100))
	}
	_ = table.Flush()
	var details strings.Builder
	for _, r := range readings {
		for _, hop := range r.Hops {
			fmt.Fprintf(&details, "  %s, %s: %s — %s\n", hop.ID, hop.ID.Path(), hop.Verdict, templates.Line(hop.Evidence))
		}
		for _, gap := range r.Gaps {
			fmt.Fprintf(&details, "  A gap in %s: %s\n", r.Gate, templates.Line(gap.Text))
		}
	}
	if details.Len() > 0 {
		fmt.Fprint(w, "\n", &details)
	}
}
