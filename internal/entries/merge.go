package entries

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// MaxSize is the size, in bytes, of the largest version of a file that is merged.
const MaxSize = 4 << 20

var versionNumber = regexp.MustCompile(`\d\.\d`)

// match is one heading or entry, as each version has it. It is nil in those that do not.
type match struct {
	base, ours, theirs *node
}

func (m match) node() *node { return cmp.Or(m.ours, m.theirs) }

type merger struct {
	format    format
	reverting bool
}

func (m merger) merge(v Versions) (string, bool) {
	if m.format == notAList || slices.ContainsFunc([]string{v.Base, v.Ours, v.Theirs}, isUnfit) {
		return "", false
	}
	newline := "\n"
	if first, _, _ := strings.Cut(v.Ours+v.Theirs, "\n"); strings.HasSuffix(first, "\r") {
		newline = "\r\n"
	}
	base, ours, theirs := parse(v.Base, m.format, newline), parse(v.Ours, m.format, newline), parse(v.Theirs, m.format, newline)
	merged, ok := m.appendTree(nil, match{base.start, ours.start, theirs.start})
	if !ok {
		return "", false
	}
	text := write(append(merged, match{base.end, ours.end, theirs.end}), newline)
	if changed(base.unterminated, ours.unterminated, theirs.unterminated) {
		text = strings.TrimSuffix(text, newline)
	}
	return changed(base.bom, ours.bom, theirs.bom) + text, true
}

// isUnfit reports whether a file is too large, binary or a script, whatever its name says.
func isUnfit(text string) bool {
	return len(text) > MaxSize || strings.Contains(text, "\x00") || strings.HasPrefix(text, "#!")
}

// changed returns the value that differs from the base's, and ours if both do.
func changed[T comparable](base, ours, theirs T) T {
	if ours == base {
		return theirs
	}
	return ours
}

// appendTree appends a node and the merge of what is under it, in the order of the file.
func (m merger) appendTree(merged []match, parent match) (_ []match, ok bool) {
	children, ok := m.mergeLists(childrenOf(parent.base), childrenOf(parent.ours), childrenOf(parent.theirs))
	merged = append(merged, parent)
	for i := 0; ok && i < len(children); i++ {
		merged, ok = m.appendTree(merged, children[i])
	}
	return merged, ok
}

func childrenOf(n *node) []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// mergeLists merges the nodes under one parent.
func (m merger) mergeLists(base, ourList, theirList []*node) (merged []match, ok bool) {
	ours, oursOK := diff(base, ourList)
	theirs, theirsOK := diff(base, theirList)
	if !oursOK || !theirsOK {
		return nil, false
	}
	twins := m.findTwins(slices.Concat(ours.added...), slices.Concat(theirs.added...))
	for i := range len(base) + 1 {
		added, ok := m.mergeAdded(ours.added[i], theirs.added[i], twins)
		if !ok {
			return nil, false
		}
		merged = append(merged, added...)
		if i == len(base) {
			break
		}
		switch old := (match{base[i], ours.kept[i], theirs.kept[i]}); {
		case old.ours != nil && old.theirs != nil:
			merged = append(merged, old)
		case old.ours == nil && !theirs.touches(i, old.base), old.theirs == nil && !ours.touches(i, old.base):
			// Git would take this removal too.
		case !m.reverting || old.ours == nil:
			return nil, false
		case old.ours.equal(old.base):
			// Others have only added beside it.
		case old.ours.kind == heading:
			merged = append(merged, old)
		default:
			return nil, false
		}
	}
	return merged, true
}

// findTwins pairs the nodes that both sides added. Each of a pair is the key of the other.
func (m merger) findTwins(ours, theirs []*node) map[*node]*node {
	type key struct {
		depth int
		says  string
	}
	keyOf := func(unit []*node) key {
		var says strings.Builder
		for _, n := range unit {
			says.WriteString(n.says() + "\n")
		}
		return key{unit[0].depth, says.String()}
	}
	unpaired := map[key][]*node{}
	for _, unit := range slices.Backward(m.units(theirs)) {
		unpaired[keyOf(unit)] = unit
	}
	twins := map[*node]*node{}
	for _, unit := range m.units(ours) {
		for i, twin := range unpaired[keyOf(unit)] {
			twins[unit[i]], twins[twin] = twin, unit[i]
		}
		delete(unpaired, keyOf(unit))
	}
	return twins
}

// units groups added nodes into what stands alone: a heading, an entry or a whole paragraph.
// One line of a paragraph does not, and has to stay even if the other side has the same.
func (m merger) units(added []*node) (units [][]*node) {
	for len(added) > 0 {
		length := 1
		for m.format == prose && length < len(added) && added[length].wraps() && added[length].previous == added[length-1] {
			length++
		}
		if m.format != prose || !added[0].wraps() && !added[length-1].next.wraps() {
			units = append(units, added[:length])
		}
		added = added[length:]
	}
	return units
}

// mergeAdded orders what the two sides added at one place. A twin takes the place that ours gave it.
func (m merger) mergeAdded(ours, theirs []*node, twins map[*node]*node) (merged []match, ok bool) {
	if addsRelease(ours, theirs, twins) || addsRelease(theirs, ours, twins) {
		return nil, false
	}
	takeTheirs := func(count int) {
		for _, n := range theirs[:count] {
			if twins[n] == nil {
				merged = append(merged, match{theirs: n})
			}
		}
		theirs = theirs[count:]
	}
	sorted := m.format == lines && isSorted(ours) && isSorted(theirs)
	for _, n := range ours {
		if twin := twins[n]; twin != nil {
			takeTheirs(slices.Index(theirs, twin) + 1)
		}
		merged = append(merged, match{ours: n, theirs: twins[n]})
	}
	takeTheirs(len(theirs))
	slices.SortStableFunc(merged, func(a, b match) int {
		// An entry that came after the other side's new heading would be read as under it.
		order := cmp.Compare(b.node().depth, a.node().depth)
		if sorted {
			return cmp.Or(order, byText(a.node(), b.node()))
		}
		return order
	})
	return merged, true
}

// addsRelease reports whether a side adds a version's heading where the other adds a
// different one. Which comes first, or whether they are one release, takes judgement.
func addsRelease(side, other []*node, twins map[*node]*node) bool {
	own := func(n *node) bool { return n.kind == heading && twins[n] == nil }
	return slices.ContainsFunc(other, own) && slices.ContainsFunc(side, func(n *node) bool { return own(n) && versionNumber.MatchString(n.title) })
}

// isSorted reports whether added entries are in order, also with the entry before them.
func isSorted(added []*node) bool {
	return !slices.ContainsFunc(added, func(n *node) bool {
		return n.kind == heading || n.previous.kind == n.kind && (n.gap != "" || byText(n.previous, n) > 0)
	})
}

func byText(a, b *node) int { return strings.Compare(a.text, b.text) }
