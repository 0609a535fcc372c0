// Package format has the versions of the stored formats.
package format

import (
	_ "embed" // for go:embed
	"fmt"
)

// The versions of the stored formats. A release may add fields without raising
// one, as long as a reader that ignores them still judges rightly.
const (
	// Journal is that of an event, in a sprint's journal or a master plan's.
	Journal = 1
	// Manifest is that of the manifest in a close commit.
	Manifest = 1
	// Config is that of a configuration file. One that states none has the first.
	Config = 1
)

// NewerError means that a newer release wrote something, in a format that this one cannot read.
type NewerError struct {
	// Format is "journal", "manifest" or "configuration".
	Format string
	// Version is the one that was found, and Newest the last that this release reads.
	Version, Newest int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s format %d is newer than this release reads (%d): upgrade scrum", e.Format, e.Version, e.Newest)
}

// FirstRules is the JSON of the first release's rules, which its journals and manifests do not record. It never changes.
//
//go:embed first_rules.json
var FirstRules []byte
