package pipeline

import (
	"fmt"
	"slices"
)

// Depth is the least review that a story needs, with the reason. The zero Depth asks for none.
type Depth struct {
	Name   Name
	Reason string
}

// Allows reports whether a pipeline for a story's code is at least that thorough.
func (d Depth) Allows(name Name) bool {
	at := slices.Index(Depths(), name)
	return at >= 0 && (d.Name == "" || at <= slices.Index(Depths(), d.Name))
}

// Raise returns the deeper of the two. Where they are as deep, the first reason stands.
func (d Depth) Raise(to Depth) Depth {
	if d.Name != "" && to.Allows(d.Name) {
		return d
	}
	return to
}

// Depth is the review that the proof's suspicions call for.
func (p Proof) Depth() Depth {
	if len(p.Suspicions) == 0 {
		return Depth{}
	}
	first := p.Suspicions[0]
	reason := fmt.Sprintf("its code seems written for its tests (%s:%d: %s)", first.Path, first.Line, first.Text)
	return Depth{Name: Full, Reason: reason}
}
