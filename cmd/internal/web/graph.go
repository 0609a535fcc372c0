package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scrum-cli/scrum/cmd/internal/view"
	"github.com/scrum-cli/scrum/sprints/backlog"
)

// The graph's measures, in pixels.
const (
	nodeWidth, nodeHeight = 176, 44
	columnGap, rowGap     = 48, 12
)

// graph has the stories in columns, each to the right of those that it depends on.
type graph struct {
	Width, Height int
	Nodes         []*node
	Edges         []edge
	// Apart are the stories that no edge meets.
	Apart []*node
}

// node is a story, or without one the place where an edge crosses a column.
type node struct {
	view.Lane
	Critical bool
	// X is the left side, and Y the middle.
	X, Y          int
	before, after []*node
}

type edge struct {
	Path     string
	Critical bool
}

func (n *node) height() int {
	if n.ID == "" {
		return 0
	}
	return nodeHeight
}

type layers struct {
	columns [][]*node
	column  map[*node]int
}

func (l *layers) put(n *node, column int) *node {
	for len(l.columns) <= column {
		l.columns = append(l.columns, nil)
	}
	n.X = column * (nodeWidth + columnGap)
	l.column[n] = column
	l.columns[column] = append(l.columns[column], n)
	return n
}

// route links two stories, through a place of its own in each column between them.
func (l *layers) route(from, to *node) []*node {
	route := []*node{from}
	for column := l.column[from] + 1; column < l.column[to]; column++ {
		route = append(route, l.put(&node{}, column))
	}
	route = append(route, to)
	for i, n := range route[1:] {
		n.before, route[i].after = append(n.before, route[i]), append(route[i].after, n)
	}
	return route
}

func newGraph(lanes []view.Lane, critical []backlog.StoryID) (g graph) {
	nodes, linked := map[backlog.StoryID]*node{}, map[backlog.StoryID]bool{}
	for _, lane := range lanes {
		nodes[lane.ID] = &node{Lane: lane, Critical: len(critical) > 1 && slices.Contains(critical, lane.ID)}
		for _, id := range lane.DependsOn {
			linked[id], linked[lane.ID] = true, true
		}
	}
	l := layers{column: map[*node]int{}}
	var routes [][]*node
	var add func(*node)
	add = func(n *node) {
		if _, added := l.column[n]; added {
			return
		}
		// The rules refuse a cycle, and a dependency on no story.
		column := 0
		for _, id := range n.DependsOn {
			add(nodes[id])
			column = max(column, l.column[nodes[id]]+1)
		}
		g.Nodes = append(g.Nodes, l.put(n, column))
		for _, id := range n.DependsOn {
			routes = append(routes, l.route(nodes[id], n))
		}
	}
	for _, lane := range lanes {
		if linked[lane.ID] {
			add(nodes[lane.ID])
		} else {
			g.Apart = append(g.Apart, nodes[lane.ID])
		}
	}

	g.Width, g.Height = len(l.columns)*(nodeWidth+columnGap)-columnGap, l.arrange()
	for _, route := range routes {
		from := slices.Index(critical, route[0].ID)
		g.Edges = append(g.Edges, edge{path(route), from >= 0 && slices.Index(critical, route[len(route)-1].ID) == from+1})
	}
	return g
}

// arrange pulls each node towards its neighbours, forwards and backwards in
// turn, which untangles most edges. It returns the height.
func (l *layers) arrange() (height int) {
	const sweeps = 6
	for range sweeps {
		for _, column := range l.columns {
			stack(column, func(n *node) []*node { return n.before })
		}
		for _, column := range slices.Backward(l.columns) {
			stack(column, func(n *node) []*node { return n.after })
		}
	}
	for _, column := range l.columns {
		stack(column, func(n *node) []*node { return n.before })
	}
	return closeUp(slices.Concat(l.columns...))
}

// closeUp moves the nodes to the top, and takes out the empty bands between
// them that the sweeps leave. It returns the height.
func closeUp(nodes []*node) (height int) {
	top := func(n *node) int { return n.Y - n.height()/2 }
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(top(a), top(b)) })
	lift := 0
	for i, n := range nodes {
		if i == 0 {
			lift = top(n)
		}
		lift = max(lift, top(n)-height-2*rowGap)
		n.Y -= lift
		height = max(height, n.Y+n.height()/2+1)
	}
	return height
}

// stack puts each node at the mean height of its neighbours, as nearly as it
// can without an overlap: nodes that would collide move as one block.
func stack(column []*node, neighbours func(*node) []*node) {
	for _, n := range column {
		if others := neighbours(n); len(others) > 0 {
			n.Y = 0
			for _, other := range others {
				n.Y += other.Y
			}
			n.Y /= len(others)
		}
	}
	slices.SortStableFunc(column, func(a, b *node) int { return cmp.Compare(a.Y, b.Y) })

	// A block's shift is from where its nodes would be if the column were packed tight.
	type block struct{ size, shifts int }
	var blocks []block
	packed := make([]int, len(column))
	for i, n := range column {
		if i > 0 {
			packed[i] = packed[i-1] + (column[i-1].height()+n.height())/2 + rowGap
		}
		next := block{1, n.Y - packed[i]}
		for ; len(blocks) > 0 && blocks[len(blocks)-1].shifts/blocks[len(blocks)-1].size > next.shifts/next.size; blocks = blocks[:len(blocks)-1] {
			next = block{next.size + blocks[len(blocks)-1].size, next.shifts + blocks[len(blocks)-1].shifts}
		}
		blocks = append(blocks, next)
	}
	i := 0
	for _, b := range blocks {
		for range b.size {
			column[i].Y = packed[i] + b.shifts/b.size
			i++
		}
	}
}

// path curves between the columns, and runs straight across them.
func path(route []*node) string {
	d := fmt.Sprintf("M%d %d", route[0].X+nodeWidth, route[0].Y)
	for i, n := range route[1:] {
		bend := n.X - columnGap/2
		d += fmt.Sprintf("C%d %d %d %d %d %d", bend, route[i].Y, bend, n.Y, n.X-6, n.Y)
		if n.ID == "" {
			d += fmt.Sprintf("H%d", n.X+nodeWidth)
		}
	}
	return d + "h5"
}
