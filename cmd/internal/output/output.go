// Package output writes a sprint as text for a terminal: its status, report,
// closing summary, stops, gates and cost.
package output

import (
	"io"
	"strings"
	"text/tabwriter"
)

// Indent sets a block of text in by two spaces.
func Indent(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text) + "\n") {
		if line != "\n" {
			out.WriteString("  ")
		}
		out.WriteString(line)
	}
	return out.String()
}

// NewTable returns a writer that aligns tab-separated columns when it is flushed.
func NewTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
}
