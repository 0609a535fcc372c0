package entries

// maxCells bounds the work of comparing two lists: the product of their lengths,
// without the start and the end that they share.
const maxCells = 16 << 20

// edits say how one side changed a list of nodes.
type edits struct {
	// kept has the side's node for each of the base's, or nil where it removed that.
	kept []*node
	// added has what the side put before each node of the base, and after the last.
	added [][]*node
}

// diff keeps as many of the base's nodes as it can. It is not ok for lists that are too long.
func diff(base, side []*node) (_ edits, ok bool) {
	e := edits{kept: make([]*node, len(base)), added: make([][]*node, len(base)+1)}
	from, baseEnd, sideEnd := 0, len(base), len(side)
	for ; from < min(baseEnd, sideEnd) && base[from].text == side[from].text; from++ {
		e.kept[from] = side[from]
	}
	for from < min(baseEnd, sideEnd) && base[baseEnd-1].text == side[sideEnd-1].text {
		baseEnd--
		sideEnd--
		e.kept[baseEnd] = side[sideEnd]
	}
	base, side = base[from:baseEnd], side[from:sideEnd]
	if len(base)*len(side) > maxCells {
		return e, false
	}
	common := commonLengths(base, side)
	for i, j := 0, 0; j < len(side); {
		switch {
		case i < len(base) && base[i].text == side[j].text:
			e.kept[from+i] = side[j]
			i++
			j++
		case i < len(base) && common[i+1][j] >= common[i][j+1]:
			i++
		default:
			e.added[from+i] = append(e.added[from+i], side[j])
			j++
		}
	}
	return e, true
}

// commonLengths returns the length of the longest common subsequence of each a[i:] and b[j:].
func commonLengths(a, b []*node) [][]uint16 {
	common := make([][]uint16, len(a)+1)
	common[len(a)] = make([]uint16, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		common[i] = make([]uint16, len(b)+1)
		for j := len(b) - 1; j >= 0; j-- {
			if a[i].text == b[j].text {
				common[i][j] = common[i+1][j+1] + 1
			} else {
				common[i][j] = max(common[i+1][j], common[i][j+1])
			}
		}
	}
	return common
}

// touches reports whether the side changed the base's node at i, or added anything next to it.
func (e edits) touches(i int, base *node) bool {
	return e.kept[i] == nil || !e.kept[i].equal(base) || len(e.added[i])+len(e.added[i+1]) > 0
}
