package entries

import (
	"cmp"
	"strings"
)

// write joins merged nodes, which run from the start of a file to its end.
func write(merged []match, newline string) string {
	var text strings.Builder
	for i, m := range merged[1:] {
		text.WriteString(gapBetween(merged[i], m, newline))
		text.WriteString(m.node().text)
	}
	return text.String()
}

// gapBetween returns the blank lines between two nodes: those that a side has
// between the two, or else between one of them and something like the other.
func gapBetween(first, second match, newline string) string {
	adjacent := func(a, b *node) bool { return a != nil && b != nil && a.next == b }
	switch ours, theirs := adjacent(first.ours, second.ours), adjacent(first.theirs, second.theirs); {
	case ours && theirs && adjacent(first.base, second.base):
		return changed(second.base.gap, second.ours.gap, second.theirs.gap)
	case ours:
		return second.ours.gap
	case theirs:
		return second.theirs.gap
	}
	switch a, b := first.node(), second.node(); {
	case a.kind == edge:
		return a.next.gap
	case b.kind == edge:
		return b.gap
	case a.kind == plain && b.kind == plain && b.previous.kind != plain && a.next.kind != plain:
		return b.gap
	case b.previous.kind == a.kind:
		return b.gap
	case a.next.kind == b.kind:
		return a.next.gap
	case a.kind == bullet && b.kind == bullet:
		return ""
	default:
		return cmp.Or(b.gap, newline)
	}
}
