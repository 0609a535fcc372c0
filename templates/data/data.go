// Package data holds everything that a template can read.
//
// A template under prompts/ is given a [Prompt], and one under documents/ a
// [Page]. These are given something else:
//
//	prompts/nudge.md         a Nudge
//	prompts/parts/proof.md   a Round
//	documents/figures.md     a Report
//	documents/trends.md      a Series
//	documents/findings.md    a Report or a Series
//
// A template reads a method as it reads a field. Values that are costly to
// compute, or that grow with the sprint, are methods.
//
// Users keep copies of the built-in templates, so an exported field or method
// is never renamed or removed. None has a type of another package, which leaves
// those free to change.
package data

import (
	"github.com/scrum-cli/scrum/sprints"
	"github.com/scrum-cli/scrum/sprints/roles"
)

// Hash is the id of a git object. It is empty for none.
type Hash string

// Short abbreviates the id.
func (h Hash) Short() string { return sprints.Hash(h).Short() }

// Role is a part that an agent plays, as in "tech-lead".
type Role string

// OnPanel reports whether the role is one of the panel's voters.
func (r Role) OnPanel() bool { return roles.Role(r).OnPanel() }

// printed gives the struct that embeds it a text to print as.
type printed string

// String is the value as a template prints it.
func (p printed) String() string { return string(p) }

// Each converts every item of a list.
func Each[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// Optional converts a value that may be nil.
func Optional[From, To any](value *From, convert func(From) To) *To {
	if value == nil {
		return nil
	}
	return new(convert(*value))
}

func texts[T ~string](list []T) []string {
	return Each(list, func(item T) string { return string(item) })
}
