package web

import (
	"slices"
	"strings"
	"testing"

	"github.com/scrum-cli/scrum/cmd/internal/view/viewtest"
	"github.com/scrum-cli/scrum/sprints/summary"
)

func TestPageOfAnySprint(t *testing.T) {
	for s := range viewtest.Moments(t, 8) {
		page := Page{Report: s.Report(), Sprint: &s}
		page.Report.Goal, page.Report.Title = s.Goal, s.Title
		page.Summary = summary.Of(s.State)
		page.Summary.Notes = []string{viewtest.HostileText}
		page.Summary.Diff.Files = []summary.File{{Path: viewtest.HostileText}}
		html, err := page.HTML()
		if err != nil {
			t.Fatal(err)
		}
		// The last is what html/template writes for a value that it refuses.
		for _, bad := range []string{"<blink>", "\x1b", "\u009b", "\u202e", "<script", "NaN", "ZgotmplZ"} {
			if before, _, found := strings.Cut(string(html), bad); found {
				t.Fatalf("the page holds %q after %q", bad, before[max(len(before)-200, 0):])
			}
		}
	}
}

func TestGraphHasEveryStoryAndNoOverlap(t *testing.T) {
	for s := range viewtest.Moments(t, 20) {
		g, edges := newGraph(s.Lanes, nil), 0
		for i, n := range g.Nodes {
			for _, other := range g.Nodes[:i] {
				if n.X == other.X && max(n.Y-other.Y, other.Y-n.Y) < nodeHeight {
					t.Fatalf("%s lies on %s", n.ID, other.ID)
				}
				if slices.Contains(n.DependsOn, other.ID) && other.X < n.X {
					edges++
				}
			}
			if n.X+nodeWidth > g.Width || n.Y < nodeHeight/2 || n.Y+nodeHeight/2 > g.Height {
				t.Fatalf("%s is at %d,%d in a graph of %dx%d", n.ID, n.X, n.Y, g.Width, g.Height)
			}
		}
		if len(g.Nodes)+len(g.Apart) != len(s.Lanes) || len(g.Edges) != edges {
			t.Fatalf("%d+%d nodes for %d stories, and %d edges of which %d run forwards", len(g.Nodes), len(g.Apart), len(s.Lanes), len(g.Edges), edges)
		}
	}
}
