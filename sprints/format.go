package sprints

import "fmt"

// The versions of the stored formats. A release may add fields without raising
// one, as long as a reader that ignores them still judges rightly.
const (
	// JournalFormat is that of an event, in a sprint's journal or a master plan's.
	JournalFormat = 1
	// ManifestFormat is that of the manifest in a close commit.
	ManifestFormat = 1
	// ConfigFormat is that of a configuration file. One that states none has the first.
	ConfigFormat = 1
)

// NewerFormatError means that a newer release wrote something, in a format that this one cannot read.
type NewerFormatError struct {
	// Format is "journal", "manifest" or "configuration".
	Format string
	// Version is the one that was found, and Newest the last that this release reads.
	Version, Newest int
}

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("%s format %d is newer than this release reads (%d): upgrade scrum", e.Format, e.Version, e.Newest)
}
