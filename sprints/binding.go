package sprints

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/scrum-cli/scrum/sprints/calls"
	"github.com/scrum-cli/scrum/sprints/roles"
)

const (
	// MaxSpec is the size, in bytes, of the largest governing document.
	MaxSpec = 256 << 10
	// NoRevision is the revision of a sprint that is bound to no document.
	NoRevision = "none"
	// leastRevision is how much of a revision names it.
	leastRevision = 8
)

// Binding is the document that governs a sprint, as it was when it was bound.
type Binding struct {
	// Path is from the top of the repository, or absolute for a file outside it.
	Path string `json:"path"`
	// Revision is the SHA-256 of the file, in hex.
	Revision string `json:"revision"`
	Text     string `json:"text,omitempty"`
}

// Is reports whether a revision, or the start of one, is the bound one.
func (b Binding) Is(revision string) bool {
	revision = strings.ToLower(strings.TrimPrefix(revision, "sha256:"))
	if b.Revision == "" {
		return revision == NoRevision
	}
	return len(revision) >= leastRevision && strings.HasPrefix(b.Revision, revision)
}

// SpecRebound swaps the governing document, if it is still the one that the user expects.
type SpecRebound struct {
	Expected string  `json:"expected"`
	Binding  Binding `json:"spec"`
	Reason   string  `json:"reason"`
}

func (f SpecRebound) validate(s *State) error {
	switch {
	case !s.Binding.Is(f.Expected):
		return refuse("conflict: %s is bound to the revision %s, not %.70s. Read the spec again, and expect that revision", s.ID, cmp.Or(s.Binding.Revision, NoRevision), f.Expected)
	case slices.ContainsFunc(s.Calls.Running, func(c calls.Call) bool { return c.Role == roles.Auditor || c.Role == roles.ProductOwner }):
		return refuse("an agent is reading the spec of %s now: pause the sprint, and let that call end", s.ID)
	}
	return requireReason(s, f.Reason)
}

func (f SpecRebound) apply(s *State, at time.Time) error {
	what := "the spec from " + cmp.Or(s.Binding.Revision, NoRevision) + " to " + f.Binding.Revision
	s.change(Change{Kind: ChangeRebound, What: what, Reason: f.Reason, Time: at})
	s.Binding = f.Binding
	s.reopen()
	return nil
}
